/* While a master runs alone, its other threads idle. That is charged to what it does meanwhile, and
 * where it waits, passed on to the cause. */
#include "analysis/links.h"
#include "analysis/outsiders.h"
#include "analysis/stretches.h"
#include "analysis/sums.h"

static uint32_t count_idlers(const struct process *process)
{
    uint32_t threads = 0;
    EACH (location, process->threads)
        threads += location->kind != LOCATION_DEVICE && location->kind != LOCATION_METRIC;
    return threads ? threads - 1 : 0;
}

/* Takes off the time for which other threads stood in for the idlers. A master that waits for such
 * threads is not running serial code at all. */
static void excuse(struct analysis *analysis, const struct timeline *master,
                   const crowd_steps *crowd, struct stretch stretch, uint32_t end,
                   struct tally *serial)
{
    while (stretch_next(&analysis->trace->tree, master->location, &stretch) && stretch.last < end) {
        int places = stretch_awaits_threads(&stretch) ? 1 : (int)master->idlers;
        ticks taken = outsiders_time(crowd, (struct period){stretch.begin, stretch.end}, places);
        if (taken == 0)
            continue;
        double share = (double)taken / places / (double)(stretch.end - stretch.begin);
        struct tally *own = tally_get(analysis, 1);
        span_add(analysis, master, stretch.first, stretch.last, own);
        EACH (entry, *own)
            tally_lower(serial, entry->what, (ticks)(share * (double)entry->amount));
    }
}

static void charge(struct analysis *analysis, struct timeline *master, const crowd_steps *crowd,
                   struct interval interval, uint32_t end)
{
    struct tally *tally = tally_get(analysis, 0);
    interval_profile(analysis, master, interval, end, tally);
    uint32_t start = interval.start == NONE ? 0 : master->points.at[interval.start].event;
    if (crowd->count)
        excuse(analysis, master, crowd, (struct stretch){.last = start}, end + 1, tally);
    struct sums *costs = sums_get(analysis, 0);
    sums_add_tally(costs, analysis, METRIC_DELAY_OMP_IDLE, tally, master->idlers);
    EACH (cost, costs->amounts)
        timeline_add(master, cost->metric, cost->path, cost->value);
}

static void charge_master(struct analysis *analysis, const struct process *process,
                          const crowd_steps *crowd, struct timeline *master)
{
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
            charge(analysis, master, crowd, interval, point->event);
            for (uint32_t i = interval.first_wait; i < interval.end_wait; i++)
                master->waits.at[i].keeps_threads_idle = true;
        }
        interval.start = point - master->points.at;
        interval.first_wait = interval.end_wait + 1;
    }
    interval.end_wait = master->waits.count;
    if (!ends_in_team)
        charge(analysis, master, crowd, interval, span_end(master));
}

/* Without a trace, the recorder has looked at the other threads at each sample. */
static void charge_profile(struct timeline *timeline)
{
    const struct location *location = timeline->location;
    for (uint32_t event = 0; event < location->events.count; event++) {
        const struct detail *idled = event_detail(location, event, DETAIL_IDLED);
        if (idled && event_is_shown(location, event))
            timeline_add(timeline, idled->flag ? METRIC_DELAY_OMP_TEAM : METRIC_DELAY_OMP_IDLE,
                         event_reference(location, event + 1), (double)idled->value);
    }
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
    crowd_steps crowd = {0};
    if (process->teams.count)
        crowd = outsiders_find(analysis, process);
    EACH_TIMELINE (timeline, analysis, process) {
        if (timeline->idlers)
            charge_master(analysis, process, &crowd, timeline);
        if (process->flaws[FLAW_PROFILED])
            charge_profile(timeline);
    }
    RELEASE(crowd);
}
