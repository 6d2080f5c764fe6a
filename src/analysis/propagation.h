/* What the two halves of costs_propagate share: the passing of costs, and the leader's foresight.
 */
#pragma once

#include "analysis/links.h"

struct open_link {
    uint32_t first_wait;
    enum wait_kind kind;
    double rate;
};

struct progress {
    struct timeline *timeline;
    uint32_t links, waits;         /* how many are still to do */
    uint32_t link_base, wait_base; /* the timeline's arrays start here; not 0 only in foresight */
    uint32_t links_when_shown;
    bool is_ready;
    double rate[WAIT_LINKED_KINDS]; /* what the open links pass on for each tick of a wait */
    ARRAY(struct open_link) open;   /* a heap, by first inner wait */
};

struct propagation {
    struct analysis *analysis;
    struct progress **progress; /* by process and thread */
    ARRAY(struct progress *) ready;
    size_t unfinished;
    packet *out;
    bool has_sent;
    /* Takes the costs of a wait of process `waiter` to its link. */
    void (*deliver)(struct propagation *propagation, uint32_t waiter, const struct wait *wait);
};

void propagation_wake(struct propagation *propagation, struct progress *progress);

/* Takes all that are ready as far as they can go. */
void propagation_run(struct propagation *propagation);

/* Addresses a wait's costs to the owner of its link. */
void propagation_send(struct propagation *propagation, const struct wait *wait);

void costs_pack(const struct analysis *analysis, uint32_t list, packet *out);
uint32_t costs_unpack(struct analysis *analysis, struct unpacker *in);

/* Every worker calls this, just after an exchange. */
void foresee_costs(struct propagation *propagation);
