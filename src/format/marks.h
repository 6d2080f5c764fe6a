/* A mark is a record of a kind, a time and up to four numbers. It serves every event that is too
 * rare to need a form of its own. Each family owns sixteen kinds, which a header of its own lists.
 * A reader skips kinds that it does not know. Stored in logs: never renumber. */
#pragma once

enum { MARK_MOST_NUMBERS = 4, MARKS_A_FAMILY = 16 };

enum mark_family {
    MARKS_OF_MPI = 0 * MARKS_A_FAMILY,
    MARKS_OF_OPENMP = 1 * MARKS_A_FAMILY,
    MARKS_OF_PTHREADS = 2 * MARKS_A_FAMILY,
    MARKS_OF_IO = 3 * MARKS_A_FAMILY,
    MARKS_OF_CONTROL = 4 * MARKS_A_FAMILY,
    MARKS_OF_PLACEMENT = 5 * MARKS_A_FAMILY,
    MARKS_OF_COUNTERS = 7 * MARKS_A_FAMILY,
    MARKS_OF_SDE = 8 * MARKS_A_FAMILY,
    MARK_FAMILIES = 9,
};
