/* Connects the exported MPI functions to the adapter for whichever MPI the program turns out to
 * use. Each function has two slots, for MPI_X and then PMPI_X, and a slot is bound at its first
 * call, by which time even an MPI that is loaded late is there. No table here holds
 * addresses, since the loader would have to write them in every process, with MPI or without. */
#pragma once

#include "adapters/mpi/functions.h"

#include <stdbool.h>

#define SLOTS(name, ...) SLOT_MPI_##name, SLOT_PMPI_##name,
#define LARGE_SLOTS(name, ...) SLOTS(name##_c)
enum mpi_slot { MPI_ALL_FUNCTIONS(SLOTS, LARGE_SLOTS) SLOT_COUNT };

#pragma GCC visibility push(hidden)

struct mpi_adapter {
    const char *mark;                /* a symbol that only libraries of this ABI have */
    bool (*load)(void *library);     /* false if the library lacks something */
    void *(*wrapper)(enum mpi_slot); /* NULL for a function that its mpi.h does not know */
};

extern const struct mpi_adapter openmpi_adapter, mpich_adapter;

/* Where each stub jumps to, and the definition that it hides. */
extern void *mpi_targets[SLOT_COUNT], *mpi_next[SLOT_COUNT];

/* The bounds of the stubs' code. */
extern const char mpi_stubs_begin[], mpi_stubs_end[];

/* For what is loaded now. `library` is a handle for dlsym in which the MPI is found. */
void mpi_clear_weak_references(void *library);

/* For the stubs: fills in a slot, and returns its target. */
void *mpi_bind(enum mpi_slot slot);

#pragma GCC visibility pop
