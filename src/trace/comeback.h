/* MPI may move a message or a collective only while both sides are in its calls. This finds where a
 * thread that has started one comes back to MPI, since its peers may have to wait until then. */
#pragma once

#include "trace/walk.h"

/* Every common MPI sends less than this without a word from the receiver. */
enum { LEAST_HELD_BYTES = 4000 };

struct comeback {
    uint32_t event; /* in the call; 0 if there is no such thing */
    ticks time;     /* of the call's enter */
};

/* Requests that are started in a row share one search. It starts as zeros. */
struct last_search {
    struct comeback found;
    uint32_t thread, until; /* it holds for the events before this */
};

/* For a stop that starts a request: the end of the longest time without a call that drives MPI,
 * until the request is finished. Only recorded runs have these: other traces must have Scalasca's
 * results. */
struct comeback comeback_after(const struct trace *trace, const struct stop *stop,
                               struct last_search *last);

/* It is packed as steps from the event that started the request. */
static inline void pack_comeback(packet *out, struct comeback comeback, uint32_t event, ticks time)
{
    pack(out, comeback.event ? comeback.event - event : 0);
    if (comeback.event)
        pack_signed(out, comeback.time - time);
}

static inline struct comeback unpack_comeback(struct unpacker *in, uint32_t event, ticks time)
{
    uint32_t step = unpack(in);
    return step ? (struct comeback){event + step, time + unpack_signed(in)} : (struct comeback){0};
}
