/* The signal by which overflows arrive, from a perf event or from a timer, and its way to whoever
 * listens for that source. */
#pragma once

#include "counters/component.h"

struct listener;

/* For the overflows of a perf event of the calling thread. NULL and errno if it fails. */
struct listener *listen_to_event(int descriptor, struct overflow_sink sink, size_t member);
/* For each period of the calling thread's CPU time. */
struct listener *listen_to_timer(long period_ns, struct overflow_sink sink);

/* Accepts NULL. Once it returns, no other thread is in the sink. */
void listener_end(struct listener *listener);
