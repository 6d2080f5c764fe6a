/* The marks of counters, each with its numbers. Stored in logs: never renumber. */
#pragma once

#include "format/marks.h"

enum counter_mark {
    /* A counter's definition, the signed amount that it grew by, and what that is charged to: a
     * path + 1, else a site + 1, else nothing known. It has no time of its own. */
    MARK_COUNTER_GROWTH = MARKS_OF_COUNTERS,
};
