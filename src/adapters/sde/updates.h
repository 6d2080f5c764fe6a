/* Charges increments and recorded values to the call paths that make them. The log has one mark for
 * each event and path in a stretch of time, and its amount is raised in place: so nothing is left
 * to write when a thread or the process ends, however it ends. */
#pragma once

#include "adapters/sde/events.h"

struct thread;

void update_count(struct published *event, int64_t gain, const struct unwind_caller *caller);

/* Takes the recorder's count. */
void update_record(struct published *count, const void *value, size_t size,
                   const struct unwind_caller *caller);

/* Before a held thread writes a mark of SDE. False if it cannot now. */
bool update_prepare_mark(struct thread *thread);

static inline uint64_t bits_of_real(double real)
{
    return (union {
               double real;
               uint64_t bits;
           }){real}
        .bits;
}

/* `bits` starts with a value of one of PAPI's types. */
static inline double real_of_type(uint64_t bits, int type)
{
    union {
        uint64_t bits;
        int32_t small_integer;
        double real;
        float small_real;
    } value = {bits};
    return type == PAPI_SDE_long_long ? (double)(int64_t)bits
           : type == PAPI_SDE_int     ? value.small_integer
           : type == PAPI_SDE_double  ? value.real
                                      : value.small_real;
}

/* By its bits, since a comparison with a NaN would raise the program's floating-point flags. */
static inline bool is_finite_in_type(uint64_t bits, int type)
{
    return type == PAPI_SDE_double ? (~bits >> 52 & 0x7ff) != 0
                                   : type != PAPI_SDE_float || (~bits >> 23 & 0xff) != 0;
}

static inline size_t size_of_type(int type)
{
    return type == PAPI_SDE_int || type == PAPI_SDE_float ? sizeof(int32_t) : sizeof(int64_t);
}
