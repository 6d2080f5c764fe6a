/* Part of adapter.c: defines each communicator in the log by its parent and its members, from which
 * the analysis works out which ones are the same on different ranks. */
#pragma once

#include "adapters/mpi/library.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { DEFINITION_HEAD = 2, RANGE_NUMBERS = 3 };

static struct handle_table communicators;
static MPI_Group world_group;

/* Appends ranks to a definition as ranges. Returns their number: 0 if a rank is undefined. */
static size_t append_ranges(struct communicator *made, const int *ranks, int count)
{
    for (int i = 0; i < count; i++)
        if (ranks[i] == MPI_UNDEFINED)
            return 0;
    size_t range_count = 0;
    for (int first = 0, end; first < count; first = end, range_count++) {
        int stride = first + 1 < count ? ranks[first + 1] - ranks[first] : 1;
        for (end = first + 1; end < count && ranks[end] - ranks[end - 1] == stride;)
            end++;
        made->definition[made->definition_length++] = ranks[first];
        made->definition[made->definition_length++] = end - first;
        made->definition[made->definition_length++] = fold_sign(stride);
    }
    return range_count;
}

static size_t append_group(struct communicator *made, MPI_Group group, int size)
{
    int *ranks = calloc(2 * (size_t)size + 1, sizeof *ranks), *in_world = ranks + size;
    if (!ranks)
        return 0;
    for (int i = 0; i < size; i++)
        ranks[i] = in_world[i] = i;
    if (group != world_group)
        mpi.Group_translate_ranks(group, size, ranks, world_group, in_world);
    size_t range_count = append_ranges(made, in_world, size);
    free(ranks);
    return range_count;
}

/* Every range but a group's last has at least two ranks. */
static size_t definition_room(int size, int remote_size)
{
    return DEFINITION_HEAD + RANGE_NUMBERS * (size_t)(size / 2 + remote_size / 2 + 2);
}

static bool describe(struct communicator *made, MPI_Comm comm)
{
    int is_inter = 0;
    MPI_Group local, remote = world_group;
    if (mpi.Comm_test_inter(comm, &is_inter) != MPI_SUCCESS ||
        mpi.Comm_group(comm, &local) != MPI_SUCCESS)
        return false;
    *made = (struct communicator){.definition_length = DEFINITION_HEAD};
    mpi.Comm_rank(comm, &made->rank);
    mpi.Group_size(local, &made->size);
    made->peer_count = made->size;
    made->is_inter = is_inter && mpi.Comm_remote_group(comm, &remote) == MPI_SUCCESS;
    if (made->is_inter)
        mpi.Group_size(remote, &made->peer_count);

    made->definition = calloc(definition_room(made->size, made->peer_count), sizeof(uint64_t));
    if (made->definition) {
        made->definition[1] = append_group(made, local, made->size);
        /* One that leads to another job has no members that the log could name. */
        if (made->is_inter && !append_group(made, remote, made->peer_count)) {
            made->definition[1] = 0;
            made->definition_length = DEFINITION_HEAD;
        }
    }
    mpi.Group_free(&local);
    if (made->is_inter)
        mpi.Group_free(&remote);
    return made->definition;
}

static uint32_t write_definition(const uint64_t *numbers, size_t length)
{
    return log_define(&recorder_log,
                      &(struct definition){DEFINE_COMMUNICATOR, numbers, length, {0}});
}

static struct communicator *define(MPI_Comm comm, union handle_value *value,
                                   const struct communicator *parent)
{
    struct communicator *made = &value->communicator;
    made->definition[0] = parent ? parent->number + 1 : 0;
    made->number = write_definition(made->definition, made->definition_length);
    union handle_value *kept = made->number == LOG_WRITE_FAILED
                                   ? NULL
                                   : handles_add(&communicators, (uintptr_t)comm, value);
    if (!kept)
        free(made->definition);
    return kept ? &kept->communicator : NULL;
}

static struct communicator *describe_and_define(MPI_Comm comm, const struct communicator *parent)
{
    if (!mpi.is_running || !comm || comm == mpi.comm_null)
        return NULL;
    int saved_errno = errno;
    union handle_value value;
    struct communicator *made =
        describe(&value.communicator, comm) ? define(comm, &value, parent) : NULL;
    errno = saved_errno;
    return made;
}

/* One that was made in a way that the table lacks is defined at its first use. May return NULL. */
static inline struct communicator *communicator_of(MPI_Comm comm)
{
    static struct communicator *world;
    if (comm == mpi.comm_world && world)
        return world;
    union handle_value *value = handles_find(&communicators, (uintptr_t)comm);
    struct communicator *found = value ? &value->communicator : describe_and_define(comm, NULL);
    if (comm == mpi.comm_world)
        world = found;
    return found;
}

static void on_new_communicator(MPI_Comm parent, MPI_Comm comm)
{
    describe_and_define(comm, communicator_of(parent));
}

/* This asks nothing about the new one, which MPI_Comm_idup has not finished. */
static void on_duplicate(MPI_Comm parent_comm, MPI_Comm comm)
{
    const struct communicator *parent = communicator_of(parent_comm);
    if (!parent)
        return;
    union handle_value value = {.communicator = *parent};
    value.communicator.neighbours = (struct neighbours){0};
    size_t size = parent->definition_length * sizeof *parent->definition;
    value.communicator.definition = malloc(size);
    if (value.communicator.definition) {
        memcpy(value.communicator.definition, parent->definition, size);
        define(comm, &value, parent);
    }
}

/* A window or a persistent collective has a sequence of operations of its own, which all members
 * must know by one name. So it is defined like a duplicate. May return LOG_WRITE_FAILED. */
static uint32_t define_offshoot(const struct communicator *parent, bool is_window)
{
    size_t length = parent->definition_length;
    uint64_t *numbers = malloc((length + 1) * sizeof *numbers);
    if (!numbers)
        return LOG_WRITE_FAILED;
    memcpy(numbers, parent->definition, length * sizeof *numbers);
    numbers[0] = parent->number + 1;
    numbers[length] = is_window;
    uint32_t number = write_definition(numbers, length + is_window);
    free(numbers);
    return number;
}

static void on_communicator_free(const MPI_Comm *comm)
{
    union handle_value value;
    if (comm && *comm != mpi.comm_world &&
        handles_take(&communicators, (uintptr_t)*comm, HANDLES_NOW, &value)) {
        free(value.communicator.definition);
        free(value.communicator.neighbours.sources);
    }
}
