/* Names the stubs through which a module calls functions that are bound at run time. */
#pragma once

#include "symbols/list.h"

#include <libelf.h>
#include <stdint.h>

struct plt_stub {
    uint64_t start, end;
    const char *target; /* lives as long as the ELF file is open */
};

/* False for want of memory. */
bool plt_list_stubs(Elf *elf, struct list *stubs);
