/* The kinds of MPI that workers can use, and where the library of each is. One build serves all
 * MPIs of a kind, whose libraries differ in name and place, so the transports link to none. */
#pragma once

#include "base/error.h"

#include <sys/types.h>

struct mpi_kind {
    const char *variable;     /* that its launchers set */
    const char *module;       /* its transport, relative to the installation's top */
    const char *libraries[3]; /* the names that its library goes by, up to a NULL */
    const char *built_with;   /* the prefix of the one that the build saw, or "" */
};

/* The kind that has started this process, or NULL. */
const struct mpi_kind *mpi_kind_of_launcher(void);

/* Loads the library for all to see: from the installation of the process `launcher`, which may be
 * 0, else from the loader's path, else from where the build saw it. */
bool mpi_kind_load(const struct mpi_kind *kind, pid_t launcher, struct error *error);
