/* In each case rank 0 waits for rank 1 in another way. Both print "case rank seconds" for the
 * moment at which they came, on the clock that they share. */
#include "work.h"

#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD
#define APART __attribute__((noinline)) static void

enum { LATE_US = 100000 };

DEFINE_WORK(step, 0.2)
DEFINE_WORK(brief_step, 0.01)

static int rank, in, out, flag;
static double came;
static MPI_Request request = MPI_REQUEST_NULL;
static MPI_Win window;
static MPI_Group other;
static MPI_Comm line;

APART dawdle(void)
{
    usleep(LATE_US);
    flag = 0;
}

static void come(void)
{
    if (rank == 1)
        dawdle();
    came = seconds_on(CLOCK_MONOTONIC);
}

/* Returns whether this rank has a message to wait for. */
static int is_receiver(void)
{
    come();
    if (rank == 1)
        MPI_Send(&out, 1, MPI_INT, 0, 0, WORLD);
    return rank == 0;
}

static int has_posted(void)
{
    if (rank == 0)
        MPI_Irecv(&in, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, &request);
    return is_receiver();
}

APART test_loop(void)
{
    for (flag = !has_posted(); !flag;)
        MPI_Test(&request, &flag, MPI_STATUS_IGNORE);
}

APART two_sites(void)
{
    for (int count = !has_posted(); !count;) {
        MPI_Iprobe(1, 1, WORLD, &flag, MPI_STATUS_IGNORE);
        MPI_Testsome(1, &request, &count, &out, MPI_STATUSES_IGNORE);
    }
}

APART sleepy_loop(void)
{
    for (flag = !has_posted(); !flag; usleep(300))
        MPI_Testall(1, &request, &flag, MPI_STATUSES_IGNORE);
}

APART status_loop(void)
{
    for (flag = !has_posted(); !flag;)
        MPI_Request_get_status(request, &flag, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

APART busy_loop(void)
{
    for (flag = !has_posted(); !flag; step())
        for (int i = 0; i < 10 && !flag; i++)
            MPI_Test(&request, &flag, MPI_STATUS_IGNORE);
}

/* Most of these polls are not timed, and neither is the work among them. */
static inline void poll_between_steps(int polls)
{
    for (flag = !has_posted(); !flag; brief_step())
        for (int i = 0; i < polls && !flag; i++)
            MPI_Test(&request, &flag, MPI_STATUS_IGNORE);
}

APART mixed_loop(void)
{
    poll_between_steps(10);
}

/* Its work comes to less, for each poll, than an idle loop may take. */
APART crowded_loop(void)
{
    poll_between_steps(100);
}

APART tiny_step(void)
{
    static volatile double state = 1;
    double value = state;
    for (int i = 0; i < 100; i++)
        value = value * 0.999 + 1;
    state = value;
}

/* Rank 0 works through its own batches, and takes in whatever arrives meanwhile. Each step is
 * shorter than a turn of an idle loop may be. */
APART working_loop(void)
{
    enum { BATCHES = 2000, STEPS = 1000 };
    int is_done = 0;
    for (; rank == 1 && !is_done; usleep(300)) {
        MPI_Iprobe(0, 0, WORLD, &is_done, MPI_STATUS_IGNORE);
        MPI_Send(&is_done, 1, MPI_INT, 0, 0, WORLD);
    }
    if (rank == 1) {
        MPI_Recv(&in, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
        return;
    }
    MPI_Irecv(&is_done, 1, MPI_INT, 1, 0, WORLD, &request);
    for (int batch = 1; batch <= BATCHES; batch++) {
        for (int i = 0; i < STEPS; i++, tiny_step()) {
            MPI_Test(&request, &flag, MPI_STATUS_IGNORE);
            if (flag)
                MPI_Irecv(&is_done, 1, MPI_INT, 1, 0, WORLD, &request);
        }
        MPI_Send(&out, 1, MPI_INT, batch < BATCHES ? MPI_PROC_NULL : 1, 0, WORLD);
    }
    for (MPI_Wait(&request, MPI_STATUS_IGNORE); !is_done;)
        MPI_Recv(&is_done, 1, MPI_INT, 1, 0, WORLD, MPI_STATUS_IGNORE);
}

APART ask(void)
{
    MPI_Iprobe(MPI_ANY_SOURCE, 1, WORLD, &flag, MPI_STATUS_IGNORE);
}

APART ask_often(void)
{
    for (int i = 0; i < 99; i++)
        ask();
}

APART ask_once(void)
{
    ask();
}

APART counted_polls(void)
{
    for (int i = 0; i < 3000; i++) {
        ask_often();
        ask_once();
    }
}

APART probe_loop(void)
{
    if (!is_receiver())
        return;
    for (flag = 0; !flag;)
        MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &flag, MPI_STATUS_IGNORE);
    MPI_Recv(&in, 1, MPI_INT, 1, 0, WORLD, MPI_STATUS_IGNORE);
}

APART matched_probe_loop(void)
{
    MPI_Message message;
    if (!is_receiver())
        return;
    for (flag = 0; !flag;)
        MPI_Improbe(1, 0, WORLD, &flag, &message, MPI_STATUS_IGNORE);
    MPI_Mrecv(&in, 1, MPI_INT, &message, MPI_STATUS_IGNORE);
}

APART send_loop(void)
{
    if (rank == 0)
        MPI_Issend(&out, 1, MPI_INT, 1, 0, WORLD, &request);
    come();
    if (rank == 1)
        MPI_Recv(&in, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
    for (flag = rank; !flag;)
        MPI_Testany(1, &request, &in, &flag, MPI_STATUS_IGNORE);
}

/* Rank 0 finishes the two in the opposite order. */
APART started_allreduce(void)
{
    MPI_Request first;
    MPI_Ibarrier(WORLD, &first);
    come();
    MPI_Iallreduce(&out, &in, 1, MPI_INT, MPI_SUM, WORLD, &request);
    MPI_Wait(rank ? &first : &request, MPI_STATUS_IGNORE);
    MPI_Wait(rank ? &request : &first, MPI_STATUS_IGNORE);
}

APART started_barrier(void)
{
    come();
    MPI_Ibarrier(WORLD, &request);
    for (flag = 0; !flag;)
        MPI_Test(&request, &flag, MPI_STATUS_IGNORE);
}

/* The message is late too, but less so. */
APART started_bcast(void)
{
    MPI_Request requests[2] = {MPI_REQUEST_NULL};
    if (rank == 0)
        MPI_Irecv(&out, 1, MPI_INT, 1, 0, WORLD, &requests[0]);
    else
        usleep(LATE_US / 4), MPI_Send(&out, 1, MPI_INT, 0, 0, WORLD);
    come();
    MPI_Ibcast(&in, 1, MPI_INT, 1, WORLD, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

#ifdef MPI_SESSION_NULL
APART persistent_reduce(void)
{
    MPI_Reduce_init(&out, &in, 1, MPI_INT, MPI_SUM, 0, WORLD, MPI_INFO_NULL, &request);
    come();
    MPI_Start(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Request_free(&request);
}

/* The ordinary message has the same tag, and overtakes the partitioned one. */
APART partitions(void)
{
    int parts[4] = {0};
    if (rank == 1)
        MPI_Psend_init(parts, 4, 1, MPI_INT, 0, 0, WORLD, MPI_INFO_NULL, &request);
    else
        MPI_Precv_init(parts, 2, 2, MPI_INT, 1, 0, WORLD, MPI_INFO_NULL, &request);
    MPI_Start(&request);
    if (rank == 1) {
        MPI_Pready_range(0, 1, request);
        MPI_Pready_list(1, (int[]){2}, request);
        MPI_Send(&out, 1, MPI_INT, 0, 0, WORLD);
    } else {
        MPI_Recv(&in, 1, MPI_INT, 1, 0, WORLD, MPI_STATUS_IGNORE);
    }
    come();
    if (rank == 1)
        MPI_Pready(3, request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Request_free(&request);
}

/* The request has been used before. */
APART partition_loop(void)
{
    int parts[2] = {0};
    if (rank == 1)
        MPI_Psend_init(parts, 2, 1, MPI_INT, 0, 0, WORLD, MPI_INFO_NULL, &request);
    else
        MPI_Precv_init(parts, 2, 1, MPI_INT, 1, 0, WORLD, MPI_INFO_NULL, &request);
    for (int round = 0; round < 2; round++) {
        MPI_Start(&request);
        if (round == 1)
            come();
        if (rank == 1)
            MPI_Pready_range(0, 1, request);
        for (int part = 0; part < 2; part++)
            for (flag = rank; !flag;)
                MPI_Parrived(request, part, &flag);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    MPI_Request_free(&request);
}
#endif

APART grid_neighbours(void)
{
    int sent[2] = {0}, received[2];
    come();
    MPI_Neighbor_alltoall(sent, 1, MPI_INT, received, 1, MPI_INT, line);
}

APART started_neighbours(void)
{
    MPI_Comm copy;
    int received[2];
    MPI_Comm_dup(line, &copy);
    come();
    MPI_Ineighbor_allgather(&out, 1, MPI_INT, received, 1, MPI_INT, copy, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Comm_free(&copy);
}

APART window_create(void)
{
    int *memory;
    come();
    MPI_Win_allocate(sizeof(int), sizeof(int), MPI_INFO_NULL, WORLD, &memory, &window);
}

APART fence(void)
{
    MPI_Win_fence(0, window);
    come();
    MPI_Put(&out, 1, MPI_INT, 1 - rank, 0, 1, MPI_INT, window);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
}

static void access_other(void)
{
    MPI_Win_start(other, 0, window);
    MPI_Put(&out, 1, MPI_INT, 1 - rank, 0, 1, MPI_INT, window);
    MPI_Win_complete(window);
}

APART late_post(void)
{
    come();
    if (rank == 0) {
        access_other();
    } else {
        MPI_Win_post(other, 0, window);
        MPI_Win_wait(window);
    }
}

/* Returns whether this rank has an origin to wait for. */
static int is_target(void)
{
    if (rank == 0)
        MPI_Win_post(other, 0, window);
    else
        MPI_Win_start(other, 0, window);
    come();
    if (rank == 1)
        MPI_Win_complete(window);
    return rank == 0;
}

APART early_wait(void)
{
    if (is_target())
        MPI_Win_wait(window);
}

APART window_test_loop(void)
{
    for (flag = !is_target(); !flag;)
        MPI_Win_test(window, &flag);
}

/* A lock may be put off until it is needed, so each rank gets something under it. */
static void lock_and_get(void)
{
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);
    MPI_Get(&in, 1, MPI_INT, 0, 0, 1, MPI_INT, window);
    MPI_Win_flush(0, window);
}

APART held_lock(void)
{
    if (rank == 1)
        lock_and_get();
    MPI_Barrier(WORLD);
    come();
    if (rank == 0)
        lock_and_get();
    MPI_Win_unlock(0, window);
}

APART window_free(void)
{
    come();
    MPI_Win_free(&window);
}

#define RUN(name)                                                                                  \
    (MPI_Barrier(WORLD), name(), printf(#name " %d %.6f\n", rank, came), fflush(stdout))

int main(int argc, char **argv)
{
    MPI_Group all;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_group(WORLD, &all);
    MPI_Group_excl(all, 1, &rank, &other);
    RUN(test_loop);
    RUN(two_sites);
    RUN(sleepy_loop);
    RUN(status_loop);
    RUN(busy_loop);
    RUN(mixed_loop);
    RUN(crowded_loop);
    RUN(working_loop);
    RUN(counted_polls);
    RUN(probe_loop);
    RUN(matched_probe_loop);
    RUN(send_loop);
    RUN(started_allreduce);
    RUN(started_barrier);
    RUN(started_bcast);
#ifdef MPI_SESSION_NULL
    RUN(persistent_reduce);
    RUN(partitions);
    RUN(partition_loop);
#endif
    MPI_Cart_create(WORLD, 1, (int[]){2}, (int[]){0}, 0, &line);
    RUN(grid_neighbours);
    RUN(started_neighbours);
    RUN(window_create);
    RUN(fence);
    RUN(late_post);
    RUN(early_wait);
    RUN(window_test_loop);
    RUN(held_lock);
    RUN(window_free);
    return MPI_Finalize();
}
