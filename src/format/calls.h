/* The library functions that the recorder turns into events. A log names each call that it uses,
 * so the set of functions can grow without a new format. */
#pragma once

/* Stored in logs: never renumber. */
enum call_family {
    CALL_FAMILY_MPI = 0,
    CALL_FAMILY_SLEEP = 1,
    CALL_FAMILY_IO = 2,
    CALL_FAMILY_OPENMP = 3,
    CALL_FAMILY_PTHREAD = 4,
    CALL_FAMILIES
};
