/* The marks of regions, of starting and stopping, of profiles and of the sampling rate. Stored in
 * logs: never renumber. */
#pragma once

#include "format/marks.h"

/* What a thread records. */
enum thread_mode {
    MODE_TRACING,
    MODE_PROFILING, /* samples, and totals in place of calls */
    MODE_STOPPED,   /* only how many messages and collectives went by */
    THREAD_MODES
};

/* A scope is a region together with those around it. A stream numbers its own from 1. */
enum { NO_SCOPE = 0, SCOPE_MOST_DEPTH = 256 };

/* The key of a total is a scope and, in these low bits, a site plus 1. */
enum { TOTAL_SITE_BITS = 32 };

enum control_mark {
    MARK_MODE = MARKS_OF_CONTROL, /* mode, the time in ticks, CPU clock; also cuts up a profile */
    MARK_SCOPE_DEFINE,            /* scope, the one around it, the site that begins it, text */
    MARK_SCOPE_ENDS_AT,           /* scope, the site that first ended it */
    MARK_SCOPE,                   /* the thread's scope from now on, 1 if that is a visit */
    MARK_TOTAL,                   /* key, visits, ticks, samples; with no site, outside calls */
    MARK_MISSED_SENDS,            /* communicator, peer, tag, count */
    MARK_MISSED_RECEIVES,         /* the same */
    MARK_MISSED_COLLECTIVES,      /* communicator, call, shape if non-blocking, count */
    MARK_MISSED_POST,             /* communicator, peer, tag, request: it may finish later */
    MARK_MISSED_FINISH,           /* request, peer, tag, 1 if it was cancelled */
    MARK_MISSED_WINDOWS,          /* 0, 0, 0, how many calls on windows */
    MARK_RATE,                    /* nanoseconds between samples, 1 if more were asked for */
    MARK_KERNEL_TICKS,            /* how many more samples the next stands for; place; ticks */
};

enum kernel_ticks_place {
    KERNEL_TICKS_BETWEEN,   /* somewhere since the last event, in an unknown path */
    KERNEL_TICKS_BEFORE_IT, /* in the system call or fault that the next sample follows */
    KERNEL_TICKS_WITH_IT,   /* they and the next sample are one tick or more, met in the kernel */
};
