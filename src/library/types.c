/* The names of the kinds of event, and their groups. */
#include "library/library.h"

#define BIT(kind) (UINT64_C(1) << NACRE_##kind)

static const char *const names[NACRE_EVENT_TYPE_COUNT] = {
    [NACRE_ENTER] = "enter",
    [NACRE_ENTER_CALL_SITE] = "enter_call_site",
    [NACRE_LEAVE] = "leave",
    [NACRE_MPI_COLLECTIVE_BEGIN] = "mpi_collective_begin",
    [NACRE_MPI_COLLECTIVE_END] = "mpi_collective_end",
    [NACRE_MPI_SEND] = "mpi_send",
    [NACRE_MPI_SEND_REQUEST] = "mpi_send_request",
    [NACRE_MPI_SEND_COMPLETE] = "mpi_send_complete",
    [NACRE_MPI_RECEIVE] = "mpi_receive",
    [NACRE_MPI_RECEIVE_REQUEST] = "mpi_receive_request",
    [NACRE_MPI_RECEIVE_COMPLETE] = "mpi_receive_complete",
    [NACRE_MPI_REQUEST_TESTED] = "mpi_request_tested",
    [NACRE_MPI_CANCELLED] = "mpi_cancelled",
    [NACRE_THREAD_ACQUIRE_LOCK] = "thread_acquire_lock",
    [NACRE_THREAD_RELEASE_LOCK] = "thread_release_lock",
    [NACRE_THREAD_TASK_CREATE] = "thread_task_create",
    [NACRE_THREAD_TASK_COMPLETE] = "thread_task_complete",
    [NACRE_THREAD_TASK_SWITCH] = "thread_task_switch",
    [NACRE_THREAD_BEGIN] = "thread_begin",
    [NACRE_THREAD_END] = "thread_end",
    [NACRE_THREAD_CREATE] = "thread_create",
    [NACRE_THREAD_WAIT] = "thread_wait",
    [NACRE_THREAD_FORK] = "thread_fork",
    [NACRE_THREAD_JOIN] = "thread_join",
    [NACRE_THREAD_TEAM_BEGIN] = "thread_team_begin",
    [NACRE_THREAD_TEAM_END] = "thread_team_end",
    [NACRE_RMA_PUT_START] = "rma_put_start",
    [NACRE_RMA_PUT_END] = "rma_put_end",
    [NACRE_RMA_GET_START] = "rma_get_start",
    [NACRE_RMA_GET_END] = "rma_get_end",
    [NACRE_MPI_RMA_PUT_START] = "mpi_rma_put_start",
    [NACRE_MPI_RMA_PUT_END] = "mpi_rma_put_end",
    [NACRE_MPI_RMA_GET_START] = "mpi_rma_get_start",
    [NACRE_MPI_RMA_GET_END] = "mpi_rma_get_end",
    [NACRE_MPI_RMA_GROUP_SYNC] = "mpi_rma_group_sync",
    [NACRE_MPI_RMA_COLLECTIVE_BEGIN] = "mpi_rma_collective_begin",
    [NACRE_MPI_RMA_COLLECTIVE_END] = "mpi_rma_collective_end",
    [NACRE_MPI_RMA_LOCK] = "mpi_rma_lock",
    [NACRE_MPI_RMA_UNLOCK] = "mpi_rma_unlock",
    [NACRE_SAMPLE] = "sample",
    [NACRE_COUNTER_VALUE] = "counter_value",
    [NACRE_GROUP_ALL] = "group_all",
    [NACRE_GROUP_ENTER] = "group_enter",
    [NACRE_GROUP_SEND] = "group_send",
    [NACRE_GROUP_RECEIVE] = "group_receive",
    [NACRE_GROUP_BEGIN] = "group_begin",
    [NACRE_GROUP_END] = "group_end",
    [NACRE_GROUP_NONBLOCKING] = "group_nonblocking",
};

static const uint64_t groups[NACRE_EVENT_TYPE_COUNT] = {
    [NACRE_GROUP_ALL] = BIT(GROUP_ALL) - 1,
    [NACRE_GROUP_ENTER] = BIT(ENTER) | BIT(ENTER_CALL_SITE),
    [NACRE_GROUP_SEND] = BIT(MPI_SEND) | BIT(MPI_SEND_REQUEST),
    [NACRE_GROUP_RECEIVE] = BIT(MPI_RECEIVE) | BIT(MPI_RECEIVE_COMPLETE),
    [NACRE_GROUP_BEGIN] = BIT(MPI_COLLECTIVE_BEGIN) | BIT(MPI_RMA_COLLECTIVE_BEGIN),
    [NACRE_GROUP_END] = BIT(MPI_COLLECTIVE_END) | BIT(MPI_RMA_COLLECTIVE_END),
    [NACRE_GROUP_NONBLOCKING] = BIT(MPI_SEND_REQUEST) | BIT(MPI_SEND_COMPLETE) |
                                BIT(MPI_RECEIVE_REQUEST) | BIT(MPI_RECEIVE_COMPLETE) |
                                BIT(MPI_REQUEST_TESTED) | BIT(MPI_CANCELLED),
};

static bool is_type(enum nacre_event_type type)
{
    return (unsigned)type < NACRE_EVENT_TYPE_COUNT;
}

uint64_t kinds_of_type(enum nacre_event_type type)
{
    return !is_type(type) ? 0 : groups[type] ? groups[type] : UINT64_C(1) << type;
}

const char *nacre_event_type_name(enum nacre_event_type type)
{
    return is_type(type) ? names[type] : "";
}

bool nacre_event_type_matches(enum nacre_event_type kind, enum nacre_event_type type)
{
    return is_type(kind) && kinds_of_type(type) >> kind & 1;
}
