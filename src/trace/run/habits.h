/* What the tight loops that hold a polling site have shown so far. Their turns are too short for
 * the clock, whose reading takes as long as a poll and absorbs the cache misses before it. So
 * samples tell what a turn does. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { HABIT_LEAST_SAMPLES = 8 };

struct habit {
    uint64_t polls;
    uint64_t abandoned_polls; /* in loops that the program left without an answer */
    uint32_t samples;
    uint32_t samples_between; /* of those, in no poll */
    uint64_t last_sample_ns;
};

static inline void habit_add_polls(struct habit *habit, uint64_t count, bool was_answered)
{
    habit->polls += count;
    habit->abandoned_polls += was_answered ? 0 : count;
}

/* A sample counts once, however often the site turns up in its loop. */
static inline void habit_add_sample(struct habit *habit, uint64_t time_ns, bool is_between)
{
    if (habit->last_sample_ns == time_ns)
        return;
    habit->last_sample_ns = time_ns;
    habit->samples++;
    habit->samples_between += is_between;
}

static inline bool habit_is_known(const struct habit *habit)
{
    return habit->samples >= HABIT_LEAST_SAMPLES;
}

/* Of a habit that is known. */
static inline double habit_share_between(const struct habit *habit)
{
    return (double)habit->samples_between / habit->samples;
}

/* A program that waits stays in its loop until it has an answer, and spends the time in its polls.
 * One that does neither has work to do. */
static inline bool habit_is_working(const struct habit *habit)
{
    return habit_is_known(habit) && habit->abandoned_polls > habit->polls / 4 &&
           habit_share_between(habit) > 1.0 / 3;
}
