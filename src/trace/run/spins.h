/* A loop that does nothing but poll is waiting. This stands between a stream and its reader, and
 * stretches the poll that succeeds back over the loop, so that the analysis sees a call that
 * blocked. The loop's other calls keep their visits and lose their time. */
#pragma once

#include "trace/run/habits.h"
#include "trace/run/reading.h"

/* A failed poll, a run of them or a sleep, with the time until the next call. */
struct turn {
    size_t enter; /* among the held records */
    uint32_t site;
    uint64_t count;
    ticks busy;   /* how long the program may have computed */
    ticks absent; /* between polls, off the CPU: that is neither computing nor a sign of waiting */
};

enum site_kind { SITE_OTHER, SITE_POLL, SITE_SLEEP };

struct spin_site {
    enum site_kind kind;
    struct habit habit;
};

/* Starts as zeros but for the first two. */
struct spins {
    struct reading *reading;
    void (*pass)(struct reading *, const struct log_record *);

    ARRAY(struct spin_site) sites;
    ARRAY(struct log_record) held; /* from the first poll on */
    ARRAY(struct turn) turns;
    bool has_failed; /* the present call */
    bool is_tight;   /* the last run of many polls: its turns were no longer than idle ones */
    bool in_call;
    ticks enter, leave, inside;
    uint64_t work_thousandths; /* of the present call, in long steps between its polls */

    /* Since the last reading of the CPU clock. */
    ticks read_at, cpu, blocked;
    size_t first_unread_turn;
};

void spins_take(struct spins *spins, const struct log_record *record);

/* Passes on what is still held, and frees it all. */
void spins_end(struct spins *spins);
