/* Part of adapter.c: MPI-IO, as the marks of ordinary I/O. The bytes are those that were asked for,
 * and count in the call that starts to move them. */
#pragma once

#include "adapters/mpi/collectives.h"
#include "format/posix_marks.h"
#include "record/texts.h"

#include <errno.h>
#include <stdlib.h>

static struct handle_table files;

static void on_file_access(struct mpi_call *c, enum io_mark kind, MPI_File file, uint64_t bytes)
{
    const union handle_value *value = handles_find(&files, (uintptr_t)file);
    if (value)
        MARK(c, kind, value->file.name, bytes);
}

/* A file has a sequence of collectives of its own. */
static void on_file_collective(struct mpi_call *c, MPI_File file)
{
    const union handle_value *value = handles_find(&files, (uintptr_t)file);
    if (value && value->file.number != LOG_WRITE_FAILED)
        on_collective(
            c, (struct part){&(struct communicator){.number = value->file.number}, NO_ROOT, 0, 0});
}

/* Ordinary I/O knows a file by its whole path. */
static void on_file_open(struct mpi_call *c, MPI_Comm comm, const char *name, MPI_File file)
{
    int saved_errno = errno;
    char *path = realpath(name, NULL);
    const struct communicator *group = communicator_of(comm);
    union handle_value value = {
        .file = {text_number(&c->thread->files.texts, path ? path : name),
                 group && group->size > 1 ? define_offshoot(group, false) : LOG_WRITE_FAILED}};
    count_if_dropped(value.file.name != LOG_WRITE_FAILED &&
                     handles_add(&files, (uintptr_t)file, &value));
    free(path);
    errno = saved_errno;
}

static void on_file_close(struct mpi_call *c, const MPI_File *file)
{
    union handle_value value;
    if (!file)
        return;
    on_file_collective(c, *file);
    handles_take(&files, (uintptr_t)*file, HANDLES_NOW, &value);
}
