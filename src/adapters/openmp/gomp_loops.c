/* libgomp's worksharing loops and sections. The call that starts one is recorded. Those that fetch
 * later chunks can be very many, and are left to the samples. */
#include "adapters/openmp/gomp_wrapper.h"

/* The arguments are all integers or pointers, ten at most, and are passed on unread. */
#define START(name, version, call)                                                                 \
    WRAPPER(long, name, version, long a, long b, long c, long d, long e, long f, long g, long h,   \
            long i, long j)                                                                        \
    {                                                                                              \
        const struct gomp_runtime *runtime = CALLERS_RUNTIME();                                    \
        if (runtime->is_recorded)                                                                  \
            openmp_enter(call, UNWIND_CALLER(), __builtin_return_address(0));                      \
        long result = REAL(runtime, name, version)(a, b, c, d, e, f, g, h, i, j);                  \
        if (runtime->is_recorded)                                                                  \
            openmp_leave();                                                                        \
        return result;                                                                             \
    }

#define START_LOOP(name, version) START(name, version, OPENMP_LOOP)

GOMP_LOOP_STARTS(START_LOOP)
START(GOMP_sections_start, GOMP_1_0, OPENMP_SECTIONS)
START(GOMP_sections2_start, GOMP_5_0, OPENMP_SECTIONS)
