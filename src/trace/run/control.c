#include "trace/run/openmp.h"

/* Beyond this, a log is damaged or the rest is not worth the memory. */
enum { MOST_KERNEL_TICKS = 1 << 16 };
static const ticks longest_period_ns = 1000000000;

static uint32_t named_call(struct reading *reading, uint32_t parent, const char *name)
{
    return raw_path(reading, parent, RAW_CALL, strings_intern(&reading->source->call_names, name));
}

static uint32_t region_path(struct reading *reading, uint32_t region)
{
    return region == NONE ? LOG_PATH_ROOT : raw_path(reading, LOG_PATH_ROOT, RAW_REGION, region);
}

uint32_t control_place(struct reading *reading, uint32_t region, uint32_t path)
{
    return region == NONE ? path : raw_path(reading, path, RAW_IN_REGION, region);
}

uint32_t control_caller(struct reading *reading)
{
    const struct key *raws = reading->source->raw_paths.keys.at;
    struct key call = raws[reading->call_path];
    if ((uint32_t)call.a != RAW_IN_REGION)
        return call.a >> 32;
    return control_place(reading, call.b, raws[call.a >> 32].a >> 32);
}

void control_enter(struct location *location, ticks time, uint64_t visits)
{
    location_add(location, time, EVENT_BURST, 0);
    location_enter(location, time);
    if (visits != 1)
        location_add_detail(location, time, (struct detail){DETAIL_VISITS, .value = visits});
}

void control_add_visits(struct reading *reading, ticks time, uint32_t region, uint64_t visits)
{
    control_enter(reading->location, time, visits);
    location_leave(reading->location, time, region_path(reading, region));
}

void control_add_edge(struct reading *reading, ticks time, uint32_t region)
{
    reading->call_path = named_call(reading, region_path(reading, region), "[edge]");
    control_enter(reading->location, time, 0);
    location_leave(reading->location, time, reading->call_path);
}

/* The samples that fell due in the kernel lie evenly between the last event and this sample: one at
 * a time, or at a high rate a tick's worth. */
static void add_kernel_ticks(struct reading *reading, ticks time, struct sample sample)
{
    struct control_reading *control = &reading->control;
    struct location *location = reading->location;
    uint32_t path = sample.path;
    if (!reading->in_call && control->kernel_place == KERNEL_TICKS_BETWEEN) {
        bool follows_sample = control->mode == MODE_PROFILING ||
                              event_kind(location, event_before_readings(location)) == EVENT_SAMPLE;
        uint32_t before = follows_sample ? control->last_sample_path : reading->call_path;
        path = raw_path(reading, before, RAW_KERNEL, path);
    }
    ticks parts = (ticks)control->kernel_ticks + 1, from = location->end;
    ticks instants = control->kernel_instants ? smaller(parts, control->kernel_instants) : parts;
    ticks step = larger(0, time - from) / instants;
    /* Where the two clocks drift apart, the readings must not suggest an absence. */
    ticks cpu_step = smaller(step, (sample.cpu - location->cpu) / instants);
    for (ticks left = parts - 1; left > 0; left--) {
        ticks back = left * instants / parts;
        if (control->mode == MODE_PROFILING)
            profile_add_sample(reading, path);
        else
            location_add_sample(location, time - back * step,
                                (struct sample){path, .cpu = sample.cpu - back * cpu_step});
    }
}

void control_add_sample(struct reading *reading, ticks time, struct sample sample)
{
    struct control_reading *control = &reading->control;
    if (control->mode == MODE_STOPPED)
        return;
    if (control->kernel_place == KERNEL_TICKS_WITH_IT && !reading->in_call)
        sample.path = raw_path(reading, sample.path, RAW_KERNEL, sample.path);
    if (control->kernel_ticks)
        add_kernel_ticks(reading, time, sample);
    control->last_sample_copies = control->mode == MODE_TRACING ? control->kernel_ticks : 0;
    control->kernel_ticks = control->kernel_place = 0;
    control->last_sample_path = sample.path;
    if (control->mode == MODE_PROFILING)
        profile_add_sample(reading, sample.path);
    else
        location_add_sample(reading->location, time, sample);
}

static void end_mode(struct reading *reading, ticks time)
{
    struct control_reading *control = &reading->control;
    if (control->mode == MODE_STOPPED) {
        reading->call_path = named_call(reading, LOG_PATH_ROOT, NAME_STOPPED);
        location_leave(reading->location, time, reading->call_path);
    } else if (control->mode == MODE_PROFILING) {
        profile_end_piece(reading, time);
    } else if (control->region != NONE) {
        control_add_edge(reading, time, control->region);
    }
    control->mode = MODE_TRACING;
}

static void take_mode(struct reading *reading, ticks time, const uint64_t *numbers)
{
    struct control_reading *control = &reading->control;
    struct location *location = reading->location;
    if (numbers[0] >= THREAD_MODES || numbers[2] > INT64_MAX / 2)
        return;
    /* The CPU time of a stop must not make up for an absence after it. */
    ticks cpu = larger(location->cpu, (ticks)numbers[2] - reading->cpu_origin);
    if (control->mode == MODE_STOPPED)
        reading->cpu_origin += cpu - location->cpu;
    else
        location->cpu = cpu;
    reading->last_reading = time;
    end_mode(reading, time);

    control->mode = numbers[0];
    if (control->mode != MODE_TRACING)
        openmp_leave_teams(reading, time);
    if (control->mode == MODE_STOPPED) {
        reading->process->flaws[FLAW_STOPPED] = true;
        control_enter(location, time, 0);
    } else if (control->mode == MODE_PROFILING) {
        reading->process->flaws[FLAW_PROFILED] = true;
        control_add_edge(reading, time, NONE);
        control->piece.begin_ticks = numbers[1];
        control->piece.begin_cpu = location->cpu;
    } else if (control->region != NONE) {
        control_add_edge(reading, time, control->region);
    }
}

/* NONE also for a scope that was never defined. */
static uint32_t region_of(const struct control_reading *control, uint64_t scope)
{
    return scope - 1 < control->scopes.count ? control->scopes.at[scope - 1] : NONE;
}

static uint32_t caller_at(const struct reading *reading, uint64_t site)
{
    if (site >= reading->sites.count)
        return LOG_PATH_PARTIAL;
    return reading->source->raw_paths.keys.at[reading->sites.at[site]].a >> 32;
}

static void define_scope(struct reading *reading, const uint64_t *numbers)
{
    struct control_reading *control = &reading->control;
    const struct log_process *facts = reading->image->facts;
    if (numbers[0] - 1 > control->scopes.count || numbers[3] >= facts->text_count)
        return;
    control->scopes.count = numbers[0] - 1;
    uint32_t around = region_of(control, numbers[1]), caller = caller_at(reading, numbers[2]);
    uint32_t depth = around == NONE ? 1 : reading->source->regions.at[around].depth + 1;
    if (depth > SCOPE_MOST_DEPTH)
        return;
    PUSH(control->scopes, reading->source->regions.count);
    PUSH(reading->source->regions,
         (struct raw_region){around, depth, caller, caller, facts->texts[numbers[3]]});
}

/* The outer call of each pair has the region's caller as its own, for the burst outside. */
static void take_scope(struct reading *reading, ticks time, uint32_t region, bool is_visit)
{
    uint32_t old = reading->control.region;
    reading->control.region = region;
    if (reading->control.mode != MODE_TRACING)
        return;
    if (!is_visit && old != NONE) {
        control_add_edge(reading, time, old);
        control_add_visits(reading, time, old, 0);
    }
    if (region == NONE || (old != NONE && reading->source->regions.at[old].around == region))
        return;
    control_add_visits(reading, time, region, is_visit);
    control_add_edge(reading, time, region);
}

static void take_total(struct reading *reading, const uint64_t *numbers)
{
    uint32_t site_plus_1 = (uint32_t)numbers[0];
    uint32_t region = region_of(&reading->control, numbers[0] >> TOTAL_SITE_BITS);
    if (reading->control.mode != MODE_PROFILING || site_plus_1 > reading->sites.count)
        return;
    profile_add_total(
        reading, region,
        site_plus_1 ? control_place(reading, region, reading->sites.at[site_plus_1 - 1]) : NONE,
        numbers);
}

static void take_outside_calls(struct reading *reading, const struct log_record *record)
{
    const uint64_t *numbers = record->mark.numbers;
    uint64_t kind = record->mark.kind;
    uint32_t region = region_of(&reading->control, numbers[0]);
    if (kind == MARK_MODE)
        take_mode(reading, (ticks)record->time_ns, numbers);
    else if (kind == MARK_SCOPE_DEFINE)
        define_scope(reading, numbers);
    else if (kind == MARK_SCOPE_ENDS_AT && region != NONE)
        reading->source->regions.at[region].end = caller_at(reading, numbers[1]);
    else if (kind == MARK_SCOPE)
        take_scope(reading, (ticks)record->time_ns, region, numbers[1]);
    else if (kind == MARK_MISSED_WINDOWS)
        reading->control.has_missed_windows = true;
    else if (kind == MARK_TOTAL)
        take_total(reading, numbers);
    else if (kind >= MARK_MISSED_SENDS && kind <= MARK_MISSED_FINISH &&
             reading->control.mode == MODE_STOPPED)
        run_add_missed(reading, record);
}

static void take(struct reading *reading, void *state, const struct log_record *record)
{
    (void)state;
    const uint64_t *numbers = record->mark.numbers;
    if (record->mark.kind == MARK_KERNEL_TICKS) {
        reading->control.kernel_ticks =
            numbers[0] < MOST_KERNEL_TICKS ? numbers[0] : MOST_KERNEL_TICKS;
        reading->control.kernel_place = numbers[1];
        reading->control.kernel_instants = numbers[2];
    } else if (record->mark.kind == MARK_RATE) {
        reading->control.period_ns =
            numbers[0] < (uint64_t)longest_period_ns ? (ticks)numbers[0] : longest_period_ns;
        reading->process->flaws[FLAW_RATE_REFUSED] |= numbers[1] != 0;
    } else if (!reading->in_call) {
        take_outside_calls(reading, record);
    }
}

const struct mark_reader control_marks = {.state_size = 1, .take = take};

void control_begin_thread(struct control_reading *control)
{
    control->region = NONE;
    control->kernel_ticks = control->kernel_place = 0;
    control->last_sample_path = LOG_PATH_PARTIAL;
}

void control_end_thread(struct reading *reading, ticks time)
{
    end_mode(reading, time);
}
