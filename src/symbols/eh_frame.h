/* Reads the extent of each function from the unwind tables, which stripping leaves in place. */
#pragma once

#include "symbols/list.h"

#include <libelf.h>

/* Adds a range with the value 0 for each entry that can be read. False for want of memory. */
bool eh_frame_add_ranges(Elf *elf, struct list *ranges);
