/* What adapters ask about the program's libraries. None of it is safe in a signal handler, and it
 * may change errno and dlerror. */
#pragma once

#include <link.h>
#include <stdbool.h>
#include <stdint.h>

/* The next definition in the global scope, or else one that came with a plug-in, as mpi4py's MPI
 * does. Its library then stays open. */
void *library_find_anywhere(const char *name);

/* The same, but the library may go at the next dlclose. */
void *library_find_in_passing(const char *name);

/* A handle to close of the library that holds an address, or NULL. */
void *library_open_at(const void *address);

/* Some function, outside the recorder and with a name that starts so, to which the loader has bound
 * a call in the library that holds `code`. NULL if there is none yet. */
void *library_bound_function(uintptr_t code, const char *name_start);

struct relocations {
    const ElfW(Rela) * at;
    size_t first, count; /* those before the first name no symbol */
};

struct dynamic_section {
    struct relocations data, calls;
    const ElfW(Sym) * symbols;
    const char *names;
    bool patches_code; /* its references may lie in pages that must stay as they are */
};

struct dynamic_section library_read_dynamic(uintptr_t bias, const ElfW(Dyn) * entry);
