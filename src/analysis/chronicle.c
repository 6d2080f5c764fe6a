#include "analysis/chronicle.h"

#include <math.h>

/* A kept event takes at most about 12 bytes. A summary has up to twice its share of slices. */
enum { EVENT_BUDGET = 900000, SLICES_A_MARK = 8, LEAST_SHARE = 16 };

/* The values of a path take as much of the page as this many events, which give way to them. */
enum { EVENTS_A_PATH = 5, FREE_PATHS = 100000, LEAST_EVENT_BUDGET = 100000 };

struct chronicling {
    struct analysis *analysis;
    ticks origin;
    double **cumulative;
    packet *lanes, *traffic; /* by process */
};

static uint32_t shown_events(const struct location *location)
{
    return larger(0, (int64_t)location->events.count - location->hidden_before -
                         location->hidden_after);
}

/* The most events that one location may keep. The small ones leave what they do not need. */
static uint32_t find_share(struct trace *trace)
{
    packet *counts = NEW(packet, trace->processes.count);
    for (uint32_t id = trace->first_owned; id < trace->end_owned; id++)
        EACH (location, trace->processes.at[id].threads)
            pack(&counts[id], shown_events(location));
    workers_share(trace, counts, TO_ALL);
    int64_t crowding = EVENTS_A_PATH * larger(0, (int64_t)trace->tree.paths.count - FREE_PATHS);
    uint32_t budget = larger(LEAST_EVENT_BUDGET, EVENT_BUDGET - crowding);
    uint32_t low = LEAST_SHARE, high = budget;
    while (low < high) {
        uint32_t share = (low + high + 1) / 2;
        int64_t kept = 0;
        for (size_t id = 0; id < trace->processes.count; id++)
            for (struct unpacker in = unpacker_of(&counts[id]); unpack_more(&in);)
                kept += smaller(share, (int64_t)unpack(&in));
        if (kept <= budget)
            low = share;
        else
            high = share - 1;
    }
    packets_free(counts, trace->processes.count);
    return low;
}

void diaries_start(struct analysis *analysis)
{
    struct trace *trace = analysis->trace;
    uint32_t share = find_share(trace);
    for (uint32_t id = trace->first_owned; id < trace->end_owned; id++)
        EACH_TIMELINE (timeline, analysis, &trace->processes.at[id]) {
            const struct location *location = timeline->location;
            struct diary *diary = timeline->diary = NEW(struct diary, 1);
            if (shown_events(location) > share)
                diary->resolution = 1 + (location->end - location->begin) / share;
            diary->spacing = diary->resolution * SLICES_A_MARK;
            diary->begin = location->events.count ? event_time(location, 0) : 0;
        }
}

void diary_note_wait(struct timeline *timeline, const struct call *call, enum metric metric,
                     ticks length, uint32_t holder)
{
    struct diary *diary = timeline->diary;
    if (!diary || length <= 0)
        return;
    struct noted_wait wait = {call->enter, length, length, 1, call->event, metric, holder};
    if (!diary->waits.count || !are_close(diary, wait.begin, LAST(diary->waits).begin)) {
        PUSH(diary->waits, wait);
        return;
    }
    struct noted_wait *last = &LAST(diary->waits);
    wait.total = last->total += length;
    wait.count = ++last->count;
    if (length > last->length)
        *last = wait;
}

void diary_note_leg(struct timeline *timeline, struct period period)
{
    struct diary *diary = timeline->diary;
    ticks length = period.end - period.begin;
    if (length <= 0)
        return;
    if (diary->legs.count && are_close(diary, period.end, LAST(diary->legs).period.begin)) {
        LAST(diary->legs).period.end = period.end;
        LAST(diary->legs).covered += length;
    } else {
        PUSH(diary->legs, (struct noted_leg){period, length});
    }
}

static struct place cause_of(const struct timeline *timeline, const struct noted_wait *noted)
{
    if (noted->holder != NONE)
        return (struct place){timeline->process, noted->holder, NONE};
    const struct wait *waits = timeline->waits.at;
    size_t low = 0, high = timeline->waits.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (waits[middle].event < noted->call)
            low = middle + 1;
        else
            high = middle;
    }
    uint32_t leave = event_leave(timeline->location, noted->call);
    for (; low < timeline->waits.count && waits[low].event <= leave; low++)
        if (waits[low].call == noted->call && waits[low].length > 0)
            return waits[low].cause;
    return (struct place){NONE, 0, NONE};
}

static void pack_waits(const struct timeline *timeline, ticks time, packet *out)
{
    const struct location *location = timeline->location;
    struct diary *diary = timeline->diary;
    SORT_BY(diary->waits, call);
    size_t kept = 0;
    EACH (wait, diary->waits)
        if (event_kind(location, wait->call) == EVENT_ENTER)
            diary->waits.at[kept++] = *wait;
    pack(out, diary->waits.count = kept);
    EACH (wait, diary->waits) {
        struct place cause = cause_of(timeline, wait);
        pack_signed(out, wait->begin - time);
        pack(out, wait->length);
        pack(out, wait->total - wait->length);
        pack(out, wait->count);
        pack(out, wait->metric);
        pack(out, event_path(location, wait->call));
        pack(out, (uint32_t)(cause.process + 1));
        pack(out, cause.thread);
        time = wait->begin;
    }
}

static void pack_messages(const struct diary *diary, ticks time, packet *out)
{
    pack(out, diary->messages.count);
    EACH (message, diary->messages) {
        pack_signed(out, message->received - time);
        pack_signed(out, message->received - message->sent);
        pack(out, message->process);
        pack(out, message->thread);
        pack(out, message->bytes);
        time = message->received;
    }
}

static void pack_legs(const struct diary *diary, ticks time, packet *out)
{
    pack(out, diary->legs.count);
    EACH (leg, diary->legs) {
        pack_signed(out, leg->period.begin - time);
        pack(out, leg->period.end - leg->period.begin);
        pack(out, leg->covered);
        time = leg->period.begin;
    }
}

/* A counter on one location. Each point is a gauge's mean, or else the rate since the last. */
struct track {
    packet points;
    uint32_t point_count;
    ticks time, read; /* of the last point, and of the last reading */
    double last, sum, readings;
    bool is_started;
};

static void add_point(const struct trace *trace, struct track *track, bool is_gauge)
{
    double seconds = (double)(track->read - track->time) / trace->ticks_per_second;
    if (!track->readings || (seconds == 0 && !is_gauge))
        return;
    pack(&track->points, track->read - track->time);
    pack_real(&track->points, track->sum / (is_gauge ? track->readings : seconds));
    track->point_count++;
    track->time = track->read;
    track->sum = track->readings = 0;
}

/* A point is made only when a later reading comes, since several may share one time. */
static void add_reading(const struct trace *trace, struct track *track, const struct detail *detail,
                        ticks time, ticks spacing, bool is_shown)
{
    bool is_gauge = trace->counters.at[detail->id].kind == COUNTER_GAUGE;
    bool is_total = trace->counters.at[detail->id].kind == COUNTER_TOTAL;
    if (time > track->read && time - track->time > spacing)
        add_point(trace, track, is_gauge);
    if (is_shown && (track->is_started || !is_total)) {
        track->sum += detail->reading - (is_total ? track->last : 0);
        track->readings++;
    } else if (is_shown) {
        /* Nothing is known of a total before its first reading. */
        pack(&track->points, time - track->time);
        pack_real(&track->points, NAN);
        track->point_count++;
        track->time = time;
    }
    track->read = time;
    track->last = detail->reading;
    track->is_started = true;
}

static void pack_tracks(const struct trace *trace, const struct timeline *timeline, packet *out)
{
    const struct location *location = timeline->location;
    TABLE(struct track) tracks = {0};
    EACH (detail, location->details)
        if (detail->kind == DETAIL_COUNTER)
            ENTRY(tracks, detail->id, 0)->time = event_time(location, 0);
    ticks spacing = timeline->diary->spacing * (ticks)tracks.values.count;
    for (uint32_t event = 0; tracks.values.count && event < location->events.count; event++) {
        const struct detail *detail = event_detail(location, event, DETAIL_COUNTER);
        /* A reading with no weight is only an extreme of others. */
        if (detail && (detail->flag != READING_HAS_PATH || detail->operation))
            add_reading(trace, ENTRY(tracks, detail->id, 0), detail, event_time(location, event),
                        spacing, event_is_shown(location, event));
    }
    pack(out, tracks.values.count);
    EACH (track, tracks.values) {
        uint64_t counter = KEY_OF(tracks, track).a;
        add_point(trace, track, trace->counters.at[counter].kind == COUNTER_GAUGE);
        pack(out, counter);
        pack(out, track->point_count);
        pack_bytes(out, track->points.at, track->points.count);
        RELEASE(track->points);
    }
    TABLE_RELEASE(tracks);
}

static void pack_traffic(const struct timeline *timeline, packet *out)
{
    const struct location *location = timeline->location;
    struct diary *diary = timeline->diary;
    EACH (wait, timeline->waits)
        if (wait->length > 0 && wait->kind < WAIT_OMP_BARRIER && !wait->is_silent &&
            wait->cause.process != NONE)
            ENTRY(diary->traffic, wait->cause.process, 0)->waiting += wait->length;
    for (uint32_t event = 0; location->details.count && event < location->events.count; event++) {
        const struct detail *put = event_detail(location, event, DETAIL_PUT);
        const struct detail *transfer = put ? put : event_detail(location, event, DETAIL_GET);
        if (transfer && transfer->peer != NONE && event_is_shown(location, event))
            ENTRY(diary->traffic, transfer->peer, 0)->one_sided_bytes += transfer->value;
    }
    EACH (traffic, diary->traffic.values) {
        traffic->process = timeline->process;
        traffic->peer = KEY_OF(diary->traffic, traffic).a;
        pack_bytes(out, traffic, sizeof *traffic);
    }
}

static void pack_process(void *context, struct process *process)
{
    struct chronicling *chronicling = context;
    packet *out = &chronicling->lanes[process->id];
    EACH_TIMELINE (timeline, chronicling->analysis, process) {
        const struct location *location = timeline->location;
        struct diary *diary = timeline->diary;
        if (location->events.count) {
            ticks begin = diary->begin;
            pack(out, process->id);
            pack(out, timeline->thread);
            pack_text(out, location->name ? location->name : "");
            pack(out, diary->resolution);
            pack(out, diary->spacing);
            pack_signed(out, begin - chronicling->origin);
            slices_pack(chronicling->analysis, timeline, chronicling->cumulative, out);
            pack_waits(timeline, begin, out);
            pack_messages(diary, begin, out);
            pack_legs(diary, begin, out);
            pack_tracks(chronicling->analysis->trace, timeline, out);
            pack_traffic(timeline, &chronicling->traffic[process->id]);
        }
        RELEASE(diary->waits);
        RELEASE(diary->messages);
        RELEASE(diary->legs);
        TABLE_RELEASE(diary->traffic);
    }
}

struct chronicle *chronicle_gather(struct analysis *analysis)
{
    struct trace *trace = analysis->trace;
    size_t processes = trace->processes.count;
    struct chronicling chronicling = {
        analysis, trace->is_excerpt ? trace->whole.begin : workers_period(trace).begin,
        NEW(double *, analysis->pools.count), NEW(packet, processes), NEW(packet, processes)};
    EACH (pool, analysis->pools) {
        if (pool->shares.count < 2)
            continue;
        double *sums = NEW(double, pool->shares.count);
        for (size_t i = 0; i < pool->shares.count; i++)
            sums[i] = pool->shares.at[i].part + (i ? sums[i - 1] : 0);
        chronicling.cumulative[pool - analysis->pools.at] = sums;
    }
    workers_each(trace, pack_process, &chronicling);
    workers_share(trace, chronicling.lanes, TO_LEADER);
    workers_share(trace, chronicling.traffic, TO_LEADER);

    struct chronicle *chronicle = NEW(struct chronicle, 1);
    for (size_t id = 0; workers_leads(trace) && id < processes; id++) {
        pack_bytes(&chronicle->lanes, chronicling.lanes[id].at, chronicling.lanes[id].count);
        for (struct unpacker in = unpacker_of(&chronicling.traffic[id]); unpack_more(&in);) {
            struct traffic traffic;
            unpack_bytes(&in, &traffic, sizeof traffic);
            PUSH(chronicle->traffic, traffic);
        }
    }
    packets_free(chronicling.lanes, processes);
    packets_free(chronicling.traffic, processes);
    return chronicle;
}
