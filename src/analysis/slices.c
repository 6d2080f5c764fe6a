/* Cuts a location's life into slices, each with one call path, for the chronicle. */
#include "analysis/chronicle.h"
#include "analysis/spans.h"

/* From one sample to the next, or to an end of the burst. */
struct gap {
    ticks length;
    ticks off_cpu; /* as far as the two samples tell */
    uint32_t path;
};

struct slicer {
    packet *out;
    ticks resolution;
    ticks length; /* these two are of the slice that may yet grow */
    uint64_t word;
    struct tally *group, *credit;
    ticks group_length;
    ARRAY(struct gap) gaps;
};

static void put(struct slicer *slicer, uint64_t word, ticks length)
{
    if (word != slicer->word && slicer->length) {
        pack(slicer->out, slicer->length);
        pack(slicer->out, slicer->word);
        slicer->length = 0;
    }
    slicer->word = word;
    slicer->length += length;
}

/* Short slices become one. It shows that one of their paths which has so far been shown too little,
 * so over many such groups each path keeps its share of the time, where the longest would win all.
 */
static void end_group(struct slicer *slicer)
{
    struct tally *group = slicer->group, *credit = slicer->credit;
    if (!group->count)
        return;
    uint32_t best = group->at->what;
    EACH (entry, *group) {
        ticks owed = *tally_at(credit, entry->what) += entry->amount;
        if (owed > *tally_at(credit, best))
            best = entry->what;
    }
    tally_add(credit, best, -slicer->group_length);
    put(slicer, (uint64_t)best << 1, slicer->group_length);
    slicer->group_length = 0;
    tally_clear(group);
}

static inline void add(struct slicer *slicer, uint32_t path, ticks length, bool is_inferred)
{
    if (length <= 0)
        return;
    if (length >= slicer->resolution) {
        end_group(slicer);
        put(slicer, (uint64_t)path << 1 | is_inferred, length);
        return;
    }
    tally_add(slicer->group, path, length);
    if ((slicer->group_length += length) >= slicer->resolution)
        end_group(slicer);
}

static uint32_t draw_path(const struct pool *pool, const double *cumulative, uint32_t number)
{
    double drawn = scattered(number);
    size_t low = 0, high = pool->shares.count - 1;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (cumulative[middle] <= drawn)
            low = middle + 1;
        else
            high = middle;
    }
    return pool->shares.at[low].path;
}

/* Each sample stands for the gap before it, and the last for the rest too. Time off the CPU that no
 * two samples enclose lies at the burst's ends. */
static void add_sampled(struct slicer *slicer, const struct burst *burst, ticks rest)
{
    uint32_t last_path = LAST(slicer->gaps).path;
    PUSH(slicer->gaps, (struct gap){rest, 0, last_path});
    struct gap *first = slicer->gaps.at, *last = &LAST(slicer->gaps);
    ticks enclosed = 0, ends = first->length + last->length;
    EACH (gap, slicer->gaps)
        enclosed += gap->off_cpu;
    double inner_share = (double)smaller(burst->off_cpu, enclosed) / (double)larger(1, enclosed);
    double end_share = (double)smaller(burst->off_cpu - enclosed, ends) / (double)larger(1, ends);
    EACH (gap, slicer->gaps) {
        double off = gap == first || gap == last ? (double)gap->length * end_share
                                                 : (double)gap->off_cpu * inner_share;
        ticks off_cpu = larger(0, (ticks)off);
        add(slicer, burst->off_cpu_path, off_cpu, false);
        add(slicer, gap->path, gap->length - off_cpu, false);
    }
}

void slices_pack(struct analysis *analysis, const struct timeline *timeline,
                 double *const *cumulative, packet *out)
{
    enum { HEEDED = BOUNDS | 1 << EVENT_PROFILE_BOUND | 1 << EVENT_SAMPLE };
    const struct location *location = timeline->location;
    const struct path *paths = analysis->trace->tree.paths.at;
    struct slicer slicer = {out, timeline->diary->resolution, .group = tally_get(analysis, 0),
                            .credit = tally_get(analysis, 1)};
    ticks before = event_time(location, 0), sampled = before, cpu = 0;
    for (uint32_t event = 1, draws = 0; event < location->events.count; event++) {
        enum event_kind kind = event_kind(location, event);
        if (!(HEEDED >> kind & 1))
            continue;
        ticks now = event_time(location, event);
        uint32_t reference = event_reference(location, event);
        if (kind == EVENT_SAMPLE) {
            const struct sample *sample = &location->samples.at[reference];
            ticks length = now - sampled, on_cpu = larger(0, sample->cpu - cpu);
            ticks off_cpu = slicer.gaps.count ? larger(0, length - on_cpu) : 0;
            PUSH(slicer.gaps, (struct gap){length, off_cpu, sample->path});
            sampled = now;
            cpu = sample->cpu;
            continue;
        }
        if (kind == EVENT_ENTER) {
            add(&slicer, paths[event_path(location, event)].parent, now - before, false);
        } else if (kind != EVENT_BURST) {
            add(&slicer, reference, now - before, false);
        } else if (slicer.gaps.count) {
            add_sampled(&slicer, &timeline->bursts.at[reference], now - sampled);
        } else if (now > before) {
            const struct burst *burst = &timeline->bursts.at[reference];
            ticks off_cpu = smaller(now - before, burst->off_cpu);
            add(&slicer, burst->off_cpu_path, off_cpu, false);
            add(&slicer,
                draw_path(&analysis->pools.at[burst->pool], cumulative[burst->pool], draws++),
                now - before - off_cpu, true);
        }
        slicer.gaps.count = 0;
        before = sampled = now;
    }
    end_group(&slicer);
    put(&slicer, UINT64_MAX, 0);
    pack(out, 0);
    RELEASE(slicer.gaps);
}
