/* Turns OpenMP's marks into events. A member of a team has a call for the fork, which holds the
 * team's begin, and one for the last barrier, which holds its end. Between teams a worker is in a
 * call that stands for its idleness. */
#include "trace/run/openmp.h"

#include "format/openmp_marks.h"
#include "trace/run/logical.h"

struct marking {
    struct reading *reading;
    struct openmp_reading *openmp;
    struct location *location;
    uint32_t thread;
    struct openmp_thread *state;
    ticks time;
};

static void add_detail(const struct marking *at, struct detail detail)
{
    location_add_detail(at->location, at->time, detail);
}

static uint32_t fork_numbered(const struct marking *at, uint64_t number)
{
    const struct reading *reading = at->reading;
    struct fork *fork =
        SERIAL_ENTRY(at->openmp->forks, reading->image - reading->source->images, number);
    return fork - at->openmp->forks.values.at;
}

static uint32_t outermost_call(struct reading *reading, const char *name)
{
    return raw_path(reading, LOG_PATH_ROOT, RAW_CALL,
                    strings_intern(&reading->source->call_names, name));
}

static void add_fork(const struct marking *at, uint64_t number, uint64_t requested_threads)
{
    struct reading *reading = at->reading;
    struct process *process = reading->process;
    uint32_t id = fork_numbered(at, number), team = process->teams.count;
    struct fork *fork = &at->openmp->forks.values.at[id];
    if (!reading->in_call || fork->team)
        return;
    uint32_t caller = control_caller(reading);
    *fork = (struct fork){team + 1, caller, at->state->part - 1, at->time, INT64_MAX};
    PUSH(process->teams, (struct thread_team){at->thread, at->location->events.count,
                                              at->state->part || at->state->forks.count, .size = 1,
                                              .is_unfinished = true});
    PUSH(at->state->forks, id);
    location_add(at->location, at->time, EVENT_BOUND, reading->call_path);
    add_detail(at, (struct detail){DETAIL_FORK, .value = requested_threads});
    add_detail(at, (struct detail){DETAIL_TEAM_BEGIN, .id = team});
}

static void add_join(const struct marking *at)
{
    struct reading *reading = at->reading;
    if (!reading->in_call || !at->state->forks.count)
        return;
    struct fork *fork = &at->openmp->forks.values.at[at->state->forks.at[--at->state->forks.count]];
    fork->join = reading->leave;
    reading->process->teams.at[fork->team - 1].is_unfinished = false;
    add_detail(at, (struct detail){.kind = DETAIL_TEAM_END});
    add_detail(at, (struct detail){.kind = DETAIL_JOIN});
}

/* The call has no length yet, and the team no id. */
static void add_worker(const struct marking *at, uint64_t number)
{
    struct location *location = at->location;
    if (at->reading->in_call)
        return;
    uint32_t path = outermost_call(at->reading, NAME_OMP_FORK);
    location_add(location, at->time, EVENT_BURST, 0);
    PUSH(at->openmp->parts,
         (struct part){at->thread, fork_numbered(at, number), location->events.count, NONE});
    at->state->part = at->openmp->parts.count;
    at->state->forks.count = 0;
    location_enter(location, at->time);
    location_add(location, at->time, EVENT_BOUND, path);
    add_detail(at, (struct detail){DETAIL_TEAM_BEGIN, .id = NONE});
    location_leave(location, at->time, path);
}

static bool call_holds(const struct reading *reading, enum openmp_mark kind)
{
    EACH (record, reading->held)
        if (record->kind == LOG_MARK && record->mark.kind == kind)
            return true;
    return false;
}

/* The barrier has no length yet: all the rest of the call is taken for idleness. So is all
 * of it if the team was not recorded. */
static void end_worker(const struct marking *at)
{
    struct reading *reading = at->reading;
    struct location *location = at->location;
    if (!reading->in_call || at->state->forks.count || call_holds(reading, MARK_OMP_TASK_BEGIN))
        return;
    uint32_t barrier = reading->call_path;
    reading->call_path = outermost_call(reading, NAME_IDLE);
    if (!at->state->part)
        return;
    add_detail(at, (struct detail){.kind = DETAIL_TEAM_END});
    at->openmp->parts.at[at->state->part - 1].last = location->events.count;
    at->state->part = 0;
    location_leave(location, at->time, barrier);
    location_add(location, at->time, EVENT_BURST, 0);
    location_enter(location, at->time);
    location_add_detail(location, at->time, (struct detail){.kind = DETAIL_VISITS});
}

static void add_lock_use(const struct marking *at, enum detail_kind kind, uint32_t lock)
{
    ticks time = at->reading->in_call ? at->reading->leave : at->time;
    PUSH(at->openmp->lock_uses, (struct lock_use){time, at->thread, at->location->details.count});
    location_add_detail(at->location, time, (struct detail){kind, PARADIGM_OPENMP, .id = lock});
}

static void add_idling(const struct marking *at, const uint64_t *numbers)
{
    struct reading *reading = at->reading;
    const id_array *paths = numbers[1] ? &reading->sites : &reading->paths;
    if (reading->control.mode != MODE_PROFILING || numbers[0] >= paths->count)
        return;
    uint32_t path = numbers[1] ? paths->at[numbers[0]] : raw_path_of(reading, numbers[0]);
    ticks time = at->location->end, length = profile_length_of(reading, numbers[2]);
    location_add_detail(at->location, time,
                        (struct detail){DETAIL_IDLED, numbers[3] != 0, .value = larger(0, length)});
    location_add(at->location, time, EVENT_BOUND, control_in_region(reading, path));
}

static void take(struct reading *reading, void *state, const struct log_record *record)
{
    struct openmp_reading *openmp = state;
    struct location *location = reading->location;
    uint32_t thread = location - reading->process->threads.at;
    struct marking at = {reading, openmp, location, thread, .time = record->time_ns};
    at.state = ENTRY(openmp->threads, reading->image - reading->source->images, thread);
    uint64_t number = record->mark.numbers[0];
    switch (record->mark.kind) {
    case MARK_OMP_FORK:
        add_fork(&at, number, record->mark.numbers[1]);
        break;
    case MARK_OMP_JOIN:
        add_join(&at);
        break;
    case MARK_OMP_WORKER:
        add_worker(&at, number);
        break;
    case MARK_OMP_LAST_BARRIER:
        end_worker(&at);
        break;
    case MARK_OMP_RESUMED:
        if (reading->in_call && event_kind(location, location->events.count - 1) == EVENT_ENTER)
            add_detail(&at, (struct detail){.kind = DETAIL_VISITS});
        break;
    case MARK_OMP_TASK_CREATE:
        add_detail(&at, (struct detail){DETAIL_TASK_CREATE, .value = number});
        break;
    case MARK_OMP_TASK_BEGIN:
        at.time = reading->in_call ? reading->leave : at.time;
        add_detail(&at, (struct detail){DETAIL_TASK_SWITCH, .value = number});
        break;
    case MARK_OMP_TASK_END:
        add_detail(&at, (struct detail){DETAIL_TASK_COMPLETE, .value = number});
        break;
    case MARK_OMP_ACQUIRE:
        add_lock_use(&at, DETAIL_LOCK_ACQUIRE, number);
        break;
    case MARK_OMP_RELEASE:
        add_lock_use(&at, DETAIL_LOCK_RELEASE, number);
        break;
    case MARK_OMP_IDLED:
        add_idling(&at, record->mark.numbers);
        break;
    default:
        break;
    }
}

void openmp_leave_teams(struct reading *reading, ticks time)
{
    struct openmp_reading *openmp = reading->states[MARKS_OF_OPENMP / MARKS_A_FAMILY];
    if (!openmp)
        return;
    struct openmp_thread *state = ENTRY(openmp->threads, reading->image - reading->source->images,
                                        reading->location - reading->process->threads.at);
    for (size_t teams = state->forks.count + (state->part > 0); teams > 0; teams--)
        location_add_detail(reading->location, time, (struct detail){.kind = DETAIL_TEAM_END});
    state->forks.count = state->part = 0;
}

static int by_time(const void *left, const void *right)
{
    const struct lock_use *a = left, *b = right;
    if (a->time != b->time)
        return COMPARE(a->time, b->time);
    return COMPARE(pair(a->thread, a->detail), pair(b->thread, b->detail));
}

/* A release may be noted after the next acquisition, so it goes with its own thread's last. */
static void number_acquisitions(struct process *process, struct openmp_reading *openmp)
{
    TABLE(uint64_t) counts = {0}; /* by lock, and thread or NONE */
    SORT(openmp->lock_uses, by_time);
    EACH (use, openmp->lock_uses) {
        struct detail *detail = &process->threads.at[use->thread].details.at[use->detail];
        if (detail->kind == DETAIL_LOCK_ACQUIRE) {
            detail->value = ++*ENTRY(counts, detail->id, NONE);
            *ENTRY(counts, detail->id, use->thread) = detail->value;
        } else {
            detail->value = *ENTRY(counts, detail->id, use->thread);
        }
    }
    TABLE_RELEASE(counts);
}

static void finish(struct reading *reading, void *state)
{
    struct openmp_reading *openmp = state;
    number_acquisitions(reading->process, openmp);
    openmp_place_workers(reading, openmp);
    EACH (thread, openmp->threads.values)
        RELEASE(thread->forks);
    TABLE_RELEASE(openmp->threads);
    SERIAL_TABLE_RELEASE(openmp->forks);
    RELEASE(openmp->parts);
    RELEASE(openmp->lock_uses);
}

const struct mark_reader openmp_marks = {sizeof(struct openmp_reading), take, finish};
