/* The kernel's counts are never reset: a value is the difference from an earlier reading. Software
 * events cost nothing to leave on, so starting and stopping them is one read each. */
#include "counters/perf_group.h"

#include "counters/core_kinds.h"
#include "counters/file_counter.h"
#include "counters/identity.h"
#include "counters/overflow.h"
#include "counters/perf_open.h"
#include "counters/x86_64.h"

#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { READ_TRIES = 100 };

struct counter {
    int descriptor;
    size_t member;
    uint64_t base, threshold;
    struct listener *listener;
    struct perf_event_mmap_page *page;
};

/* A group in the kernel's sense, whose first counter leads it. */
struct batch {
    struct counter *counters;
    size_t count;
    bool needs_hardware, has_pages, stays_on, is_on;
    bool is_twin; /* it has an earlier batch's events, for another kind of core */
    uint64_t base_enabled_ns, base_running_ns;
};

struct reading {
    uint64_t count, enabled_ns, running_ns, values[PERF_BATCH_MOST];
};

struct perf_group {
    struct counter_options options;
    struct overflow_sink sink;
    uint64_t thread;
    double coverage;
    size_t member_count, batch_count, counter_count;
    struct batch *batches;
    struct counter counters[];
};

/* False if the event is not on the hardware now, or the kernel does not allow this. */
static bool read_page(const volatile struct perf_event_mmap_page *page, uint64_t *value)
{
    uint32_t version;
    do {
        version = page->lock;
        __atomic_signal_fence(__ATOMIC_SEQ_CST);
        uint32_t index = page->index;
        if (!page->cap_user_rdpmc || !index)
            return false;
        int unused_bits = 64 - page->pmc_width;
        *value = page->offset +
                 ((int64_t)(read_hardware_counter(index - 1) << unused_bits) >> unused_bits);
        __atomic_signal_fence(__ATOMIC_SEQ_CST);
    } while (page->lock != version);
    return true;
}

static struct perf_event_mmap_page *map_page(int descriptor)
{
    void *page = mmap(NULL, getpagesize(), PROT_READ, MAP_SHARED, descriptor, 0);
    return page == MAP_FAILED ? NULL : page;
}

static int read_batch(const struct perf_group *group, const struct batch *batch,
                      struct reading *reading)
{
    if (batch->has_pages && group->thread == thread_identity()) {
        size_t done = 0;
        while (done < batch->count && read_page(batch->counters[done].page, &reading->values[done]))
            done++;
        reading->enabled_ns = reading->running_ns = 0;
        if (done == batch->count)
            return COUNTER_OK;
    }
    bool is_alone = group->member_count == 1;
    size_t bytes =
        offsetof(struct reading, values) + (is_alone ? 0 : batch->count * sizeof *reading->values);
    for (int tries = 1;; tries++) {
        ssize_t got = read_own(batch->counters->descriptor, reading, bytes, -1);
        if (got == (ssize_t)bytes) {
            if (is_alone) /* its value comes where a group's size does */
                reading->values[0] = reading->count;
            return COUNTER_OK;
        }
        if (got >= 0)
            return COUNTER_LOST;
        /* An inherited group is incomplete while a child is being made or is ending. */
        if (errno != ECHILD || tries == READ_TRIES)
            return COUNTER_SYSTEM;
        usleep(tries);
    }
}

/* For how long a member was to count, and for how long it did. */
struct turns {
    uint64_t enabled_ns, running_ns;
};

/* `turns` may be NULL. */
static void add_values(const struct batch *batch, const struct reading *reading, long long *values,
                       struct turns *turns)
{
    for (size_t i = 0; i < batch->count; i++) {
        size_t member = batch->counters[i].member;
        values[member] += (long long)(reading->values[i] - batch->counters[i].base);
        if (turns)
            turns[member].running_ns += reading->running_ns - batch->base_running_ns;
        if (turns && !batch->is_twin)
            turns[member].enabled_ns += reading->enabled_ns - batch->base_enabled_ns;
    }
}

static void scale(struct perf_group *group, const struct turns *turns, long long *values)
{
    group->coverage = 1;
    for (size_t i = 0; i < group->member_count; i++) {
        if (turns[i].running_ns >= turns[i].enabled_ns)
            continue;
        double share = (double)turns[i].running_ns / (double)turns[i].enabled_ns;
        if (share > 0)
            values[i] = (long long)((double)values[i] / share);
        if (share < group->coverage)
            group->coverage = share;
    }
}

/* `values` may be NULL. */
static int collect(struct perf_group *group, long long *values, bool from_zero)
{
    if (values)
        memset(values, 0, group->member_count * sizeof *values);
    bool is_scaled = values && group->options.multiplex;
    struct turns turns[is_scaled ? group->member_count : 1];
    if (is_scaled)
        memset(turns, 0, sizeof turns);
    for (struct batch *batch = group->batches; batch < group->batches + group->batch_count;
         batch++) {
        struct reading reading;
        int status = read_batch(group, batch, &reading);
        if (status != COUNTER_OK)
            return status;
        if (values)
            add_values(batch, &reading, values, is_scaled ? turns : NULL);
        if (!from_zero)
            continue;
        batch->base_enabled_ns = reading.enabled_ns;
        batch->base_running_ns = reading.running_ns;
        for (size_t i = 0; i < batch->count; i++)
            batch->counters[i].base = reading.values[i];
    }
    if (is_scaled)
        scale(group, turns, values);
    return COUNTER_OK;
}

double perf_group_coverage(const void *group)
{
    return ((const struct perf_group *)group)->coverage;
}

int perf_group_read(void *group, long long *values)
{
    return collect(group, values, false);
}

int perf_group_take(void *group, long long *values)
{
    return collect(group, values, true);
}

static bool switch_on(struct batch *batch)
{
    /* Or the first overflow would come after what was left of the last run's period. */
    for (const struct counter *c = batch->counters; c < batch->counters + batch->count; c++)
        if (c->threshold)
            perf_control(c->descriptor, PERF_EVENT_IOC_PERIOD, (uintptr_t)&c->threshold);
    return batch->is_on = perf_control(batch->counters->descriptor, PERF_EVENT_IOC_ENABLE, 0);
}

static void switch_off(struct batch *batch)
{
    perf_control(batch->counters->descriptor, PERF_EVENT_IOC_DISABLE, 0);
    batch->is_on = false;
}

static void rest(struct perf_group *group)
{
    for (size_t i = 0; i < group->batch_count; i++)
        if (!group->batches[i].stays_on && identity_is_of_this_process(group->thread))
            switch_off(&group->batches[i]);
}

int perf_group_start(void *state)
{
    struct perf_group *group = state;
    int status = COUNTER_OK;
    for (size_t i = 0; !group->options.on_exec && i < group->batch_count; i++)
        if (!group->batches[i].is_on && !switch_on(&group->batches[i]))
            status = COUNTER_SYSTEM;
    if (status == COUNTER_OK)
        status = collect(group, NULL, true);
    if (status != COUNTER_OK)
        rest(group);
    /* A pinned batch that finds no room on the hardware reads as empty. */
    return status == COUNTER_LOST ? COUNTER_CONFLICT : status;
}

int perf_group_stop(void *group, long long *values)
{
    int status = collect(group, values, false);
    rest(group);
    return status;
}

void perf_group_close(void *state)
{
    struct perf_group *group = state;
    int saved_errno = errno;
    /* A child may hold the descriptors open, and has none of the mappings. */
    bool is_ours = identity_is_of_this_process(group->thread);
    for (size_t i = 0; is_ours && i < group->batch_count; i++)
        if (group->batches[i].is_on && !group->batches[i].stays_on)
            switch_off(&group->batches[i]);
    for (size_t i = group->counter_count; i-- > 0;) {
        struct counter *counter = &group->counters[i];
        listener_end(counter->listener);
        if (counter->page && is_ours)
            munmap(counter->page, getpagesize());
        close(counter->descriptor);
    }
    free(group->batches);
    free(group);
    errno = saved_errno;
}

struct place {
    pid_t thread;
    int cpu;
    size_t core_kind;
};

/* Returns the batch that the event is to join, or NULL if it is to lead one. */
static struct batch *batch_to_join(struct perf_group *group, size_t first_batch, bool is_hardware)
{
    if (group->batch_count == first_batch)
        return NULL;
    struct batch *last = &group->batches[group->batch_count - 1];
    bool takes_turns = group->options.multiplex && (is_hardware || last->needs_hardware);
    return takes_turns || last->count == PERF_BATCH_MOST ? NULL : last;
}

static int open_counter(struct perf_group *group, struct batch *batch, struct place place,
                        const struct perf_encoding *encoding, struct counter counter)
{
    const struct counter_options *options = &group->options;
    bool is_hardware = perf_needs_hardware(encoding);
    struct perf_event_attr attributes =
        perf_attributes(encoding, options->domain ? options->domain : DOMAIN_USER);
    attributes.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    if (group->member_count > 1) /* to read a group, the kernel has to allocate memory */
        attributes.read_format |= PERF_FORMAT_GROUP;
    attributes.inherit = options->inherit && place.thread >= 0;
    attributes.disabled = !batch;
    attributes.enable_on_exec = !batch && options->on_exec;
    /* Otherwise the kernel would let it take turns with other users, and it would count too few. */
    attributes.pinned = !batch && is_hardware && !options->multiplex;
    attributes.sample_period = counter.threshold;
    attributes.precise_ip = counter.threshold ? encoding->precise : 0;
    counter.descriptor =
        perf_open(&attributes, place.thread, place.cpu, batch ? batch->counters->descriptor : -1);
    if (counter.descriptor < 0) {
        int status = counter_status_of_errno(errno);
        bool lacks_room = status == COUNTER_INVALID && batch &&
                          perf_can_open(&attributes, place.thread, place.cpu);
        return lacks_room ? COUNTER_CONFLICT : status;
    }
    struct counter *kept = &group->counters[group->counter_count++];
    *kept = counter;
    if (!batch) {
        batch = &group->batches[group->batch_count++];
        *batch = (struct batch){.counters = kept,
                                .needs_hardware = is_hardware,
                                .stays_on = !is_hardware,
                                .is_twin = place.core_kind > 0,
                                .has_pages = place.thread == 0 && place.cpu < 0 &&
                                             !options->inherit && !options->multiplex};
    }
    batch->count++;
    batch->stays_on &= !counter.threshold;
    batch->has_pages = batch->has_pages && is_hardware && (kept->page = map_page(kept->descriptor));
    if (counter.threshold &&
        !(kept->listener = listen_to_event(kept->descriptor, group->sink, counter.member)))
        return counter_status_of_errno(errno);
    return COUNTER_OK;
}

/* Opens the hardware events, or the others. They join no batch before `first_batch`. */
static int open_some(struct perf_group *group, const struct counter_request *requests,
                     struct place place, bool hardware, size_t first_batch)
{
    int status = COUNTER_OK;
    for (size_t i = 0; status == COUNTER_OK && i < group->member_count; i++) {
        struct perf_encoding encoding;
        status = perf_encode(requests[i].event->local_name, &encoding, NULL);
        if (status != COUNTER_OK || perf_needs_hardware(&encoding) != hardware ||
            (place.core_kind && !core_kinds_share(&encoding)))
            continue;
        encoding = core_kind_encoding(encoding, place.core_kind);
        status = open_counter(group, batch_to_join(group, first_batch, hardware), place, &encoding,
                              (struct counter){.member = i, .threshold = requests[i].threshold});
    }
    return status;
}

/* Hardware events come first, so that one of them leads. A batch runs only on its leader's kind of
 * core, so on a hybrid processor the software events keep apart. */
static int open_place(struct perf_group *group, const struct counter_request *requests,
                      struct place place)
{
    size_t first_batch = group->batch_count;
    int status = open_some(group, requests, place, true, first_batch);
    /* For one CPU, the kernel finds the kind itself. */
    bool is_hybrid = group->batch_count > first_batch && place.cpu < 0 && core_kind_count() > 1;
    for (size_t kind = 1; is_hybrid && status == COUNTER_OK && kind < core_kind_count(); kind++)
        status = open_some(group, requests, (struct place){place.thread, place.cpu, kind}, true,
                           group->batch_count);
    if (status != COUNTER_OK)
        return status;
    return open_some(group, requests, place, false, is_hybrid ? group->batch_count : first_batch);
}

static struct place only_place(const struct counter_options *options)
{
    if (options->attach)
        return (struct place){options->attach, .cpu = options->cpu};
    if (options->cpu >= 0)
        return (struct place){-1, .cpu = options->cpu};
    if (options->granularity == GRANULARITY_CPU)
        return (struct place){-1, .cpu = sched_getcpu()};
    return (struct place){0, .cpu = -1};
}

static int open_all_cpus(struct perf_group *group, const struct counter_request *requests, int cpus)
{
    for (int cpu = 0; cpu < cpus; cpu++) {
        size_t before = group->counter_count;
        int status = open_place(group, requests, (struct place){-1, .cpu = cpu});
        bool is_offline =
            status == COUNTER_UNSUPPORTED && errno == ENODEV && group->counter_count == before;
        if (status != COUNTER_OK && !is_offline)
            return status;
    }
    return group->counter_count ? COUNTER_OK : COUNTER_UNSUPPORTED;
}

int perf_group_open(const struct counter_request *requests, size_t count,
                    const struct counter_options *options, struct overflow_sink sink, void **result)
{
    bool is_everywhere = options->granularity == GRANULARITY_ALL_CPUS;
    int places = is_everywhere ? (int)sysconf(_SC_NPROCESSORS_CONF) : 1;
    size_t most = count * (is_everywhere ? places : MOST_CORE_KINDS);
    struct perf_group *group = malloc(sizeof *group + most * sizeof *group->counters);
    if (!group)
        return COUNTER_NO_MEMORY;
    *group = (struct perf_group){.options = *options,
                                 .sink = sink,
                                 .thread = thread_identity(),
                                 .coverage = 1,
                                 .member_count = count,
                                 .batches = calloc(most, sizeof *group->batches)};
    int status = !group->batches ? COUNTER_NO_MEMORY
                 : is_everywhere ? open_all_cpus(group, requests, places)
                                 : open_place(group, requests, only_place(options));
    if (status == COUNTER_OK)
        *result = group;
    else
        perf_group_close(group);
    return status;
}

bool perf_reads_in_user_mode(void)
{
    struct perf_event_attr attributes = perf_attributes(
        &(struct perf_encoding){.type = PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_INSTRUCTIONS},
        DOMAIN_USER);
    attributes.disabled = false;
    int descriptor = perf_open(&attributes, 0, -1, -1);
    if (descriptor < 0)
        return false;
    struct perf_event_mmap_page *page = map_page(descriptor);
    uint64_t value;
    bool works = page && read_page(page, &value);
    if (page)
        munmap(page, getpagesize());
    close(descriptor);
    return works;
}
