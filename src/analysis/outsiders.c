#include "analysis/outsiders.h"

#include "analysis/stretches.h"

/* A burst that has less of the CPU is blocked in something that is not recorded. One that has this
 * much may just be sharing its core. */
static const double least_share_of_cpu = 0.05;

static void add_bursts(const struct call_tree *tree, const struct timeline *timeline,
                       crowd_steps *crowd)
{
    for (struct stretch stretch = {0}; stretch_next(tree, timeline->location, &stretch);) {
        if (stretch.is_call)
            continue;
        ticks length = stretch.end - stretch.begin;
        ticks off = timeline->bursts.at[event_reference(timeline->location, stretch.last)].off_cpu;
        if ((double)(length - off) <= least_share_of_cpu * (double)length)
            continue;
        PUSH(*crowd, (struct crowd_step){stretch.begin, 1});
        PUSH(*crowd, (struct crowd_step){stretch.end, -1});
    }
}

static int by_time(const void *a, const void *b)
{
    return COMPARE(((const struct crowd_step *)a)->time, ((const struct crowd_step *)b)->time);
}

crowd_steps outsiders_find(const struct analysis *analysis, const struct process *process)
{
    crowd_steps crowd = {0};
    EACH_TIMELINE (timeline, analysis, process)
        if (timeline->location->is_sampled && !timeline->is_participant &&
            timeline->location->kind != LOCATION_WORKER)
            add_bursts(&analysis->trace->tree, timeline, &crowd);
    SORT(crowd, by_time);
    for (size_t i = 1; i < crowd.count; i++)
        crowd.at[i].threads += crowd.at[i - 1].threads;
    return crowd;
}

ticks outsiders_time(const crowd_steps *crowd, struct period period, int most)
{
    size_t step = 0; /* the last that begins before the period, or else the first */
    for (size_t end = crowd->count; step + 1 < end;) {
        size_t middle = (step + end) / 2;
        *(crowd->at[middle].time <= period.begin ? &step : &end) = middle;
    }
    ticks time = 0;
    for (; step + 1 < crowd->count && crowd->at[step].time < period.end; step++)
        time += smaller(most, crowd->at[step].threads) *
                larger(0, smaller(period.end, crowd->at[step + 1].time) -
                              larger(period.begin, crowd->at[step].time));
    return time;
}
