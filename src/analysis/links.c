#include "analysis/links.h"

/* A location's last point with a group. These form a list by time, in which each is known by its
 * number plus 1. */
struct group_point {
    struct interval from_here;
    uint32_t earlier, later;
};

/* Goes forward over a location's points, and remembers the last one with each partner. */
struct partners {
    const struct trace *trace;
    const struct timeline *timeline;
    uint32_t points, waits;               /* how many it has passed */
    SERIAL_TABLE(struct interval) single; /* by scope and partner */
    TABLE(struct group_point) groups;
    uint32_t latest_group;
};

static void pass_group(struct partners *partners, uint32_t group, struct interval from_here)
{
    struct group_point *point = ENTRY(partners->groups, group, 0);
    struct group_point *all = partners->groups.values.at;
    uint32_t own = point - all + 1, latest = partners->latest_group;
    point->from_here = from_here;
    if (own == latest)
        return;
    if (point->later)
        all[point->later - 1].earlier = point->earlier;
    if (point->earlier)
        all[point->earlier - 1].later = point->later;
    if (latest)
        all[latest - 1].later = own;
    *point = (struct group_point){from_here, latest, 0};
    partners->latest_group = own;
}

/* Looks no further back than `best`, since a program may have had any number of groups. */
static void keep_later_group(const struct partners *partners, uint32_t process,
                             struct interval *best)
{
    for (uint32_t next = partners->latest_group; next;) {
        const struct group_point *point = &partners->groups.values.at[next - 1];
        if (best->start != NONE && point->from_here.start <= best->start)
            return;
        if (group_rank(&partners->trace->groups.at[KEY_OF(partners->groups, point).a], process) !=
            NONE) {
            *best = point->from_here;
            return;
        }
        next = point->earlier;
    }
}

static void pass_waits_before(struct partners *partners, uint32_t event)
{
    const struct timeline *timeline = partners->timeline;
    while (partners->waits < timeline->waits.count &&
           timeline->waits.at[partners->waits].event < event)
        partners->waits++;
}

static void keep_later(struct interval *best, const struct interval *other)
{
    if (best->start == NONE || other->start > best->start)
        *best = *other;
}

/* Events must be asked for in order. */
static struct interval interval_before(struct partners *partners, uint32_t event, uint32_t process,
                                       enum wait_kind kind)
{
    const struct timeline *timeline = partners->timeline;
    for (; partners->points < timeline->points.count; partners->points++) {
        const struct point *point = &timeline->points.at[partners->points];
        if (point->event >= event)
            break;
        pass_waits_before(partners, point->event + 1);
        struct interval from_here = {partners->points, partners->waits, 0};
        if (point->scope == SCOPE_GROUP)
            pass_group(partners, point->partner, from_here);
        else
            *SERIAL_ENTRY(partners->single, point->scope, point->partner) = from_here;
    }
    pass_waits_before(partners, event);

    struct interval best = {NONE, 0, 0};
    bool is_team = kind == WAIT_OMP_BARRIER;
    uint32_t found = is_team ? serial_find(&partners->single.map, SCOPE_TEAM,
                                           timeline->points.at[partners->points].partner)
                             : serial_find(&partners->single.map, SCOPE_PROCESS, process);
    if (found != NONE)
        best = partners->single.values.at[found];
    if (kind == WAIT_N_TO_ONE &&
        (found = serial_find(&partners->single.map, SCOPE_ROOT, process)) != NONE)
        keep_later(&best, &partners->single.values.at[found]);
    if (!is_team)
        keep_later_group(partners, process, &best);
    best.end_wait = partners->waits;
    return best;
}

static void partners_end(struct partners *partners)
{
    SERIAL_TABLE_RELEASE(partners->single);
    TABLE_RELEASE(partners->groups);
}

static struct opening opening_of(const struct timeline *timeline, uint32_t point)
{
    if (point == NONE)
        return (struct opening){NONE, 0};
    return (struct opening){timeline->points.at[point].call, timeline->points.at[point].tail};
}

static void profile_from(struct analysis *analysis, struct timeline *timeline, struct opening start,
                         uint32_t first_wait, uint32_t end_wait, uint32_t call, struct tally *tally)
{
    tally_clear(tally);
    span_less_waits(analysis, timeline, start.call == NONE ? 0 : start.call, call, first_wait,
                    end_wait, tally);
    if (start.call != NONE) {
        struct call first = call_at(analysis->trace, timeline->location, start.call);
        ticks tail = unfolded(widened(&timeline->tails, start.tail));
        tally_lower(tally, first.path, first.leave - first.enter - tail);
    }
}

void interval_profile(struct analysis *analysis, struct timeline *timeline,
                      struct interval interval, uint32_t call, struct tally *tally)
{
    profile_from(analysis, timeline, opening_of(timeline, interval.start), interval.first_wait,
                 interval.end_wait, call, tally);
}

struct linking {
    struct analysis *analysis;
    struct mailbox *requests, *answers;
};

static void send_requests(void *context, struct process *process)
{
    struct linking *linking = context;
    struct tally *tally = tally_get(linking->analysis, 0);
    EACH_TIMELINE (timeline, linking->analysis, process) {
        struct partners partners = {.trace = linking->analysis->trace, .timeline = timeline};
        EACH (wait, timeline->waits) {
            if (wait->length == 0 || wait->kind >= WAIT_LINKED_KINDS)
                continue;
            interval_profile(
                linking->analysis, timeline,
                interval_before(&partners, wait->event, wait->cause.process, wait->kind),
                wait->call, tally);
            packet *out = mail_to(linking->requests, process->id, wait->cause.process);
            pack(out, wait->cause.thread);
            pack(out, wait->cause.event);
            pack(out, process->id);
            pack(out, timeline->thread);
            pack(out, wait - timeline->waits.at);
            pack(out, wait->path);
            pack(out, wait->kind << 1 | wait->is_silent);
            pack(out, wait->length);
            EACH (entry, *tally)
                if (entry->what != PATH_ROOT && entry->amount > 0) {
                    pack(out, entry->what);
                    pack(out, entry->amount);
                }
            pack(out, PATH_ROOT);
        }
        partners_end(&partners);
    }
}

struct request request_of(const struct link *link)
{
    struct request request = {.profile.at = link->request};
    request.process = unpack(&request.profile);
    request.thread = unpack(&request.profile);
    request.wait = unpack(&request.profile);
    request.path = unpack(&request.profile);
    unsigned kind = unpack(&request.profile);
    request.kind = kind >> 1;
    request.is_silent = kind & 1;
    request.length = (ticks)unpack(&request.profile);
    return request;
}

void comparison_start(struct comparison *comparison, struct analysis *analysis,
                      struct timeline *timeline)
{
    ticks *waited = NEW(ticks, timeline->waits.count + 1);
    for (size_t i = 0; i < timeline->waits.count; i++)
        waited[i + 1] = waited[i] + timeline->waits.at[i].length;
    *comparison = (struct comparison){analysis, timeline, tally_get(analysis, 0), .waited = waited};
}

void comparison_end(struct comparison *comparison)
{
    heap_free(comparison->waited);
    RELEASE(comparison->difference);
}

/* Returns the sum of the difference. */
static ticks subtract_waiter(struct comparison *comparison, struct unpacker in)
{
    const struct tally *cause = comparison->cause;
    RESERVE(comparison->difference, cause->count);
    comparison->difference.count = 0;
    EACH (entry, *cause)
        comparison->difference.at[comparison->difference.count++] = *entry;

    bool is_sampled = comparison->analysis->trace->is_sampled;
    for (activity what; (what = unpack(&in)) != PATH_ROOT;) {
        ticks time = (ticks)unpack(&in);
        if (cause->places[what]) {
            ticks *left = &comparison->difference.at[cause->places[what] - 1].amount;
            *left = is_sampled ? *left - time : larger(0, *left - time);
        } else if (is_sampled) {
            PUSH(comparison->difference, (struct tallied){what, -time});
        }
    }
    ticks sum = 0;
    size_t kept = 0;
    EACH (entry, comparison->difference) {
        struct tallied own = *entry;
        bool counts = (own.what != PATH_ROOT) & (own.amount != 0);
        comparison->difference.at[kept] = own;
        kept += counts;
        sum += counts * own.amount;
    }
    comparison->difference.count = kept;
    return sum;
}

void compare_link(struct comparison *comparison, const struct link *link,
                  const struct request *request)
{
    struct timeline *timeline = comparison->timeline;
    struct tally *cause = comparison->cause;
    const struct link *last = comparison->profiled;
    if (!last || link->event != last->event || link->first_wait != last->first_wait ||
        link->start.call != last->start.call || link->start.tail != last->start.tail) {
        profile_from(comparison->analysis, timeline, link->start, link->first_wait, link->end_wait,
                     event_call(timeline->location, link->event), cause);
        comparison->profiled = link;
    }
    comparison->excess = larger(0, subtract_waiter(comparison, request->profile));
    comparison->inner_waits =
        comparison->waited[link->end_wait] - comparison->waited[link->first_wait];
}

static void open_requests(struct analysis *analysis, uint32_t process, const struct letter *letter)
{
    for (struct unpacker in = unpacker_of(&letter->bytes); unpack_more(&in);) {
        struct timeline *timeline = &analysis->timelines[process][unpack(&in)];
        struct link link = {.event = unpack(&in)};
        link.request = in.at;
        PUSH(timeline->links, link);
        in.at = request_of(&link).profile.at;
        while (unpack(&in) != PATH_ROOT)
            unpack(&in);
    }
}

static void answer_requests(void *context, struct process *process)
{
    struct linking *linking = context;
    struct analysis *analysis = linking->analysis;
    EACH (letter, linking->requests[process->id].in)
        open_requests(analysis, process->id, letter);
    EACH_TIMELINE (timeline, analysis, process) {
        SORT_BY(timeline->links, event);
        struct partners partners = {.trace = analysis->trace, .timeline = timeline};
        struct comparison comparison;
        comparison_start(&comparison, analysis, timeline);
        EACH (link, timeline->links) {
            links_look_ahead(timeline, link);
            struct request request = request_of(link);
            struct interval interval =
                interval_before(&partners, link->event, request.process, request.kind);
            link->start = opening_of(timeline, interval.start);
            link->first_wait = interval.first_wait;
            link->end_wait = interval.end_wait;
            bool passes_on =
                comparison.waited[link->end_wait] > comparison.waited[link->first_wait];
            if (passes_on) {
                compare_link(&comparison, link, &request);
                link->total = (double)(comparison.excess + comparison.inner_waits);
                link->costs = NONE;
            }
            packet *out = mail_to(linking->answers, process->id, request.process);
            pack(out, request.thread);
            pack(out, request.wait);
            pack(out, (link - timeline->links.at) << 1 | passes_on);
        }
        comparison_end(&comparison);
        partners_end(&partners);
        if (timeline->points.count)
            timeline->last_point = LAST(timeline->points);
        RELEASE(timeline->points);
    }
}

static void note_answers(void *context, struct process *process)
{
    struct linking *linking = context;
    struct mailbox *box = &linking->answers[process->id];
    EACH (letter, box->in)
        for (struct unpacker in = unpacker_of(&letter->bytes); unpack_more(&in);) {
            struct timeline *timeline = &linking->analysis->timelines[process->id][unpack(&in)];
            struct wait *wait = &timeline->waits.at[unpack(&in)];
            uint64_t answer = unpack(&in);
            wait->link = answer >> 1;
            wait->is_awaited = answer & 1;
        }
    mail_discard(box);
}

struct mailbox *links_make(struct analysis *analysis)
{
    struct trace *trace = analysis->trace;
    struct linking linking = {analysis, mail_new(trace), mail_new(trace)};
    workers_each(trace, send_requests, &linking);
    mail_deliver(trace, linking.requests);
    workers_each(trace, answer_requests, &linking);
    mail_deliver(trace, linking.answers);
    workers_each(trace, note_answers, &linking);
    heap_free(linking.answers);
    return linking.requests;
}
