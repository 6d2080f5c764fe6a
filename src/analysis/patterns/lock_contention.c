/* A thread waits for a lock until the thread before it lets go. */
#include "analysis/course.h"
#include "analysis/patterns/pattern.h"

struct release {
    ticks time;
    uint32_t thread;
};

typedef TABLE(struct release) release_table; /* by paradigm, lock, and order of acquisition */

static enum metric metric_of(enum role role)
{
    switch (role) {
    case ROLE_OMP_CRITICAL:
        return METRIC_OMP_CRITICAL;
    case ROLE_OMP_LOCK:
        return METRIC_OMP_LOCK;
    case ROLE_MUTEX_LOCK:
        return METRIC_MUTEX_LOCK;
    case ROLE_CONDITION_WAIT:
        return METRIC_CONDITION_WAIT;
    default:
        return METRIC_NONE;
    }
}

static void find_wait(const struct analysis *analysis, struct timeline *timeline, uint32_t event,
                      const release_table *releases)
{
    const struct location *location = timeline->location;
    const struct detail *acquire = event_detail(location, event, DETAIL_LOCK_ACQUIRE);
    if (!acquire || acquire->value < 2)
        return;
    uint32_t found = map_find(&releases->map, pair(acquire->flag, acquire->id), acquire->value - 1);
    struct call call = call_at(analysis->trace, location, event_call(location, event));
    if (found == NONE || metric_of(call.role) == METRIC_NONE)
        return;
    struct release release = releases->values.at[found];
    ticks end = smaller(release.time, call.leave);
    timeline_add(timeline, metric_of(call.role), call.path, (double)(end - call.enter));
    diary_note_wait(timeline, &call, metric_of(call.role), end - call.enter, release.thread);
    if (release.thread != timeline->thread)
        course_tie(timeline, &call,
                   (struct tie){TIE_WAIT, timeline->process, release.thread, .time = end});
}

static void find_waits(struct analysis *analysis, const struct process *process)
{
    release_table releases = {0};
    EACH (location, process->threads)
        for (uint32_t event = 0; location->details.count && event < location->events.count;
             event++) {
            const struct detail *release = event_detail(location, event, DETAIL_LOCK_RELEASE);
            if (release)
                *ENTRY(releases, pair(release->flag, release->id), release->value) =
                    (struct release){event_time(location, event), location - process->threads.at};
        }
    EACH_TIMELINE (timeline, analysis, process)
        for (uint32_t event = 0; releases.values.count && event < timeline->location->events.count;
             event++)
            find_wait(analysis, timeline, event, &releases);
    TABLE_RELEASE(releases);
}

const struct pattern lock_contention_pattern = {.process = find_waits};
