/* A chain of waits, as in a token ring, would take a round each time that it crosses between
 * workers. So they show the leader the next stretch of each location, and it passes the costs along
 * those copies on its own. It sends each link's owner what would have come many rounds later, to
 * the bit, and the owners go through the stretch without a pause. */
#include "analysis/propagation.h"

enum { LINKS_IN_ALL_STRETCHES = 1 << 15, LEAST_STRETCH = 32, WAITS_A_LINK = 8 };

struct copy {
    struct progress progress;
    struct timeline timeline;
};

struct foresight {
    struct propagation propagation; /* first, for `deliver` */
    TABLE(struct copy) copies;      /* by process and thread */
};

static void pack_link(const struct analysis *analysis, const struct link *link, packet *out)
{
    pack(out, link->total != 0);
    if (link->total == 0)
        return;
    pack_real(out, link->total);
    pack(out, link->first_wait);
    pack(out, link->end_wait);
    pack(out, link->costs != NONE);
    if (link->costs != NONE)
        costs_pack(analysis, link->costs, out);
    size_t head = request_of(link).profile.at - link->request;
    pack(out, head);
    pack_bytes(out, link->request, head);
}

static struct link unpack_link(struct analysis *analysis, struct unpacker *in)
{
    struct link link = {0};
    if (!unpack(in))
        return link;
    link.total = unpack_real(in);
    link.first_wait = unpack(in);
    link.end_wait = unpack(in);
    link.costs = unpack(in) ? costs_unpack(analysis, in) : NONE;
    size_t head = unpack(in);
    link.request = in->at;
    in->at += head;
    return link;
}

/* A location shows twice what it got through since the last time, so idle ones cost little. */
static void show_stretch(const struct analysis *analysis, struct progress *progress, packet *out)
{
    const struct timeline *timeline = progress->timeline;
    int64_t most = larger(LEAST_STRETCH, LINKS_IN_ALL_STRETCHES / analysis->trace->processes.count);
    int64_t used = (int64_t)progress->links_when_shown - progress->links;
    int64_t length = smaller(most, larger(LEAST_STRETCH, 2 * used));
    progress->links_when_shown = progress->links;

    struct progress shown = *progress;
    shown.link_base = larger(0, progress->links - length);
    shown.wait_base = larger(0, progress->waits - WAITS_A_LINK * most);
    if (shown.link_base > 0)
        shown.wait_base =
            larger(shown.wait_base,
                   smaller(progress->waits, timeline->links.at[shown.link_base - 1].end_wait));
    pack(out, timeline->process);
    pack(out, timeline->thread);
    pack(out, timeline->idlers);
    pack_bytes(out, &shown, sizeof shown);
    pack_bytes(out, shown.open.at, shown.open.count * sizeof *shown.open.at);
    pack_bytes(out, timeline->waits.at + shown.wait_base,
               (shown.waits - shown.wait_base) * sizeof(struct wait));
    for (uint32_t link = shown.link_base; link < shown.links; link++)
        pack_link(analysis, &timeline->links.at[link], out);
}

#define UNPACK_ARRAY(in, array, length)                                                            \
    (RESERVE(array, length), (array).count = (length),                                             \
     unpack_bytes(in, (array).at, (array).count * sizeof *(array).at))

static void copy_stretch(struct foresight *foresight, struct unpacker *in)
{
    uint32_t process = unpack(in), thread = unpack(in);
    struct copy *copy = ENTRY(foresight->copies, process, thread);
    struct progress *progress = &copy->progress;
    copy->timeline.process = process;
    copy->timeline.idlers = unpack(in);
    unpack_bytes(in, progress, sizeof *progress);
    size_t open_count = progress->open.count;
    progress->open = (typeof(progress->open)){0};
    progress->is_ready = false;
    UNPACK_ARRAY(in, progress->open, open_count);
    UNPACK_ARRAY(in, copy->timeline.waits, progress->waits - progress->wait_base);
    for (uint32_t link = progress->link_base; link < progress->links; link++)
        PUSH(copy->timeline.links, unpack_link(foresight->propagation.analysis, in));
}

static void deliver_to_copy(struct propagation *propagation, uint32_t waiter,
                            const struct wait *wait)
{
    struct foresight *foresight = (struct foresight *)propagation;
    const struct trace *trace = propagation->analysis->trace;
    uint32_t number = map_find(&foresight->copies.map, wait->cause.process, wait->cause.thread);
    struct copy *copy = number == NONE ? NULL : &foresight->copies.values.at[number];
    if (!copy || wait->link < copy->progress.link_base || wait->link >= copy->progress.links)
        return;
    struct link *link = &copy->timeline.links.at[wait->link - copy->progress.link_base];
    if (link->costs != NONE)
        return;
    link->costs = wait->costs;
    propagation_wake(propagation, &copy->progress);
    if (workers_owner(trace, wait->cause.process) != workers_owner(trace, waiter))
        propagation_send(propagation, wait);
}

void foresee_costs(struct propagation *propagation)
{
    struct analysis *analysis = propagation->analysis;
    const struct trace *trace = analysis->trace;
    uint32_t workers = workers_count(trace);
    packet *stretches = NEW(packet, workers);
    for (uint32_t id = trace->first_owned; id < trace->end_owned; id++)
        for (size_t thread = 0; thread < trace->processes.at[id].threads.count; thread++)
            if (propagation->progress[id][thread].waits || propagation->progress[id][thread].links)
                show_stretch(analysis, &propagation->progress[id][thread], &stretches[0]);
    stretches = workers_exchange(trace, stretches);

    struct analysis scratch = {.trace = analysis->trace};
    PUSH(scratch.costs, (struct cost){0});
    struct foresight foresight = {
        .propagation = {&scratch, .out = propagation->out, .deliver = deliver_to_copy}};
    for (uint32_t worker = 0; worker < workers; worker++)
        for (struct unpacker in = unpacker_of(&stretches[worker]); unpack_more(&in);)
            copy_stretch(&foresight, &in);
    EACH (copy, foresight.copies.values) {
        copy->progress.timeline = &copy->timeline;
        propagation_wake(&foresight.propagation, &copy->progress);
    }
    propagation_run(&foresight.propagation);
    propagation->has_sent |= foresight.propagation.has_sent;

    EACH (copy, foresight.copies.values) {
        RELEASE(copy->progress.open);
        RELEASE(copy->timeline.waits);
        RELEASE(copy->timeline.links);
    }
    TABLE_RELEASE(foresight.copies);
    RELEASE(foresight.propagation.ready);
    RELEASE(scratch.costs);
    packets_free(stretches, workers);
}
