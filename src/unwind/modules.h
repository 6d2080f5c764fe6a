/* The modules that walks have met. Each is described when an address first falls in it, and retired
 * when it is unloaded. All but modules_start is safe in a signal handler. */
#pragma once

#include "unwind/cfi.h"
#include "unwind/memory.h"
#include "unwind/unwind.h"

#include <limits.h>

enum { WITNESS_BYTES = 32 };

struct module {
    struct unwind_module public;
    struct module *_Atomic older;
    _Atomic bool gone;
    bool stays; /* it cannot be unloaded, and needs no witness */
    uintptr_t code_start, code_end, entry_point;
    uintptr_t dynamic, dynamic_bytes; /* its dynamic section */
    struct cfi_tables tables;
    struct memory_window readable_code; /* as safe to read as the tables; it may be empty */

    /* Bytes of its image that tell it from whatever may later be loaded in its place. */
    uintptr_t witness_address;
    uint8_t witness[WITNESS_BYTES];

    char path[PATH_MAX];
};

bool modules_start(void);

/* The module whose code holds an address, or NULL. It has just been seen to be still loaded, so
 * its tables may be read. */
const struct module *modules_find(uintptr_t address);

/* While this holds, an address may have changed hands without our knowing yet. */
bool modules_unloading(void);
