/* Arithmetic on values, which travel as long long whatever their type. */
#pragma once

#include "counters/events.h"

#include <string.h>

static inline double value_as_double(long long bits)
{
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline long long value_sum(enum value_type type, long long a, long long b, int factor_of_b)
{
    if (type != VALUE_DOUBLE)
        return (int64_t)((uint64_t)a + (uint64_t)b * factor_of_b);
    double sum = value_as_double(a) + value_as_double(b) * factor_of_b;
    memcpy(&a, &sum, sizeof a);
    return a;
}
