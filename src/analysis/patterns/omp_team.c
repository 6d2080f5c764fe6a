/* What it costs to start and end a team, and the threads that wait for each other at its barriers.
 */
#include "analysis/lulls.h"
#include "analysis/patterns/pattern.h"

/* A runtime needs less than this to hand out a task that is ready, or a turn that has come. */
static const ticks shortest_lull_ns = 2000;

/* A thread's part in a team. */
struct membership {
    uint32_t team;
    uint32_t fork;   /* the thread's bound at the time of the fork */
    uint32_t region; /* the enter of the parallel region, or NONE before it */
    uint32_t barriers, last_barrier;
    bool has_run_tasks; /* in the barrier that it is at */
};

struct barrier {
    struct place latest;
    ticks latest_enter;
    bool is_known;
    bool is_late_for_tasks;
};

struct teams {
    struct replay replay;
    const struct process *process;
    TABLE(struct barrier) barriers; /* by team and ordinal */
    bool is_second_pass;
    lull_array *lulls; /* by thread */
};

/* The run time of the tasks that a thread took up inside a call. */
static ticks time_in_tasks(const struct location *location, uint32_t enter)
{
    ticks time = 0;
    for (uint32_t event = enter + 1, leave = event_leave(location, enter); event < leave; event++)
        if (event_kind(location, event) == EVENT_ENTER && event_stub(location, event)) {
            time -= event_time(location, event);
            event = event_leave(location, event);
            time += event_time(location, event);
        }
    return time;
}

static bool call_holds(const struct location *location, uint32_t enter, enum detail_kind kind)
{
    for (uint32_t event = event_leave(location, enter); event > enter; event--)
        if (event_detail(location, event, kind))
            return true;
    return false;
}

static void add_lull(struct teams *teams, enum wait_kind kind, ticks length)
{
    const struct replay *replay = &teams->replay;
    PUSH(teams->lulls[replay->timeline->thread], (struct lull){replay->call.event, kind, length});
}

/* For a call that is either all waiting or all overhead. */
static void meet_wait(struct teams *teams, enum wait_kind kind, enum metric metric)
{
    struct replay *replay = &teams->replay;
    ticks length = replay->call.leave - replay->call.enter;
    if (!teams->is_second_pass || length < shortest_lull_ns)
        return;
    replay_add(replay, metric, length);
    add_lull(teams, kind, length);
}

static void meet_barrier(struct teams *teams, struct membership *member)
{
    struct replay *replay = &teams->replay;
    const struct timeline *timeline = replay->timeline;
    const struct call *call = &replay->call;
    uint32_t leave = event_leave(timeline->location, call->event);
    enum metric metric = call->role == ROLE_OMP_BARRIER ? METRIC_OMP_EBARRIER : METRIC_OMP_IBARRIER;
    bool is_sampled = timeline->location->is_sampled;
    /* In a recorded run a thread leaves a barrier for each task, and has arrived only after the
     * last. Until then it waits for there to be a task. */
    if (is_sampled && call_holds(timeline->location, call->event, DETAIL_TASK_SWITCH)) {
        meet_wait(teams, WAIT_OMP_BARRIER, metric);
        member->has_run_tasks = true;
        return;
    }
    bool has_run_tasks = member->has_run_tasks;
    member->has_run_tasks = false;
    /* The threads of a cancelled region pass different numbers of barriers before the last. */
    bool is_last = is_sampled && call_holds(timeline->location, call->event, DETAIL_TEAM_END);
    struct barrier *barrier =
        ENTRY(teams->barriers, member->team, is_last ? NONE : member->barriers);
    member->barriers++;
    member->last_barrier = call->event;
    if (!teams->is_second_pass) {
        if (!barrier->is_known || call->enter > barrier->latest_enter)
            *barrier = (struct barrier){
                {timeline->process, timeline->thread, leave}, call->enter, true, has_run_tasks};
        return;
    }
    /* A thread that runs tasks meanwhile is not waiting, but the latest is no less late for that.
     */
    ticks length = smaller(barrier->latest_enter, call->leave) - call->enter;
    replay_add(replay, metric, length - time_in_tasks(timeline->location, call->event));
    replay_point(replay, leave, SCOPE_TEAM, member->team, 0);
    /* Whoever took the last task need not have done more than the others. */
    bool is_lull = barrier->is_late_for_tasks && length > 0;
    replay_wait(replay, leave, WAIT_OMP_BARRIER, length, barrier->latest)->is_silent = is_lull;
    if (is_lull)
        add_lull(teams, WAIT_OMP_BARRIER, length);
}

/* The bound that the reader put at the join, or else the region's leave. */
static uint32_t join_of(const struct location *location, const struct call *region)
{
    uint32_t leave = event_leave(location, region->event), event = leave + 1;
    while (event < location->events.count && event_kind(location, event) == EVENT_DETAIL)
        event++;
    bool is_join = event < location->events.count && event_kind(location, event) == EVENT_BOUND &&
                   event_reference(location, event) == region->path;
    return is_join ? event : leave;
}

static void enter_region(struct teams *teams, const struct membership *member)
{
    struct replay *replay = &teams->replay;
    const struct location *location = replay->timeline->location;
    struct call region = replay->call;
    ticks start =
        (location->is_sampled ? region.leave : region.enter) - event_time(location, member->fork);
    ticks end = event_time(location, join_of(location, &region)) - region.leave;
    replay_add(replay, METRIC_OMP_FORK, start);
    replay_add(replay, METRIC_OMP_MANAGEMENT, start + end);

    /* The interval after a fork starts with the region, but the critical path crosses at the fork.
     */
    const struct thread_team *team = &teams->process->teams.at[member->team];
    replay_point(replay, member->fork, SCOPE_TEAM, member->team, region.leave - region.enter);
    replay->call = (struct call){.event = member->fork};
    replay_wait(replay, member->fork, WAIT_FORK, 0,
                (struct place){teams->process->id, team->master, team->fork});
    replay->timeline->is_participant = true;
}

/* A recorded region's body is no call, so the call that starts the team stands for the region. */
static void meet_region(struct teams *teams, struct membership *member, uint32_t enter)
{
    struct replay *replay = &teams->replay;
    member->region = enter;
    replay->call = call_at(replay->analysis->trace, replay->timeline->location, enter);
    if (teams->is_second_pass)
        enter_region(teams, member);
}

/* A worker is at work from the fork until it has reached the region's last barrier, and has run out
 * of tasks there. */
static void leave_region(struct timeline *timeline, const struct membership *member)
{
    const struct location *location = timeline->location;
    uint32_t end = member->barriers ? event_leave(location, member->last_barrier) - 1
                                    : event_leave(location, member->region);
    PUSH(timeline->shifts, (struct shift){member->fork, end});
}

static uint32_t fork_before(const struct teams *teams, uint32_t team, uint32_t begin)
{
    const struct thread_team *known = &teams->process->teams.at[team];
    return known->master == teams->replay.timeline->thread ? known->fork : begin - 1;
}

static void pass_thread(struct teams *teams)
{
    struct timeline *timeline = teams->replay.timeline;
    const struct location *location = timeline->location;
    ARRAY(struct membership) open = {0};
    for (uint32_t event = 0; event < location->events.count; event++) {
        const struct detail *begin = event_detail(location, event, DETAIL_TEAM_BEGIN);
        struct membership *member = open.count && LAST(open).team != NONE ? &LAST(open) : NULL;
        if (begin) {
            uint32_t fork = begin->id == NONE ? NONE : fork_before(teams, begin->id, event);
            PUSH(open, (struct membership){begin->id, fork, .region = NONE});
            if (location->is_sampled && begin->id != NONE)
                meet_region(teams, &LAST(open), event_call(location, event));
        } else if (open.count && event_detail(location, event, DETAIL_TEAM_END)) {
            if (teams->is_second_pass && open.count == 1 && member && member->region != NONE)
                leave_region(timeline, member);
            open.count--;
        } else if (member && event_kind(location, event) == EVENT_ENTER) {
            struct call call = teams->replay.call =
                call_at(teams->replay.analysis->trace, location, event);
            if (member->region == NONE)
                meet_region(teams, member, event);
            else if (call.role == ROLE_OMP_BARRIER || call.role == ROLE_OMP_IMPLICIT_BARRIER)
                meet_barrier(teams, member);
            else if (call.role == ROLE_OMP_WAIT && location->is_sampled)
                meet_wait(teams, WAIT_OMP_TEAM, METRIC_OMP_TEAM);
        }
    }
    RELEASE(open);
}

static void find_waits(struct analysis *analysis, const struct process *process)
{
    if (!process->teams.count)
        return;
    struct teams teams = {{.analysis = analysis},
                          .process = process,
                          .lulls = NEW(lull_array, process->threads.count)};
    for (int pass = 0; pass < 2; pass++) {
        teams.is_second_pass = pass;
        EACH_TIMELINE (timeline, analysis, process) {
            teams.replay.timeline = timeline;
            pass_thread(&teams);
        }
    }
    TABLE_RELEASE(teams.barriers);
    if (analysis->trace->is_sampled)
        lulls_blame(analysis, process, teams.lulls);
    for (size_t thread = 0; thread < process->threads.count; thread++)
        RELEASE(teams.lulls[thread]);
    heap_free(teams.lulls);
}

const struct pattern omp_team_pattern = {.process = find_waits};
