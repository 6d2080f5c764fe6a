#include "adapters/mpi/dispatch.h"

#include "adapters/libraries.h"
#include "record/recorder.h"
#include "record/thread.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define NAMES(name, ...) "PMPI_" #name,
#define LARGE_NAMES(name, ...) NAMES(name##_c)

void *mpi_targets[SLOT_COUNT], *mpi_next[SLOT_COUNT];

static const struct mpi_adapter *const adapters[] = {
#ifdef NACRE_WITH_OPEN_MPI
    &openmpi_adapter,
#endif
#ifdef NACRE_WITH_MPICH
    &mpich_adapter,
#endif
    NULL,
};

/* The library is never closed, since its addresses stay in the slots. */
static const struct mpi_adapter *choose_adapter(void *first_called)
{
    void *init = library_find_anywhere("PMPI_Init");
    Dl_info where;
    if (!dladdr(init ? init : first_called, &where))
        return NULL;
    void *library = dlopen(where.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    if (library)
        mpi_clear_weak_references(library);
    for (const struct mpi_adapter *const *adapter = adapters; library && *adapter; adapter++)
        if (dlsym(library, (*adapter)->mark) && (*adapter)->load(library))
            return *adapter;
    log_define(&recorder_log,
               &(struct definition){.kind = DEFINE_UNKNOWN_MPI, .strings = {where.dli_fname}});
    return NULL;
}

static const char *name_of(enum mpi_slot slot)
{
    static const char names[SLOT_COUNT / 2][48] = {MPI_ALL_FUNCTIONS(NAMES, LARGE_NAMES)};
    return slot % 2 ? names[slot / 2] : names[slot / 2] + strlen("P");
}

void *mpi_bind(enum mpi_slot slot)
{
    /* The first call is MPI_Init's, which no other thread's may overtake. */
    static const struct mpi_adapter *adapter;
    static bool chosen;

    int saved_errno = errno;
    void *target = mpi_next[slot] = library_find_anywhere(name_of(slot));
    if (!target) {
        /* Without the stub, the loader would have ended the program in the same way. */
        dprintf(STDERR_FILENO, "nacre: the program calls %s, which no library defines\n",
                name_of(slot));
        _exit(127);
    }
    if (recorder_active()) {
        if (!chosen)
            adapter = choose_adapter(target);
        chosen = true;
        if (adapter)
            target = adapter->wrapper(slot) ?: target;
    }
    __atomic_store_n(&mpi_targets[slot], target, __ATOMIC_RELEASE);
    dlerror();
    errno = saved_errno;
    return target;
}
