#include "trace/workers.h"

#include "base/parallel.h"

#include <stdlib.h>

/* Each step starts its threads anew, which takes longer than a step on less than this. */
enum { LEAST_BYTES_A_THREAD = 2 << 20 };

uint32_t workers_first(const struct trace *trace, uint32_t worker, uint32_t workers)
{
    return ((uint64_t)worker * trace->processes.count + workers - 1) / workers;
}

/* Workers trust each other's numbers, but a run may grow while they open it. */
static void compare_definitions(const struct trace *trace)
{
    uint32_t workers = workers_count(trace);
    size_t counts[] = {trace->processes.count, trace->groups.count, trace->communicators.count,
                       trace->windows.count, trace->counters.count};
    packet *out = NEW(packet, workers);
    for (uint32_t worker = 0; worker < workers; worker++)
        pack_bytes(&out[worker], counts, sizeof counts);
    packet *in = workers_exchange(trace, out);
    for (uint32_t worker = 0; worker < workers; worker++)
        if (memcmp(in[worker].at, counts, sizeof counts) != 0)
            fail("%s is not the same trace for all workers", trace->source);
    packets_free(in, workers);
}

void workers_divide(struct trace *trace, uint64_t (*weigh)(void *context, uint32_t process),
                    void *context)
{
    uint32_t number = trace->team ? trace->team->number : 0;
    trace->first_owned = workers_first(trace, number, workers_count(trace));
    trace->end_owned = workers_first(trace, number + 1, workers_count(trace));
    compare_definitions(trace);
    if (!trace->admit)
        return;

    size_t count = trace->processes.count;
    packet *weights = NEW(packet, count);
    uint64_t own_bytes = 0;
    for (uint32_t process = trace->first_owned; process < trace->end_owned; process++) {
        uint64_t bytes = weigh(context, process);
        pack(&weights[process], bytes);
        own_bytes += bytes;
    }
    if (!trace->step_threads)
        trace->step_threads =
            smaller(trace->threads, 1 + (int64_t)(own_bytes / LEAST_BYTES_A_THREAD));
    workers_share(trace, weights, TO_ALL);
    uint64_t *need_bytes = NEW(uint64_t, count);
    for (size_t process = 0; process < count; process++) {
        struct unpacker in = unpacker_of(&weights[process]);
        need_bytes[process] = unpack(&in);
    }
    packets_free(weights, count);
    trace->admit(trace, need_bytes);
    heap_free(need_bytes);
}

uint32_t workers_owner(const struct trace *trace, uint32_t process)
{
    return (uint64_t)process * workers_count(trace) / trace->processes.count;
}

struct step {
    struct trace *trace;
    void (*run)(void *, struct process *);
    void *context;
};

static void run_step(void *context, size_t index)
{
    struct step *step = context;
    step->run(step->context, &step->trace->processes.at[step->trace->first_owned + index]);
}

void workers_each(struct trace *trace, void (*step)(void *context, struct process *process),
                  void *context)
{
    parallel_for(workers_threads(trace), trace->end_owned - trace->first_owned, run_step,
                 &(struct step){trace, step, context});
}

void packets_free(packet *packets, size_t count)
{
    for (size_t i = 0; i < count; i++)
        heap_free(packets[i].at);
    heap_free(packets);
}

packet *workers_exchange(const struct trace *trace, packet *out)
{
    if (!trace->team)
        return out;
    packet *in = NEW(packet, trace->team->size);
    trace->team->exchange(out, in);
    packets_free(out, trace->team->size);
    return in;
}

int64_t workers_greatest(const struct trace *trace, int64_t value)
{
    uint32_t workers = workers_count(trace);
    packet *out = NEW(packet, workers);
    for (uint32_t worker = 0; worker < workers; worker++)
        pack_signed(&out[worker], value);
    packet *in = workers_exchange(trace, out);
    for (uint32_t worker = 0; worker < workers; worker++) {
        struct unpacker bytes = unpacker_of(&in[worker]);
        value = larger(value, unpack_signed(&bytes));
    }
    packets_free(in, workers);
    return value;
}

struct period workers_period(const struct trace *trace)
{
    struct period all = {INT64_MAX, INT64_MIN};
    for (uint32_t id = trace->first_owned; id < trace->end_owned; id++) {
        struct period one = process_period(&trace->processes.at[id]);
        all = (struct period){smaller(all.begin, one.begin), larger(all.end, one.end)};
    }
    all.begin = ~workers_greatest(trace, ~all.begin);
    all.end = workers_greatest(trace, all.end);
    return all.begin <= all.end ? all : (struct period){0};
}

void workers_gather_notes(struct trace *trace)
{
    packet *notes = NEW(packet, trace->processes.count);
    for (uint32_t id = trace->first_owned; id < trace->end_owned; id++)
        EACH (note, trace->processes.at[id].notes)
            pack_text(&notes[id], *note);
    workers_share(trace, notes, TO_LEADER);
    for (uint32_t id = 0; workers_leads(trace) && id < trace->processes.count; id++)
        for (struct unpacker in = unpacker_of(&notes[id]); unpack_more(&in);)
            strings_intern(&trace->notes, unpack_text(&in));
    packets_free(notes, trace->processes.count);
}

static void pack_packet(packet *out, const packet *inner)
{
    pack(out, inner->count);
    pack_bytes(out, inner->at, inner->count);
}

static packet unpack_packet(struct unpacker *in)
{
    packet inner = {0};
    size_t size = unpack(in);
    pack_bytes(&inner, in->at, size);
    in->at += size;
    return inner;
}

void workers_share(const struct trace *trace, packet *packets, enum audience audience)
{
    if (!trace->team)
        return;
    uint32_t workers = trace->team->size;
    packet *out = NEW(packet, workers);
    for (uint32_t worker = 0; worker < (audience == TO_ALL ? workers : 1); worker++)
        if (worker != trace->team->number)
            for (uint32_t process = trace->first_owned; process < trace->end_owned; process++)
                pack_packet(&out[worker], &packets[process]);
    packet *in = workers_exchange(trace, out);
    for (uint32_t worker = 0; worker < workers; worker++) {
        uint32_t process = workers_first(trace, worker, workers);
        for (struct unpacker bytes = unpacker_of(&in[worker]); unpack_more(&bytes); process++)
            packets[process] = unpack_packet(&bytes);
        RELEASE(in[worker]);
    }
    heap_free(in);
}

static void rename_paths(void *paths, struct process *process)
{
    EACH (location, process->threads)
        location_rename_paths(location, paths);
}

void workers_unify_trees(struct trace *trace)
{
    if (!trace->team)
        return;
    uint32_t workers = trace->team->size;
    packet *out = NEW(packet, workers);
    for (uint32_t worker = 0; worker < workers; worker++)
        call_tree_pack(&trace->tree, &out[worker]);
    packet *in = workers_exchange(trace, out);
    call_tree_start(&trace->tree);
    for (uint32_t worker = 0; worker < workers; worker++) {
        uint32_t *paths = call_tree_merge(&trace->tree, unpacker_of(&in[worker]));
        if (worker == trace->team->number)
            workers_each(trace, rename_paths, paths);
        heap_free(paths);
    }
    packets_free(in, workers);
}

struct mailbox *mail_new(const struct trace *trace)
{
    return NEW(struct mailbox, trace->processes.count);
}

/* Hands over letters for this worker's processes, and packs the others for their owners. */
static void post_letters(const struct trace *trace, struct mailbox *mail, packet *out)
{
    for (uint32_t from = trace->first_owned; from < trace->end_owned; from++) {
        EACH (bytes, mail[from].out.values) {
            uint32_t to = KEY_OF(mail[from].out, bytes).a;
            if (workers_owns(trace, to)) {
                PUSH(mail[to].in, (struct letter){from, *bytes});
                continue;
            }
            packet *sack = &out[workers_owner(trace, to)];
            pack(sack, from);
            pack(sack, to);
            pack_packet(sack, bytes);
            RELEASE(*bytes);
        }
        TABLE_RELEASE(mail[from].out);
    }
}

static int by_sender(const void *a, const void *b)
{
    return COMPARE(((const struct letter *)a)->from, ((const struct letter *)b)->from);
}

void mail_deliver(const struct trace *trace, struct mailbox *mail)
{
    uint32_t workers = workers_count(trace);
    packet *out = NEW(packet, workers);
    post_letters(trace, mail, out);
    packet *in = workers_exchange(trace, out);
    for (uint32_t worker = 0; worker < workers; worker++) {
        for (struct unpacker sack = unpacker_of(&in[worker]); unpack_more(&sack);) {
            uint32_t from = unpack(&sack), to = unpack(&sack);
            PUSH(mail[to].in, (struct letter){from, unpack_packet(&sack)});
        }
        RELEASE(in[worker]);
    }
    heap_free(in);
    for (uint32_t to = trace->first_owned; to < trace->end_owned; to++)
        SORT(mail[to].in, by_sender);
}

struct letter *mail_from(const struct mailbox *box, uint32_t from)
{
    struct letter wanted = {.from = from};
    return box->in.count ? bsearch(&wanted, box->in.at, box->in.count, sizeof wanted, by_sender)
                         : NULL;
}

void mail_discard(struct mailbox *box)
{
    EACH (letter, box->in)
        heap_free(letter->bytes.at);
    RELEASE(box->in);
}
