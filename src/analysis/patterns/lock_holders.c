/* The waits of pthreads in a recorded run, and their causes. The recorder makes a call of a lock
 * only if it is taken, so all of that call is waiting. The releases during the wait cut it into
 * stretches, and each is blamed on what the thread that ended it was doing. A barrier is released
 * once, by the last thread to arrive. OpenMP's locks have their holders blamed here too, but their
 * waits are measured in lock_contention.c. */
#include "analysis/course.h"
#include "analysis/patterns/pattern.h"

struct release {
    uint64_t lock; /* its paradigm and id */
    uint32_t thread, path;
    ticks time;
};

/* Where a wait begins, or the last release in it lies. */
struct edge {
    ticks time;
    int step;
};

/* The waits for one lock in one call path. */
struct queue {
    ARRAY(struct edge) edges;
    enum wait_kind kind;
};

/* What a holder did while others waited, weighted by their number. */
struct doings {
    enum wait_kind kind;
    sum_table calls;             /* ticks, by path */
    TABLE(struct share) samples; /* by path; a part is a weight */
    double computing, sample_weight;
};

struct search {
    struct analysis *analysis;
    struct timeline *timelines;
    ARRAY(struct release) releases;
    TABLE(ticks) acquisitions;   /* of OpenMP's locks, by id and order */
    TABLE(struct queue) queues;  /* by lock and waiting path */
    TABLE(struct doings) doings; /* by pair(holder, releasing path) and waiting path */
};

static const struct detail *lock_detail(const struct location *location, uint32_t event,
                                        enum detail_kind kind)
{
    const struct detail *detail = event_detail(location, event, kind);
    return detail && detail->flag == PARADIGM_PTHREAD ? detail : NULL;
}

static uint64_t lock_of(const struct detail *detail)
{
    return pair(detail->flag, detail->id);
}

static bool is_openmp(const struct detail *detail)
{
    return detail && detail->flag == PARADIGM_OPENMP;
}

static void collect_acquisitions(struct search *search, const struct location *location)
{
    for (uint32_t event = 0; event < location->events.count; event++) {
        const struct detail *acquire = event_detail(location, event, DETAIL_LOCK_ACQUIRE);
        if (is_openmp(acquire))
            *ENTRY(search->acquisitions, acquire->id, acquire->value) = event_time(location, event);
    }
}

/* These are no calls, so the thread's last OpenMP call stands in. OMPT tells of a release only
 * afterwards, when the next thread may have the lock already. */
static void collect_openmp_releases(struct search *search, const struct timeline *timeline)
{
    const struct location *location = timeline->location;
    const struct path *paths = search->analysis->trace->tree.paths.at;
    uint32_t path = PATH_ROOT;
    for (uint32_t event = 0; event < location->events.count; event++) {
        if (event_kind(location, event) == EVENT_LEAVE &&
            role_is_openmp(paths[event_reference(location, event)].role))
            path = event_reference(location, event);
        const struct detail *release = event_detail(location, event, DETAIL_LOCK_RELEASE);
        if (!is_openmp(release))
            continue;
        uint32_t next = map_find(&search->acquisitions.map, release->id, release->value + 1);
        if (next != NONE)
            PUSH(search->releases, (struct release){lock_of(release), timeline->thread, path,
                                                    smaller(event_time(location, event),
                                                            search->acquisitions.values.at[next])});
    }
}

static void collect_releases(struct search *search, const struct timeline *timeline)
{
    const struct location *location = timeline->location;
    for (uint32_t event = 0; event < location->events.count; event++) {
        const struct detail *detail = lock_detail(location, event, DETAIL_LOCK_RELEASE);
        if (!detail)
            continue;
        struct call call = call_at(search->analysis->trace, location, event_call(location, event));
        PUSH(search->releases,
             (struct release){lock_of(detail), timeline->thread, call.path, call.enter});
    }
}

static int by_lock_and_time(const void *left, const void *right)
{
    const struct release *a = left, *b = right;
    if (a->lock != b->lock)
        return COMPARE(a->lock, b->lock);
    return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a->thread, b->thread);
}

static size_t releases_before(const struct search *search, uint64_t lock, ticks time)
{
    struct release key = {.lock = lock, .time = time};
    size_t low = 0, high = search->releases.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (by_lock_and_time(&search->releases.at[middle], &key) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static ticks enqueue_until(struct search *search, struct call call, enum wait_kind kind,
                           uint64_t lock, ticks end)
{
    struct queue *queue = ENTRY(search->queues, lock, call.path);
    queue->kind = kind;
    PUSH(queue->edges, (struct edge){call.enter, 1});
    PUSH(queue->edges, (struct edge){end, -1});
    return end - call.enter;
}

/* The last release of a lock before a call ended, or NULL. */
static const struct release *last_release(const struct search *search, struct call call,
                                          uint64_t lock)
{
    size_t end = releases_before(search, lock, call.leave + 1);
    return end && search->releases.at[end - 1].lock == lock ? &search->releases.at[end - 1] : NULL;
}

/* Returns how much of the wait has a holder. The rest is the time that waking up takes. */
static ticks enqueue(struct search *search, struct call call, enum wait_kind kind, uint64_t lock)
{
    const struct release *last = last_release(search, call, lock);
    if (!last || last->time <= call.enter)
        return 0;
    return enqueue_until(search, call, kind, lock, last->time);
}

/* The lock is still held at the end of this wait, by the next thread to release it. */
static ticks enqueue_timed_out(struct search *search, struct call call, uint32_t thread,
                               uint64_t lock)
{
    size_t next = releases_before(search, lock, call.leave);
    if (next == search->releases.count || search->releases.at[next].lock != lock ||
        search->releases.at[next].thread == thread)
        return enqueue(search, call, WAIT_RUNTIME_LOCK, lock);
    struct timeline *timeline = &search->timelines[thread];
    course_tie(timeline, &call,
               (struct tie){TIE_WAIT, timeline->process, search->releases.at[next].thread,
                            .time = call.leave});
    return enqueue_until(search, call, WAIT_RUNTIME_LOCK, lock, call.leave);
}

static void enqueue_openmp(struct search *search, const struct location *location, struct call call)
{
    const struct detail *acquire =
        event_detail(location, event_leave(location, call.event) - 1, DETAIL_LOCK_ACQUIRE);
    if (is_openmp(acquire))
        enqueue(search, call, call.role == ROLE_OMP_LOCK ? WAIT_OMP_LOCK : WAIT_OMP_CRITICAL,
                lock_of(acquire));
}

static void find_wait(struct search *search, struct timeline *timeline, uint32_t enter)
{
    const struct location *location = timeline->location;
    struct call call = call_at(search->analysis->trace, location, enter);
    ticks length = call.leave - call.enter;
    if (call.role == ROLE_OMP_CRITICAL || call.role == ROLE_OMP_LOCK)
        enqueue_openmp(search, location, call);
    if (call.role == ROLE_CONDITION_WAIT)
        timeline_add(timeline, METRIC_CONDITION_WAIT, call.path, (double)length);
    if (call.role < ROLE_MUTEX_LOCK || call.role > ROLE_THREAD_BARRIER)
        return;
    enum wait_kind kind = call.role == ROLE_MUTEX_LOCK     ? WAIT_MUTEX
                          : call.role == ROLE_RWLOCK       ? WAIT_RWLOCK
                          : call.role == ROLE_RUNTIME_LOCK ? WAIT_RUNTIME_LOCK
                                                           : WAIT_THREAD_BARRIER;
    uint32_t last = event_leave(location, enter) - 1;
    const struct detail *acquire = NULL, *timeout = NULL;
    for (uint32_t event = last; event > enter && !acquire && !timeout; event--) {
        if (kind != WAIT_RUNTIME_LOCK && lock_detail(location, event, DETAIL_LOCK_RELEASE))
            return;
        acquire = lock_detail(location, event, DETAIL_LOCK_ACQUIRE);
        timeout = lock_detail(location, event, DETAIL_LOCK_TIMEOUT);
    }
    timeline_add(timeline, wait_kinds[kind].wait, call.path, (double)length);
    ticks explained = acquire ? enqueue(search, call, kind, lock_of(acquire))
                      : timeout
                          ? enqueue_timed_out(search, call, timeline->thread, lock_of(timeout))
                          : 0;
    timeline_add(timeline, METRIC_DELAY_UNEXPLAINED, call.path, (double)(length - explained));
    const struct release *release = acquire ? last_release(search, call, lock_of(acquire)) : NULL;
    size_t next = timeout ? releases_before(search, lock_of(timeout), call.leave) : 0;
    const struct release *holder = timeout && explained == length && next < search->releases.count
                                       ? &search->releases.at[next]
                                       : release;
    diary_note_wait(timeline, &call, wait_kinds[kind].wait, length,
                    holder && explained ? holder->thread : NONE);
    if (release && (explained || kind == WAIT_THREAD_BARRIER))
        course_tie(timeline, &call,
                   (struct tie){kind == WAIT_THREAD_BARRIER ? TIE_BARRIER : TIE_WAIT,
                                timeline->process, release->thread, .time = release->time});
}

/* The path of the call that holds the time just before an event, or NONE. Calls never nest. */
static uint32_t call_before(const struct location *location, uint32_t event)
{
    for (; event < location->events.count; event++) {
        enum event_kind kind = event_kind(location, event);
        if (kind == EVENT_LEAVE)
            return event_reference(location, event);
        if (kind == EVENT_BURST || kind == EVENT_ENTER)
            break;
    }
    return NONE;
}

static void add_stretch(struct doings *doings, const struct location *location,
                        struct period period, int waiters)
{
    uint32_t event = event_first_after(location, period.begin), call = call_before(location, event);
    for (ticks from = period.begin; from < period.end && event < location->events.count; event++) {
        ticks time = event_time(location, event), to = smaller(time, period.end);
        *(call == NONE ? &doings->computing : ENTRY(doings->calls, call, 0)) +=
            (double)waiters * (double)(to - from);
        from = to;
        enum event_kind kind = event_kind(location, event);
        if (kind == EVENT_ENTER || kind == EVENT_LEAVE) {
            call = kind == EVENT_ENTER ? event_path(location, event) : NONE;
        } else if (kind == EVENT_SAMPLE && call == NONE && time <= period.end) {
            uint32_t path = location->samples.at[event_reference(location, event)].path;
            struct share *share = ENTRY(doings->samples, path, 0);
            *share = (struct share){path, share->count + 1, share->part + waiters};
            doings->sample_weight += waiters;
        }
    }
}

static int by_time(const void *a, const void *b)
{
    return COMPARE(((const struct edge *)a)->time, ((const struct edge *)b)->time);
}

/* Each wait ends at a release or before one, so one always follows a time at which a thread waits.
 */
static void follow_queue(struct search *search, struct queue *queue)
{
    struct key key = KEY_OF(search->queues, queue);
    int waiters = 0;
    ticks from = 0;
    SORT(queue->edges, by_time);
    EACH (edge, queue->edges) {
        while (waiters > 0 && from < edge->time) {
            struct release next = search->releases.at[releases_before(search, key.a, from + 1)];
            struct doings *doings = ENTRY(search->doings, pair(next.thread, next.path), key.b);
            struct period stretch = {from, smaller(next.time, edge->time)};
            doings->kind = queue->kind;
            add_stretch(doings, search->timelines[next.thread].location, stretch, waiters);
            from = stretch.end;
        }
        from = edge->time;
        waiters += edge->step;
    }
    RELEASE(queue->edges);
}

static void charge(struct timeline *holder, struct blame blame, uint32_t path, uint32_t samples,
                   double amount)
{
    if (amount <= 0)
        return;
    blame.path = path;
    blame.samples = samples;
    blame.seconds = amount;
    PUSH(holder->blames, blame);
    timeline_add(holder, wait_kinds[blame.kind].short_term, path, amount);
}

/* Pools would not do here: a burst holds the work outside the lock too, since taking a free lock
 * leaves no record. So only the samples that fell within the stretches count. */
static void blame_holder(struct search *search, struct doings *doings)
{
    struct key key = KEY_OF(search->doings, doings);
    struct timeline *holder = &search->timelines[key.a >> 32];
    struct blame blame = {.process = holder->process,
                          .thread = holder->thread,
                          .waiting_path = key.b,
                          .kind = doings->kind,
                          .victim = holder->process,
                          .victim_count = 1,
                          .direct_share = 1};
    EACH (time, doings->calls.values)
        charge(holder, blame, KEY_OF(doings->calls, time).a, 0, *time);
    EACH (share, doings->samples.values)
        charge(holder, blame, share->path, share->count,
               doings->computing * share->part / doings->sample_weight);
    if (doings->sample_weight == 0)
        charge(holder, blame, search->analysis->trace->tree.paths.at[(uint32_t)key.a].parent, 0,
               doings->computing);
    TABLE_RELEASE(doings->calls);
    TABLE_RELEASE(doings->samples);
}

static void find_waits(struct analysis *analysis, const struct process *process)
{
    if (!analysis->trace->is_sampled)
        return;
    struct search search = {analysis, .timelines = analysis->timelines[process->id]};
    EACH_TIMELINE (timeline, analysis, process)
        if (timeline->location->details.count) {
            collect_releases(&search, timeline);
            collect_acquisitions(&search, timeline->location);
        }
    EACH_TIMELINE (timeline, analysis, process)
        if (search.acquisitions.values.count)
            collect_openmp_releases(&search, timeline);
    TABLE_RELEASE(search.acquisitions);
    SORT(search.releases, by_lock_and_time);
    EACH_TIMELINE (timeline, analysis, process)
        for (uint32_t event = 0; event < timeline->location->events.count; event++)
            if (event_kind(timeline->location, event) == EVENT_ENTER)
                find_wait(&search, timeline, event);
    EACH (queue, search.queues.values)
        follow_queue(&search, queue);
    EACH (doings, search.doings.values)
        blame_holder(&search, doings);
    RELEASE(search.releases);
    TABLE_RELEASE(search.queues);
    TABLE_RELEASE(search.doings);
}

const struct pattern lock_holders_pattern = {.process = find_waits};
