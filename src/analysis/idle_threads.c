/* While a master runs alone, its other threads idle. That is charged to what it does meanwhile, and
 * where it waits, passed on to the cause. */
#include "analysis/links.h"

static uint32_t count_idlers(const struct process *process)
{
    uint32_t threads = 0;
    EACH (location, process->threads)
        threads += location->kind != LOCATION_DEVICE && location->kind != LOCATION_METRIC;
    return threads ? threads - 1 : 0;
}

static void charge(struct analysis *analysis, struct timeline *master, struct interval interval,
                   uint32_t end, uint32_t idlers)
{
    struct tally *tally = tally_get(analysis, 0);
    interval_profile(analysis, master, interval, end, tally);
    for (size_t i = 0; i < tally->count; i++)
        spread_over_paths(analysis, &master->values, METRIC_DELAY_OMP_IDLE, tally->listed[i],
                          (double)idlers * (double)tally->by_activity[tally->listed[i]]);
}

static void charge_master(struct analysis *analysis, const struct process *process,
                          struct timeline *master)
{
    uint32_t idlers = master->idlers;
    bool ends_in_team = false;
    struct interval interval = {NONE, 0, 0};
    EACH (point, master->points) {
        if (point->scope != SCOPE_TEAM)
            continue;
        while (interval.end_wait < master->waits.count &&
               master->waits.at[interval.end_wait].event < point->event)
            interval.end_wait++;
        const struct thread_team *team = &process->teams.at[point->partner];
        if (team->master == master->thread && team->fork == point->event && !team->is_nested) {
            ends_in_team = team->is_unfinished;
            charge(analysis, master, interval, point->event, idlers);
            for (uint32_t i = interval.first_wait; i < interval.end_wait; i++)
                master->waits.at[i].keeps_threads_idle = true;
        }
        interval.start = point - master->points.at;
        interval.first_wait = interval.end_wait + 1;
    }
    interval.end_wait = master->waits.count;
    if (!ends_in_team)
        charge(analysis, master, interval, span_end(master), idlers);
}

void idle_threads_charge(void *context, struct process *process)
{
    struct analysis *analysis = context;
    struct timeline *timelines = analysis->timelines[process->id];
    /* A recorded program has helper threads that were never meant to compute. There, a master's
     * idlers are those of its largest team. */
    if (analysis->trace->is_sampled) {
        EACH (team, process->teams)
            if (!team->is_nested)
                timelines[team->master].idlers =
                    larger(timelines[team->master].idlers, team->size - 1);
    } else if (process->threads.count) {
        timelines->idlers = count_idlers(process);
    }
    EACH_TIMELINE (timeline, analysis, process)
        if (timeline->idlers)
            charge_master(analysis, process, timeline);
}
