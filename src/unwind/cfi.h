/* Interprets a module's call frame information (.eh_frame_hdr and .eh_frame). It reads nothing
 * outside the two cursors, whatever they hold. */
#pragma once

#include "unwind/frame.h"

struct cfi_tables {
    struct cursor index;  /* .eh_frame_hdr */
    struct cursor frames; /* .eh_frame, and possibly what follows it */
};

/* The address of .eh_frame according to its index, or 0. */
uintptr_t cfi_frames_address(struct cursor index);

/* False if no entry covers the address, or the entry is malformed. */
bool cfi_find_rules(const struct cfi_tables *tables, uintptr_t address, struct frame_rules *rules);

/* The code that the entry for an address covers. */
bool cfi_find_function(const struct cfi_tables *tables, uintptr_t address, uintptr_t *start,
                       uintptr_t *end);
