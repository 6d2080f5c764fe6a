/* The loops around an address, as the source has them: each in the function or inlined call where
 * it was written, and once, however many copies the compiler made. */
#pragma once

#include "base/memory.h"
#include "symbols/symbols.h"

struct source_loop {
    const char *file;
    uint32_t line;    /* of its test; 0 without debug information, */
    uint64_t address; /* and then this tells it from others */
};

enum { SOURCE_LOOPS_MOST_DEPTH = 32 };

struct loop_finder;

/* Uses what the run has saved, and for the rest the module's file, if that has not changed. */
struct loop_finder *loop_finder_new(const char *run, const char *key, const char *path,
                                    struct symbols *symbols);

/* Whether some function's loops were neither saved nor to be had from the module's file. */
bool loop_finder_lacks_loops(const struct loop_finder *finder);

/* Whether the run has a file of the module's loops, and that is damaged. */
bool loop_finder_met_damage(const struct loop_finder *finder);

/* Given what symbols_lookup says of an address, fills in each frame's innermost loop, or 0. */
void loop_finder_place(struct loop_finder *finder, uint64_t address,
                       const struct source_frame *frames, size_t count, uint32_t *loops);

/* Fills in a loop and those around it in its frame, innermost first. Returns their number. */
size_t loop_finder_chain(const struct loop_finder *finder, uint32_t loop,
                         struct source_loop chain[SOURCE_LOOPS_MOST_DEPTH]);
