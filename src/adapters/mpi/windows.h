/* Part of adapter.c: one-sided communication, as the marks of format/mpi_marks.h. What starts is
 * written before the real call, and what finishes after it. */
#pragma once

#include "adapters/mpi/messages.h"

static struct handle_table windows;

enum { ALL_TARGETS = INT32_MIN };

static inline struct window *window_of(MPI_Win handle)
{
    union handle_value *value = handles_find(&windows, (uintptr_t)handle);
    return value ? &value->window : NULL;
}

static void on_window_begin(struct mpi_call *c)
{
    MARK(c, MARK_WINDOW_BEGIN, 0);
}

static void on_window_end(struct mpi_call *c, MPI_Win handle)
{
    const struct window *window = window_of(handle);
    if (window)
        MARK(c, MARK_WINDOW_END, window->number);
}

static void on_window_made(struct mpi_call *c, MPI_Comm comm, MPI_Win handle)
{
    const struct communicator *parent = communicator_of(comm);
    uint32_t number = parent ? define_offshoot(parent, true) : LOG_WRITE_FAILED;
    union handle_value value = {.window = {number, LOG_NONE, LOG_NONE, NULL}};
    if (number != LOG_WRITE_FAILED)
        count_if_dropped(handles_add(&windows, (uintptr_t)handle, &value));
    on_window_end(c, handle);
}

static void on_window_free(struct mpi_call *c, const MPI_Win *handle)
{
    on_window_begin(c);
    struct window *window = &c->started.window;
    if (!handle || !handles_take(&windows, (uintptr_t)*handle, HANDLES_NOW, &c->started))
        *window = (struct window){.number = LOG_NONE};
    for (struct known_group *next; window->groups; window->groups = next) {
        next = window->groups->next;
        free(window->groups);
    }
}

static void on_window_freed(struct mpi_call *c)
{
    MARK(c, MARK_WINDOW_END, c->started.window.number);
}

/* A lock, an unlock or a flush. */
static void on_target(struct mpi_call *c, enum mpi_mark kind, MPI_Win handle, int target,
                      bool is_exclusive)
{
    const struct window *window = target == MPI_PROC_NULL ? NULL : window_of(handle);
    if (window)
        MARK(c, kind, window->number, target == ALL_TARGETS ? 0 : target + 1U, is_exclusive);
}

/* With `has_request`, it leaves that in `started`. */
static void on_transfer(struct mpi_call *c, enum mpi_mark kind, MPI_Win handle, int target,
                        uint64_t bytes, bool has_request)
{
    static uint64_t next_number;
    const struct window *window = target == MPI_PROC_NULL ? NULL : window_of(handle);
    uint64_t number = window && has_request ? count_up(&next_number) : LOG_NO_REQUEST;
    if (has_request)
        c->started.request =
            (struct request){number, .kind = window ? REQUEST_TRANSFER : REQUEST_SEND};
    if (window)
        MARK(c, kind, window->number, target + 1U, bytes, number + 1);
}

/* An atomic operation is a put and a get. With MPI_NO_OP, what it would put may be rubbish. */
static void on_fetch(struct mpi_call *c, MPI_Win handle, int target, MPI_Op op, MPI_Count count,
                     MPI_Datatype type, uint64_t fetched_bytes, bool has_request)
{
    if (op != mpi.no_op)
        on_transfer(c, MARK_PUT, handle, target, bytes_of(count, type), false);
    on_transfer(c, MARK_GET, handle, target, fetched_bytes, has_request);
}

static void on_swap(struct mpi_call *c, MPI_Win handle, int target, uint64_t bytes)
{
    on_transfer(c, MARK_PUT, handle, target, 2 * bytes, false);
    on_transfer(c, MARK_GET, handle, target, bytes, false);
}

/* Groups are known by their members, since a program may make the same one anew for each epoch. */
static uint32_t number_group(struct window *window, MPI_Group group)
{
    int size = 0;
    if (mpi.Group_size(group, &size) != MPI_SUCCESS || size == 0)
        return LOG_NONE;
    struct known_group *made = malloc(sizeof *made + definition_room(size, 0) * sizeof(uint64_t));
    if (!made)
        return LOG_NONE;
    struct communicator members = {.definition = made->definition,
                                   .definition_length = DEFINITION_HEAD};
    made->definition[0] = window->number + 1;
    made->definition[1] = append_group(&members, group, size);
    made->definition_length = members.definition_length;
    for (const struct known_group *known = window->groups; known; known = known->next) {
        if (known->definition_length == made->definition_length &&
            !memcmp(known->definition, made->definition,
                    made->definition_length * sizeof(uint64_t))) {
            free(made);
            return known->number;
        }
    }
    made->number = write_definition(made->definition, made->definition_length);
    made->next = window->groups;
    window->groups = made;
    return made->number;
}

static void on_epoch_open(struct mpi_call *c, MPI_Win handle, MPI_Group group, bool exposes)
{
    struct window *window = window_of(handle);
    if (!window)
        return;
    uint32_t number = number_group(window, group);
    *(exposes ? &window->exposed : &window->accessed) = number;
    MARK(c, MARK_EPOCH_OPEN, window->number, number);
}

static void on_epoch_close(struct mpi_call *c, MPI_Win handle, bool exposes)
{
    const struct window *window = window_of(handle);
    if (window)
        MARK(c, exposes ? MARK_EXPOSURE_END : MARK_EPOCH_CLOSE, window->number,
             exposes ? window->exposed : window->accessed);
}
