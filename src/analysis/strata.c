#include "analysis/strata.h"

#include "analysis/off_cpu.h"

#include <math.h>
#include <stdlib.h>

/* A burst with this many samples is a pool by itself. Strata are merged until they have as many. */
enum { ENOUGH_SAMPLES = 16 };

/* A sample gets its time when its signal has been delivered, which is slow in a virtual machine. */
static const double longest_sample_lag_ns = 25000;

/* The bursts of one class and one range of lengths; or one long burst. */
struct stratum {
    uint32_t before, after;
    uint32_t size_class; /* NONE for a long burst */
    uint32_t samples;
    double time, count; /* of its bursts, on the CPU */
    double doubt;       /* as in an exposure */
    double from, to;    /* the part of its pool's time that is in bursts of about its length */
    uint32_t burst;     /* what its bursts refer to if they never left the CPU, plus 1 */
    uint32_t pool;
};

struct sorting {
    const struct call_tree *tree;
    struct timeline *timeline;
    double grain;
    TABLE(struct stratum) strata;
    exposure_array exposures; /* of the pools that the strata are merged into */
    hit_array hits;
    /* Of the present burst. Until that ends, their phases are ticks from its start. */
    size_t first_hit;
};

/* Four to each doubling, so that a step that now and then does more is told from the usual one. */
static uint32_t size_class(ticks length)
{
    if (length < 8)
        return 0;
    int bits = 63 - __builtin_clzll(length);
    return 4 * bits + ((length >> (bits - 2)) & 3);
}

/* At a high rate, a tick in the kernel counts as many samples and tells no more than one. Returns
 * how many the average sample of the thread's own code is one of. */
static double grain_of(const struct call_tree *tree, const struct location *location)
{
    const struct sample *samples = location->samples.at;
    double squares = 0, count = 0;
    for (size_t i = 0, weight = 0; i < location->samples.count; i++) {
        if (tree->paths.at[samples[i].path].role != ROLE_NONE)
            continue;
        weight = i > 0 && samples[i].cpu == samples[i - 1].cpu ? weight + 1 : 1;
        squares += 2 * (double)weight - 1;
        count++;
    }
    return count ? squares / count : 1;
}

static void sort_burst(struct sorting *sorting, uint32_t event, struct stratum key, ticks length,
                       ticks off_cpu)
{
    struct timeline *timeline = sorting->timeline;
    key.samples = sorting->hits.count - sorting->first_hit;
    /* A tick that is counted as many samples does not make a burst long. */
    bool is_long = key.samples >= ENOUGH_SAMPLES * sorting->grain &&
                   2 * (double)length * (double)timeline->location->samples.count >=
                       (double)key.samples * (double)timeline->location->cpu;
    struct stratum *stratum = ENTRY(sorting->strata, pair(key.before, key.after),
                                    is_long ? pair(1, event) : key.size_class);
    uint32_t number = stratum - sorting->strata.values.at;
    stratum->before = key.before;
    stratum->after = key.after;
    stratum->size_class = is_long ? NONE : key.size_class;
    stratum->samples += key.samples;
    stratum->time += (double)(length - off_cpu);
    stratum->count++;
    stratum->doubt += key.doubt;
    /* Within one burst, samples are evenly spaced in CPU time whatever the wall clock did. */
    for (uint32_t i = 0; sorting->first_hit < sorting->hits.count; i++) {
        struct hit *hit = &sorting->hits.at[sorting->first_hit++];
        hit->pool = number;
        hit->is_in_long_burst = is_long;
        hit->phase = is_long ? (i + 0.5) / key.samples : hit->phase / (double)larger(1, length);
    }

    if (off_cpu) {
        PUSH(timeline->bursts, (struct burst){.pool = number, .off_cpu = off_cpu});
    } else if (!stratum->burst) {
        PUSH(timeline->bursts, (struct burst){.pool = number});
        stratum->burst = timeline->bursts.count;
    }
    event_set(timeline->location, event, EVENT_BURST,
              (off_cpu ? timeline->bursts.count : stratum->burst) - 1);
}

/* A profile's regions state their visits too, but the time in each is its own. */
static bool is_folded(const struct location *location, uint32_t enter, enum role role)
{
    return (role_is_mpi(role) || role == ROLE_IO || role == ROLE_SLEEP) &&
           event_detail(location, enter + 1, DETAIL_VISITS);
}

struct beat {
    ticks last, interval; /* of the last sample, and from the one before */
    ticks kept, period;   /* of the last one on the beat, and the last interval that was repeated */
};

/* The clock goes on at its pace after a sample that was held up or left out. */
static bool keeps_beat(struct beat *beat, ticks now)
{
    ticks interval = now - beat->last, usual = beat->interval;
    beat->last = now;
    beat->interval = interval;
    if ((double)interval <= longest_sample_lag_ns)
        return false;
    if ((double)llabs(interval - usual) <= longest_sample_lag_ns)
        beat->period = (interval + usual) / 2;
    else if (!beat->period || fabs(remainder((double)(now - beat->kept), (double)beat->period)) >
                                  longest_sample_lag_ns)
        return false;
    beat->kept = now;
    return true;
}

static void add_hit(struct sorting *sorting, struct hit hit)
{
    bool is_again = sorting->hits.count > sorting->first_hit &&
                    LAST(sorting->hits).phase == hit.phase && LAST(sorting->hits).path == hit.path;
    hit.square = is_again ? LAST(sorting->hits).square + 2 : 1;
    PUSH(sorting->hits, hit);
}

/* Quick calls that took turns are stored one path after another, each with a share of the time
 * between them, and all the samples come after the last. So the bursts that follow such calls are
 * of one class, named for the first. */
static void sort_bursts(struct sorting *sorting)
{
    const struct location *location = sorting->timeline->location;
    const struct path *paths = sorting->tree->paths.at;
    absence_array absences = off_cpu_find(sorting->tree, location, sorting->grain);
    uint32_t before = PATH_ROOT, first_folded = PATH_ROOT, bursts = 0;
    bool in_call = false;
    size_t absence = 0;
    ticks start = location->begin;
    struct beat beat = {.last = start};
    for (uint32_t event = 0; event < location->events.count; event++) {
        enum event_kind kind = event_kind(location, event);
        if (kind == EVENT_SAMPLE) {
            ticks now = event_time(location, event);
            bool is_off_beat = !keeps_beat(&beat, now);
            if (!in_call)
                add_hit(sorting,
                        (struct hit){NONE,
                                     location->samples.at[event_reference(location, event)].path,
                                     .phase = (double)(now - start), .is_off_beat = is_off_beat});
        } else if (kind == EVENT_LEAVE) {
            before = event_reference(location, event);
            start = event_time(location, event);
            in_call = false;
        } else if (kind == EVENT_BURST) {
            ticks now = event_time(location, event), off_cpu = 0, forced = 0;
            for (; absence < absences.count && absences.at[absence].burst == bursts; absence++) {
                off_cpu += absences.at[absence].length;
                forced += absences.at[absence].is_forced ? absences.at[absence].length : 0;
            }
            in_call = event + 1 < location->events.count &&
                      event_kind(location, event + 1) == EVENT_ENTER;
            /* What a burst is taken to have blocked for depends on where its sample fell, and its
             * stratum must not. */
            struct stratum key = {before, in_call ? event_path(location, event + 1) : PATH_ROOT,
                                  .size_class = size_class(now - start - forced),
                                  .doubt = longest_sample_lag_ns + (double)off_cpu};
            if (first_folded != PATH_ROOT)
                key.doubt += (double)(now - start);
            bool goes_on =
                first_folded != PATH_ROOT && paths[key.after].role == paths[first_folded].role;
            if (goes_on)
                key.before = key.after = first_folded;
            if (!in_call || !is_folded(location, event + 1, paths[key.after].role))
                first_folded = PATH_ROOT;
            else if (!goes_on)
                first_folded = key.after;
            sort_burst(sorting, event, key, now - start, off_cpu);
            before = PATH_ROOT;
            start = now;
            bursts++;
        }
    }
    sorting->hits.count = sorting->first_hit;
    RELEASE(absences);
}

static int by_class_longest_first(const void *left, const void *right)
{
    const struct stratum *a = *(struct stratum *const *)left, *b = *(struct stratum *const *)right;
    uint64_t class_a = pair(a->before, a->after), class_b = pair(b->before, b->after);
    if (class_a != class_b)
        return COMPARE(class_a, class_b);
    return a->size_class != b->size_class ? COMPARE(b->size_class, a->size_class) : COMPARE(a, b);
}

typedef ARRAY(struct stratum *) stratum_order;

static bool lies_apart(const struct stratum *longer, const struct stratum *shorter)
{
    return longer->time / longer->count - shorter->time / shorter->count >
           4 * longest_sample_lag_ns;
}

/* A sample makes its burst a little longer, which can carry it over the edge of a stratum. So
 * strata are kept apart only if their lengths really differ, and the shorter ones have kept their
 * samples. Where samples are of unlike weights, none may have been carried over. */
static bool differs(const struct stratum *longer, const struct stratum *shorter, double grain)
{
    return longer->time / longer->count >= 1.12 * shorter->time / shorter->count &&
           (grain < 1.5 || lies_apart(longer, shorter));
}

static bool has_its_samples(double samples, double time, double class_samples, double class_time)
{
    return samples * class_time >= 0.6 * class_samples * time;
}

/* Merges the strata of each class, from long to short, until each pool has enough samples. */
static void merge_strata(stratum_order order, double grain, pool_array *pools)
{
    double enough_samples = ENOUGH_SAMPLES * grain;
    for (size_t first = 0, end; first < order.count; first = end) {
        const struct stratum *head = order.at[first];
        uint32_t left = head->samples;
        for (end = first + 1;
             end < order.count && head->size_class != NONE &&
             order.at[end]->before == head->before && order.at[end]->after == head->after;
             end++)
            left += order.at[end]->samples;
        double time = 0, samples = left;
        for (size_t i = first; i < end; i++)
            time += order.at[i]->time;
        double time_left = time;
        for (size_t i = first; i < end; time_left -= order.at[i++]->time) {
            if (i == first || (LAST(*pools).samples >= enough_samples && left >= enough_samples &&
                               differs(order.at[i - 1], order.at[i], grain) &&
                               has_its_samples(left, time_left, samples, time)))
                PUSH(*pools, (struct pool){.before = head->before, .after = head->after});
            order.at[i]->pool = pools->count - 1;
            LAST(*pools).samples += order.at[i]->samples;
            left -= order.at[i]->samples;
        }
    }
}

/* A cycle of unlike steps can keep time with the clock too, so that some of them are never hit.
 * That shows as a gap once a pool's strata lie end to end. Those so close in length that a sample
 * may have moved a burst between them lie in one place. */
static void lay_out_strata(struct sorting *sorting, stratum_order order)
{
    for (size_t first = 0, end; first < order.count; first = end) {
        if (first == 0 || order.at[first]->pool != order.at[first - 1]->pool)
            PUSH(sorting->exposures,
                 (struct exposure){.pool = order.at[first]->pool, .grain = sorting->grain});
        struct exposure *exposure = &LAST(sorting->exposures);
        double from = exposure->time;
        for (end = first; end < order.count && order.at[end]->pool == exposure->pool &&
                          (end == first || !lies_apart(order.at[end - 1], order.at[end]));
             end++) {
            exposure->time += order.at[end]->time;
            exposure->doubt += order.at[end]->doubt;
        }
        for (size_t i = first; i < end; i++) {
            order.at[i]->from = from;
            order.at[i]->to = exposure->time;
        }
    }
    const struct location *location = sorting->timeline->location;
    EACH (exposure, sorting->exposures)
        exposure->samples =
            (double)location->samples.count * fmin(1, exposure->time / fmax(1, location->cpu));
}

static void place_in_pools(struct sorting *sorting, size_t first_pool)
{
    if (!sorting->strata.values.at)
        return;
    EACH (burst, sorting->timeline->bursts)
        burst->pool = sorting->strata.values.at[burst->pool].pool;
    EACH (hit, sorting->hits) {
        const struct stratum *stratum = &sorting->strata.values.at[hit->pool];
        hit->pool = stratum->pool;
        hit->place = (stratum->from + hit->phase * (stratum->to - stratum->from)) /
                     fmax(1, sorting->exposures.at[hit->pool - first_pool].time);
    }
}

struct pooling strata_pool(const struct call_tree *tree, struct timeline *timeline,
                           pool_array *pools)
{
    struct sorting sorting = {tree, timeline, .grain = grain_of(tree, timeline->location)};
    sort_bursts(&sorting);
    stratum_order order = {0};
    EACH (stratum, sorting.strata.values)
        PUSH(order, stratum);
    SORT(order, by_class_longest_first);
    size_t first_pool = pools->count;
    merge_strata(order, sorting.grain, pools);
    lay_out_strata(&sorting, order);
    RELEASE(order);
    place_in_pools(&sorting, first_pool);
    TABLE_RELEASE(sorting.strata);
    return (struct pooling){sorting.exposures, sorting.hits};
}
