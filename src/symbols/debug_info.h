/* Answers from DWARF: the inlined calls, files and lines at an address. Nothing is read before the
 * first question, and a compilation unit only when an address falls in it. */
#pragma once

#include "symbols/symbols.h"

#include <libelf.h>

struct debug_info;

/* What DWARF says about an address. */
struct debug_answer {
    size_t frame_count; /* 0 if nothing */
    bool is_fortran;
    bool has_function; /* if not, the one frame has only a file and a line */
    /* If the last frame is inlined and here calls some copy of itself: that copy; else 0. */
    uint64_t self_call_target;
};

/* `shared` may be NULL. The files must outlive the result. NULL for want of memory. */
struct debug_info *debug_info_open(Elf *elf, Elf *shared);
void debug_info_close(struct debug_info *info);

/* See symbols_each_file. */
void debug_info_each_file(struct debug_info *info, bool (*tell)(void *context, const char *file),
                          void *context);

/* Fills in frames as symbols_lookup does, but the first may have an empty name. False for want of
 * memory. */
bool debug_info_lookup(struct debug_info *info, uint64_t address,
                       struct source_frame frames[SYMBOLS_MOST_INLINED],
                       struct debug_answer *answer);

/* See symbols_bytes_on_line. The address must have been looked up. */
uint32_t debug_info_bytes_on_line(struct debug_info *info, uint64_t address);
