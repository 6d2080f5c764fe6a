/* A thread's course: all that it depends on, and how long it waited for that. The patterns note it,
 * and the forecasts play it again with other times. */
#pragma once

#include "analysis/analysis.h"
#include "trace/retiming.h"

/* One end of the span that the efficiency is measured over. */
struct milestone {
    ticks time;
    bool is_known;
};

/* The first part of a call, in which it waited. A replay finds that time anew. */
struct hold {
    uint32_t call;
    ticks end;
};

enum tie_kind {
    TIE_WAIT,
    TIE_PROTOCOL, /* a wait that an ideal network would not have */
    TIE_BARRIER,  /* all that are tied to one moment, and its thread, wait for each other */
    TIE_BIRTH,    /* the thread begins so long after that moment as it did */
};

/* A call cannot end before a moment of another thread. */
struct tie {
    enum tie_kind kind;
    uint32_t process, thread;
    ticks time;
    uint32_t call; /* set by course_tie */
};

/* In these scripts, a visit's position is its real time. */
struct course {
    struct script script;        /* of messages and collectives */
    struct script window_script; /* windows are replayed in a pass of their own */
    struct script tie_script;    /* made by courses_complete, of the ties and the waits */
    ARRAY(struct hold) holds;    /* in the end, by call */
    ARRAY(struct tie) ties;
    struct milestone start, finish; /* the leave of MPI_Init, and the enter of MPI_Finalize */
    struct epochs *epochs;          /* the process's, on its first thread */
};

static inline void course_hold(struct timeline *timeline, const struct call *call, ticks end)
{
    if (end > call->enter)
        PUSH(timeline->course->holds, (struct hold){call->event, smaller(end, call->leave)});
}

static inline void course_tie(struct timeline *timeline, const struct call *call, struct tie tie)
{
    tie.call = call->event;
    PUSH(timeline->course->ties, tie);
    course_hold(timeline, call, tie.time);
}

void course_release(struct course *course);

/* From a process's MPI_Init to its MPI_Finalize, or as much of that as there is. */
struct period course_span(const struct analysis *analysis, const struct process *process);

/* The ranks, or else the main process. */
static inline bool course_is_measured(const struct trace *trace, const struct process *process)
{
    return trace->rank_count ? process->id < trace->rank_count : process->id == trace->main_process;
}
