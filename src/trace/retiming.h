/* Plays a run again with other times, and keeps its dependencies. Each runner follows a script of
 * visits to gates. A gate opens at the latest time that its awaited visitors bring, and a runner
 * that waits there goes on no earlier. Between visits a runner takes the time that its script says.
 * The repair of clocks and the forecasts differ only in their scripts.
 *
 * Several versions of a run can be played at once, each in a lane. They have the same visits, so
 * the gates open in the same order, and a lane costs little more than its arithmetic. */
#pragma once

#include "trace/matching.h"

enum { MOST_LANES = 8 };

enum gate_kind {
    GATE_MESSAGE,
    GATE_MEETING,
    GATE_CAUSE,
    GATE_TEAM,
    GATE_WINDOW,
    GATE_POST,
    GATE_COMPLETE,
    GATE_MILESTONE, /* no gate at all: the runner notes its times */
};

enum visit_flag {
    VISIT_BRINGS = 1,
    VISIT_WAITS = 2,
    VISIT_FOLLOWS = 4,      /* it goes on as the gate opens, even if that is before its position */
    VISIT_PEEKS = 8,        /* it is not among the gate's visitors */
    VISIT_RELAYS = 16,      /* it brings at least the time of the gate that it waited at last */
    VISIT_OF_PROTOCOL = 32, /* for the script's author: an ideal network would not wait here */
};

struct visit {
    uint32_t thread, event;
    ticks position; /* the runner's time here, if it has never been held up */
    ticks lead;     /* it brings the time of so much earlier */
    unsigned flags;
    enum gate_kind kind;
    struct place gate; /* any three numbers that name it among its kind */
    uint32_t awaited, visitors;
};

/* Visits in order, packed. */
struct script {
    packet bytes;
    uint32_t event;
    ticks position;
    ticks savings[MOST_LANES];
};

void script_add(struct script *script, const struct visit *visit);

/* Follows each visit of a runner that has several lanes. In each, the runner is ahead of its
 * position by a saving, which is 0 in the first. `skips` has a bit for each lane that does not wait
 * at this visit. */
void script_add_lanes(struct script *script, unsigned lanes, const ticks *savings, unsigned skips);

/* Adds the visit of a message's start or arrival, or of a probe. */
void script_add_message(struct script *script, const struct stop *stop, const struct far_end *far,
                        ticks position);

/* Adds the visits of a collective, which began `lead` before the position. */
void script_add_meeting(struct script *script, const struct trace *trace, const struct stop *stop,
                        const struct meeting *meeting, bool waits, ticks position, ticks lead);

/* From this visit on, a runner's time is its position plus a lag. */
struct setback {
    uint32_t thread, event;
    ticks position, lag;
};

/* How a runner has fared, by lane. */
struct fortune {
    ticks lags[MOST_LANES]; /* behind its position less its saving */
    ticks last_gate[MOST_LANES], milestone[MOST_LANES];
    struct setback last_setback;
};

struct runner {
    struct script script;
    struct fortune fortune;
    bool catches_up; /* it has one lane, its lag fades, and its setbacks are listed */
    ARRAY(struct setback) setbacks;
};

typedef ARRAY(struct runner) runner_array;

/* What is left of a lag that fades. */
static inline ticks setback_left(const struct setback *setback, ticks position)
{
    enum { TICKS_A_TICK_REGAINED = 20 };
    return larger(0,
                  setback->lag - larger(0, position - setback->position) / TICKS_A_TICK_REGAINED);
}

/* Runs the runners, given by process, to their ends, and frees their scripts. If all are stuck, as
 * in a trace whose messages are mismatched, all go on. */
void retiming_run(const struct trace *trace, runner_array *runners, unsigned lanes);
