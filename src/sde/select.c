/* Finds a quantile without sorting, after Floyd and Rivest. A random sample gives two values that
 * almost surely enclose it, and one pass picks out the few that lie between them. The code is laid
 * out anew for each comparison of sde_lib.h, which then costs no call. */
#include "sde/series.h"

#include "sde/hash.h"

#include <stdlib.h>

#define INLINED __attribute__((always_inline)) static inline

enum {
    SAMPLE_COUNT = 4096,
    MARGIN = 128, /* four standard deviations of a rank in the sample, at most */
    LEAST_TO_SAMPLE = 4 * SAMPLE_COUNT,
};

struct order {
    sde_comparison *compare;
    bool (*is_less)(const void *, const void *); /* the same, or NULL */
};

INLINED bool is_less(struct order order, const void *a, const void *b)
{
    return order.is_less ? order.is_less(a, b) : order.compare(a, b) < 0;
}

static size_t random_below(uint64_t *state, size_t count)
{
    return (unsigned __int128)hash_mix(hash_mix(0, ++*state), count) * count >> 64;
}

/* Moves the values below the pivot, or those not above it, to the front, and counts them. Which
 * they are cannot be predicted, so it does not branch on that. */
INLINED size_t partition(const char **values, size_t count, const char *pivot, bool or_equal,
                         struct order order)
{
    size_t front = 0;
    for (size_t i = 0; i < count; i++) {
        const char *value = values[i];
        values[i] = values[front];
        values[front] = value;
        /* The pivot equals itself, whatever the comparison says, so that each round gets on. */
        bool is_beyond = is_less(order, or_equal ? pivot : value, or_equal ? value : pivot);
        front += (is_beyond & (value != pivot)) != or_equal;
    }
    return front;
}

INLINED const char *quickselect(const char **values, size_t count, size_t rank, struct order order)
{
    for (uint64_t state = 0;;) {
        const char *pivot = values[random_below(&state, count)];
        size_t below = partition(values, count, pivot, false, order);
        if (rank < below) {
            count = below;
            continue;
        }
        size_t passed = below + partition(values + below, count - below, pivot, true, order);
        if (rank < passed)
            return pivot;
        values += passed;
        count -= passed;
        rank -= passed;
    }
}

/* One from each of as many equal stretches. */
static void take_sample(const struct series *series, const char **sample)
{
    const struct run *run = series->runs;
    size_t before = 0;
    uint64_t state = 0;
    for (size_t i = 0; i < SAMPLE_COUNT; i++) {
        size_t place =
            series->count * i / SAMPLE_COUNT + random_below(&state, series->count / SAMPLE_COUNT);
        for (; place >= before + run->count; run++)
            before += run->count;
        sample[i] = run->values + (place - before) * series->value_size;
    }
}

/* Returns how many values are from `low` to `high`, either of which may be NULL. */
INLINED size_t pick_between(const struct series *series, const char *low, const char *high,
                            const char **picked, size_t *below, struct order order)
{
    size_t count = 0, lower = 0, size = series->value_size;
    for (const struct run *run = series->runs; run < series->runs + series->run_count; run++)
        for (const char *value = run->values, *end = value + run->count * size; value < end;
             value += size) {
            bool is_low = low && is_less(order, value, low);
            bool is_high = high && is_less(order, high, value);
            picked[count] = value;
            lower += is_low;
            count += !(is_low | is_high);
        }
    *below = lower;
    return count;
}

INLINED const char *select_rank(const struct series *series, size_t rank, const char **room,
                                struct order order)
{
    const char *ends[2] = {NULL, NULL};
    if (series->count >= LEAST_TO_SAMPLE) {
        take_sample(series, room);
        for (int end = 0; end < 2; end++) {
            size_t place = rank * SAMPLE_COUNT / series->count + (end ? MARGIN : -MARGIN);
            if (place < SAMPLE_COUNT)
                ends[end] = quickselect(room, SAMPLE_COUNT, place, order);
        }
    }
    for (;; ends[0] = ends[1] = NULL) {
        size_t below, count = pick_between(series, ends[0], ends[1], room, &below, order);
        if (rank >= below && rank - below < count)
            return quickselect(room, count, rank - below, order);
    }
}

#define ORDERS(X) X(long_long, long long) X(int, int) X(double, double) X(float, float)

#define DEFINE_ORDER(name, type)                                                                   \
    INLINED bool is_less_##name(const void *a, const void *b)                                      \
    {                                                                                              \
        return *(const type *)a < *(const type *)b;                                                \
    }                                                                                              \
    int papi_sde_compare_##name(const void *a, const void *b)                                      \
    {                                                                                              \
        return is_less_##name(b, a) - is_less_##name(a, b);                                        \
    }

ORDERS(DEFINE_ORDER)

#define SELECT_IF_ORDER(name, type)                                                                \
    if (series->compare == papi_sde_compare_##name)                                                \
        return select_rank(series, rank, room, (struct order){NULL, is_less_##name});

static const void *select_in(const struct series *series, size_t rank, const char **room)
{
    ORDERS(SELECT_IF_ORDER)
    return select_rank(series, rank, room, (struct order){series->compare, NULL});
}

const void *series_select(const struct series *series, size_t rank)
{
    /* As a rule, few of its pages are touched. */
    const char **room = reallocarray(NULL, series->count, sizeof *room);
    const void *value = room ? select_in(series, rank, room) : NULL;
    free(room);
    return value;
}
