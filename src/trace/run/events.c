/* Turns the records of one process into events, on raw paths. */
#include "format/counter_marks.h"
#include "format/mpi_marks.h"
#include "format/openmp_marks.h"
#include "trace/run/logical.h"
#include "trace/run/openmp_paths.h"
#include "trace/run/spins.h"

/* Less between a run's polls is the wrappers' own time. */
static const double least_parted_ns = 200;

static void add_sample(struct reading *reading, const struct log_record *record)
{
    struct location *location = reading->location;
    uint32_t path = record->sample.path;
    path = path != LOG_NONE ? control_in_region(reading, raw_path_of(reading, path))
                            : reading->call_path;
    ticks cpu = larger(location->cpu, record->sample.cpu_ns - reading->cpu_origin);
    control_add_sample(reading, record->time_ns, (struct sample){path, .cpu = cpu});
    location->cpu = cpu;
    reading->last_reading = record->time_ns;
}

static const struct mark_reader *const mark_readers[MARK_FAMILIES + 1] = {
#define MARKS(family, name) [(family) / MARKS_A_FAMILY] = &name##_marks,
#include "trace/run/marks.def"
#undef MARKS
    [MARK_FAMILIES] = NULL,
};

static void add_mark(struct reading *reading, const struct log_record *record)
{
    uint64_t family = record->mark.kind / MARKS_A_FAMILY;
    const struct mark_reader *reader = family < MARK_FAMILIES ? mark_readers[family] : NULL;
    bool is_of_trace = record->mark.kind < MARKS_OF_CONTROL && record->mark.kind != MARK_OMP_IDLED;
    if (!reader || (is_of_trace && reading->control.mode != MODE_TRACING))
        return;
    if (!reading->states[family])
        reading->states[family] = NEW(char, reader->state_size);
    reader->take(reading, reading->states[family], record);
}

static void finish_marks(struct reading *reading)
{
    for (int family = 0; family < MARK_FAMILIES; family++) {
        if (reading->states[family] && mark_readers[family]->finish)
            mark_readers[family]->finish(reading, reading->states[family]);
        heap_free(reading->states[family]);
    }
}

static void add_enter(struct location *location, ticks time)
{
    location_add(location, time, EVENT_BURST, 0);
    location_enter(location, time);
}

/* One of the held records, with the mark before it that gives its weight. */
static void add_held_sample(struct reading *reading, const struct log_record *sample)
{
    if (sample > reading->held.at && sample[-1].kind == LOG_MARK &&
        sample[-1].mark.kind == MARK_KERNEL_TICKS)
        add_mark(reading, &sample[-1]);
    add_sample(reading, sample);
}

/* A run of polls holds the computation between them too. From each sample to the next it becomes a
 * call, with the polls' share of the time, and then a burst. */
static void add_polls(struct reading *reading, const struct log_record *polls, ticks leave)
{
    struct location *location = reading->location;
    double share = (double)polls->polls.inside_ns / (double)larger(1, leave - reading->enter);
    uint64_t count = polls->polls.count;
    const struct log_record *opening = NULL;
    ticks from = reading->enter;
    for (size_t i = 0; i <= reading->held.count; i++) {
        const struct log_record *sample = i < reading->held.count ? &reading->held.at[i] : NULL;
        if (sample && sample->kind != LOG_SAMPLE)
            continue;
        ticks to = sample ? (ticks)sample->time_ns : leave;
        add_enter(location, from);
        location_add_detail(location, from, (struct detail){DETAIL_VISITS, .value = count});
        EACH (record, reading->held)
            if (count && record->kind == LOG_MARK &&
                (record->mark.kind / MARKS_A_FAMILY == MARKS_OF_IO / MARKS_A_FAMILY ||
                 record->mark.kind / MARKS_A_FAMILY == MARKS_OF_SDE / MARKS_A_FAMILY))
                add_mark(reading, record);
        if (opening)
            add_held_sample(reading, opening);
        location_leave(location, share < 1 ? from + (ticks)(share * (double)(to - from)) : to,
                       reading->call_path);
        opening = sample && sample->sample.path == LOG_NONE ? sample : NULL;
        if (sample && !opening)
            add_held_sample(reading, sample);
        count = 0;
        from = to;
    }
    /* The last poll parts that computation from what follows, which may be quite other work. */
    if ((1 - share) * (double)(leave - reading->enter) > least_parted_ns) {
        add_enter(location, leave);
        location_add_detail(location, leave, (struct detail){DETAIL_VISITS, .value = 0});
        location_leave(location, leave, reading->call_path);
    }
}

static void close_call(struct reading *reading, ticks leave)
{
    const struct log_record *polls = NULL;
    reading->leave = leave;
    if (reading->call_has_failed)
        run_forget_starts(reading);
    EACH (record, reading->held)
        if (record->kind == LOG_POLLS)
            polls = record;
    if (polls) {
        EACH (record, reading->held)
            if (record->kind == LOG_MARK && record->mark.kind == MARK_COUNTER_GROWTH)
                add_mark(reading, record);
        add_polls(reading, polls, leave);
    } else {
        add_enter(reading->location, reading->enter);
        EACH (record, reading->held)
            run_add_start(reading, record, reading->enter);
        EACH (record, reading->held)
            if (record->kind == LOG_SAMPLE)
                add_sample(reading, record);
            else if (record->kind == LOG_MARK)
                add_mark(reading, record);
        EACH (record, reading->held)
            run_add_finish(reading, record, leave);
        location_leave(reading->location, leave, reading->call_path);
    }
    reading->held.count = 0;
    reading->in_call = reading->call_has_failed = false;
}

static void end_thread(struct reading *reading, ticks time)
{
    if (reading->in_call)
        close_call(reading, time);
    control_end_thread(reading, time);
    location_add(reading->location, time, EVENT_BURST, 0);
    reading->location = NULL;
}

static void end_thread_unseen(struct reading *reading)
{
    if (!reading->location)
        return;
    ticks time = reading->image->end_ns;
    if (reading->image->fate != FATE_ENDED)
        reading->location->cut = reading->control.mode != MODE_TRACING ? CUT_UNTRACED
                                 : reading->in_call                    ? CUT_IN_CALL
                                                                       : CUT_OUTSIDE_CALLS;
    ticks unseen = larger(0, time - reading->last_reading);
    reading->location->cpu += smaller(unseen, control_longest_period_ns(&reading->control));
    end_thread(reading, time);
}

static void begin_thread(struct reading *reading, const struct log_record *record)
{
    end_thread_unseen(reading);
    uint32_t number = record->thread.number;
    uint32_t image = number ? reading->image - reading->source->images : 0;
    uint32_t thread = map_intern(&reading->threads, pair(image, number), 0);
    if (thread == reading->process->threads.count)
        PUSH(reading->process->threads, (struct location){.is_sampled = true});
    reading->location = &reading->process->threads.at[thread];
    reading->location->cut = CUT_NOT;
    reading->location->awaited.count = 0;
    reading->cpu_origin = record->thread.cpu_ns - reading->location->cpu;
    reading->last_reading = record->time_ns;
    reading->call_path = LOG_PATH_PARTIAL;
    control_begin_thread(&reading->control);
    location_add(reading->location, record->time_ns, EVENT_BURST, 0);
}

static void take_timed(struct reading *reading, const struct log_record *record)
{
    if (record->kind == LOG_THREAD_END) {
        reading->location->cpu =
            larger(reading->location->cpu, record->thread.cpu_ns - reading->cpu_origin);
        run_add_last_growths(reading, record->thread.number);
        end_thread(reading, record->time_ns);
    } else if (record->kind == LOG_ENTER || record->kind == LOG_LEAVE) {
        if (reading->in_call)
            close_call(reading, record->time_ns);
        if (record->kind == LOG_ENTER && reading->control.mode == MODE_TRACING) {
            reading->in_call = true;
            reading->call_path = control_in_region(reading, reading->sites.at[record->enter.site]);
            reading->enter = record->time_ns;
        }
    } else if (reading->in_call) {
        reading->call_has_failed |=
            record->kind == LOG_MARK && record->mark.kind == MARK_CALL_FAILED;
        PUSH(reading->held, *record);
    } else if (record->kind == LOG_SAMPLE) {
        add_sample(reading, record);
    } else if (record->kind == LOG_MARK) {
        add_mark(reading, record);
    }
}

static void take(struct reading *reading, const struct log_record *record)
{
    if (record->kind == LOG_PATH) {
        logical_take_path(reading, record);
    } else if (record->kind == LOG_SITE) {
        const char *name = reading->image->facts->calls[record->site.call].name;
        uint32_t caller = raw_path_of(reading, record->site.path);
        PUSH(reading->sites, raw_path(reading, caller, RAW_CALL,
                                      strings_intern(&reading->source->call_names, name)));
    } else if (record->kind == LOG_THREAD_BEGIN) {
        begin_thread(reading, record);
    } else if (reading->location) {
        take_timed(reading, record);
    }
}

struct stream_reading {
    struct reading *reading;
    struct log_stream *stream;
};

static void take_all(void *context)
{
    struct stream_reading *work = context;
    struct spins spins = {.reading = work->reading, .pass = take};
    for (struct log_record record; log_stream_next(work->stream, &record);)
        spins_take(&spins, &record);
    if (log_stream_lacks_memory(work->stream))
        fail(OUT_OF_MEMORY);
    spins_end(&spins);
    end_thread_unseen(work->reading);
}

/* Returns whether the stream was whole. */
static bool read_stream(struct reading *reading, uint32_t index)
{
    reading->sites.count = 0;
    logical_begin_stream(reading);
    struct error error;
    struct stream_reading work = {reading, log_stream_open(reading->image->log, index, &error)};
    if (!work.stream)
        fail("%s", error.text);
    bool done = heap_guard(heap_current(), take_all, &work, &error);
    bool whole = !log_stream_damaged(work.stream);
    log_stream_close(work.stream);
    if (!done)
        fail("%s: %s", reading->image->path, error.text);
    return whole;
}

static void read_image(struct reading *reading)
{
    const struct log_process *facts = reading->image->facts;
    bool damaged = facts->damaged;
    id_array *origins = openmp_list_origins(reading);
    for (uint32_t stream = 0; stream < facts->stream_count; stream++) {
        damaged |= !read_stream(reading, stream);
        openmp_resolve_origins(reading, &origins[stream]);
    }
    heap_free(origins);
    run_resolve_requests(reading);
    log_rest(reading->image->log);

    reading->process->fate = reading->image->fate;
    uint64_t *flaws = reading->process->flaws;
    flaws[FLAW_DROPPED_SAMPLES] += facts->dropped_samples;
    flaws[FLAW_DROPPED_CALLS] += facts->dropped_calls;
    flaws[FLAW_UNFINISHED] = facts->ending == LOG_UNFINISHED;
    flaws[FLAW_SIZE_LIMIT] |= facts->reached_limit;
    if (facts->write_errno)
        PUSH(reading->process->notes,
             heap_printf("%s could not be written to the end: %s.", reading->image->path,
                         strerror(facts->write_errno)));
    if (damaged)
        PUSH(reading->process->notes,
             heap_printf("%s is damaged or cut short, and was read as far as it makes sense.",
                         reading->image->path));
    else if (reading->image->checksum &&
             reading->image->checksum != log_checksum(reading->image->log))
        PUSH(reading->process->notes,
             heap_printf("%s was altered after it was recorded, so its figures may be wrong.",
                         reading->image->path));
}

static int by_creation(const void *a, const void *b)
{
    return COMPARE(((const struct key *)a)->a, ((const struct key *)b)->a);
}

static void order_threads(struct process *process, struct map *threads)
{
    size_t count = threads->keys.count;
    for (size_t i = 0; i < count; i++)
        threads->keys.at[i].b = i;
    SORT(threads->keys, by_creation);
    struct location *ordered = NEW(struct location, count);
    uint32_t *numbers = NEW(uint32_t, count);
    for (size_t i = 0; i < count; i++) {
        ordered[i] = process->threads.at[threads->keys.at[i].b];
        numbers[threads->keys.at[i].b] = i;
    }
    EACH (team, process->teams)
        team->master = numbers[team->master];
    heap_free(numbers);
    heap_free(process->threads.at);
    process->threads.at = ordered;
    process->threads.capacity = count;
}

void run_read_events(struct run *run, struct process *process)
{
    struct reading reading = {run, process, .source = &run->processes.at[process->id]};
    raw_path(&reading, NONE, NONE, LOG_PATH_ROOT);
    raw_path(&reading, NONE, NONE, LOG_PATH_PARTIAL);
    for (uint32_t i = 0; i < reading.source->image_count; i++) {
        reading.image = &reading.source->images[i];
        read_image(&reading);
    }
    finish_marks(&reading);
    order_threads(process, &reading.threads);
    map_release(&reading.threads);
    RELEASE(reading.paths);
    RELEASE(reading.sites);
    RELEASE(reading.steps);
    RELEASE(reading.pending_paths);
    RELEASE(reading.held);
}
