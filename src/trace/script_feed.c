#include "trace/script_feed.h"

enum { BYTES_IN_ALL_WINDOWS = 1 << 22, LEAST_WINDOW = 4 * VISIT_MOST_BYTES, MOST_WINDOW = 1 << 16 };

/* An order brings a runner's results so far, and names the bytes of its script that are wanted. */
static void give_order(struct tap *tap, size_t window, packet *out)
{
    struct runner *runner = tap->runner;
    pack(out, tap->process);
    pack(out, tap->number);
    pack_bytes(out, &runner->fortune, sizeof runner->fortune);
    pack(out, runner->setbacks.count);
    pack_bytes(out, runner->setbacks.at, runner->setbacks.count * sizeof(struct setback));
    RELEASE(runner->setbacks);
    size_t held = tap->reader.in.end - tap->reader.in.at;
    pack(out, tap->fetched);
    pack(out, smaller(tap->unfetched, window > held ? window - held : 0));
}

static void fill_order(runner_array *runners, struct unpacker *in, packet *out)
{
    uint32_t process = unpack(in), number = unpack(in);
    struct runner *runner = &runners[process].at[number];
    unpack_bytes(in, &runner->fortune, sizeof runner->fortune);
    for (size_t count = unpack(in); count > 0; count--) {
        struct setback setback;
        unpack_bytes(in, &setback, sizeof setback);
        PUSH(runner->setbacks, setback);
    }
    size_t offset = unpack(in), size = unpack(in);
    pack(out, size);
    if (size)
        pack_bytes(out, runner->script.bytes.at + offset, size);
}

static void take_delivery(struct tap *tap, struct unpacker *in)
{
    size_t size = unpack(in);
    if (!size)
        return;
    packet *bytes = &tap->runner->script.bytes;
    struct unpacker *rest = &tap->reader.in;
    bytes->count = rest->end - rest->at;
    if (bytes->count)
        memmove(bytes->at, rest->at, bytes->count);
    pack_bytes(bytes, in->at, size);
    in->at += size;
    *rest = unpacker_of(bytes);
    tap->fetched += size;
    tap->unfetched -= size;
}

static void serve(const struct trace *trace, runner_array *runners)
{
    uint32_t workers = workers_count(trace);
    for (bool is_last = false; !is_last;) {
        packet *orders = workers_exchange(trace, NEW(packet, workers));
        packet *deliveries = NEW(packet, workers);
        struct unpacker in = unpacker_of(&orders[0]);
        is_last = unpack(&in);
        while (unpack_more(&in))
            fill_order(runners, &in, &deliveries[0]);
        packets_free(orders, workers);
        packets_free(workers_exchange(trace, deliveries), workers);
    }
    for (uint32_t id = trace->first_owned; id < trace->end_owned; id++)
        EACH (runner, runners[id])
            RELEASE(runner->script.bytes);
}

static void trade(const struct trace *trace, tap_array taps, bool is_last)
{
    uint32_t workers = workers_count(trace);
    size_t window =
        larger(LEAST_WINDOW, smaller(MOST_WINDOW, BYTES_IN_ALL_WINDOWS / (taps.count + 1)));
    packet *orders = NEW(packet, workers);
    for (uint32_t worker = 1; worker < workers; worker++)
        pack(&orders[worker], is_last);
    EACH (tap, taps)
        if (!workers_owns(trace, tap->process))
            give_order(tap, window, &orders[workers_owner(trace, tap->process)]);
    packets_free(workers_exchange(trace, orders), workers);

    packet *deliveries = workers_exchange(trace, NEW(packet, workers));
    struct unpacker in = {0};
    uint32_t sender = 0;
    EACH (tap, taps) {
        if (workers_owner(trace, tap->process) != sender)
            in = unpacker_of(&deliveries[sender = workers_owner(trace, tap->process)]);
        if (sender != 0)
            take_delivery(tap, &in);
    }
    packets_free(deliveries, workers);
}

static struct tap tap_of_copy(const struct runner *theirs)
{
    struct tap tap = {.runner = NEW(struct runner, 1), .unfetched = theirs->script.bytes.count};
    *tap.runner = (struct runner){.fortune = theirs->fortune, .catches_up = theirs->catches_up};
    return tap;
}

static struct tap tap_of_own(struct runner *runner)
{
    return (struct tap){runner, .reader.in = unpacker_of(&runner->script.bytes)};
}

tap_array feed_open(const struct trace *trace, runner_array *runners)
{
    packet *heads = NEW(packet, trace->processes.count);
    for (uint32_t id = trace->first_owned; id < trace->end_owned; id++)
        pack_bytes(&heads[id], runners[id].at, runners[id].count * sizeof(struct runner));
    workers_share(trace, heads, TO_LEADER);
    tap_array taps = {0};
    for (uint32_t id = 0; workers_leads(trace) && id < trace->processes.count; id++) {
        uint32_t number = 0;
        for (struct unpacker in = unpacker_of(&heads[id]); unpack_more(&in); number++) {
            struct runner head;
            unpack_bytes(&in, &head, sizeof head);
            PUSH(taps, workers_owns(trace, id) ? tap_of_own(&runners[id].at[number])
                                               : tap_of_copy(&head));
            LAST(taps).process = id;
            LAST(taps).number = number;
        }
    }
    packets_free(heads, trace->processes.count);
    if (workers_leads(trace))
        feed_refill(trace, taps);
    else
        serve(trace, runners);
    return taps;
}

void feed_refill(const struct trace *trace, tap_array taps)
{
    trade(trace, taps, false);
}

void feed_close(const struct trace *trace, tap_array taps)
{
    trade(trace, taps, true);
    EACH (tap, taps) {
        RELEASE(tap->runner->script.bytes);
        if (!workers_owns(trace, tap->process))
            heap_free(tap->runner);
    }
    RELEASE(taps);
}
