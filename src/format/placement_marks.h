/* The marks that say where a thread runs, and what a long call is waiting for. Stored in logs:
 * never renumber. */
#pragma once

#include "format/marks.h"

enum placement_mark {
    MARK_CPUS = MARKS_OF_PLACEMENT, /* a word's number, its 64 bits of the mask; word 0 is first */
    MARK_SWITCHES,                  /* involuntary switches so far */
    MARK_CORE_WAIT,                 /* nanoseconds so far of being ready to run, without a CPU */
    MARK_AWAITS_MESSAGE,            /* communicator, peer + 1, tag + 1; 0 for any */
    MARK_AWAITS_REQUEST,            /* its number */
};

enum { CPU_MASK_WORDS = 16 };
