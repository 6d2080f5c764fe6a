/* Gathers what messages and collectives say about the clocks, and applies the straight lines that
 * fit it. Each process boils its part down to a few ties for each partner, and every worker solves
 * the same small problem. */
#include "trace/clock_solver.h"
#include "trace/clocks.h"

#include <math.h>

/* The ends of about this many collectives are compared on each communicator. */
enum { COMPARED_ENDS = 8 };

struct moments {
    ticks cause, effect;
};

/* The lower convex hull of delay over time. A straight line that passes under it passes under all.
 */
typedef ARRAY(struct moments) hull;

struct ending {
    uint32_t sequence;
    ticks time;
};

typedef ARRAY(struct ending) ending_array;

struct evidence {
    const struct matching *matching;
    const struct process *process;
    TABLE(hull) hulls;           /* by the cause's clock and the kind of tie */
    TABLE(ending_array) endings; /* by communicator */
};

struct fitting {
    struct matching *matching;
    packet *reports; /* by process */
    struct correction *corrections;
};

static bool is_below(struct moments before, struct moments middle, struct moments after)
{
    return (double)(middle.cause - before.cause) * (double)(after.effect - before.effect) >
           (double)(after.cause - before.cause) * (double)(middle.effect - before.effect);
}

static void add_order(struct evidence *evidence, enum tie_kind kind, uint32_t from,
                      struct moments next)
{
    uint32_t clock = process_clock(&evidence->matching->trace->processes.at[from]);
    if (clock == process_clock(evidence->process))
        return;
    hull *points = ENTRY(evidence->hulls, clock, kind);
    if (points->count && LAST(*points).cause >= next.cause)
        return;
    while (points->count > 1 && !is_below(points->at[points->count - 2], LAST(*points), next))
        points->count--;
    PUSH(*points, next);
}

static void add_message(void *context, const struct stop *stop)
{
    struct evidence *evidence = context;
    bool arrives = event_is_arrival(stop->kind);
    bool shakes_hands =
        stop->kind == EVENT_SEND && clocks_is_handshake(evidence->matching->trace, &stop->call);
    struct far_end far;
    if ((arrives || shakes_hands) &&
        matching_far_end(evidence->matching, evidence->process, stop->reference, &far))
        add_order(evidence, TIE_MESSAGE, far.place.process,
                  arrives ? (struct moments){far.time, stop->time}
                          : (struct moments){far.enter, stop->call.leave});
}

static void add_meeting(void *context, const struct stop *stop, const struct meeting *meeting)
{
    struct evidence *evidence = context;
    if (!meeting->must_wait || meeting->latest.process == NONE || stop->call.role == ROLE_SCAN)
        return;
    bool has_root = stop->call.role == ROLE_ONE_TO_N || stop->call.role == ROLE_N_TO_ONE;
    add_order(evidence, has_root ? TIE_MESSAGE : TIE_ORDER, meeting->latest.process,
              (struct moments){meeting->latest_begin, stop->time});
    if (!has_root) {
        ending_array *endings = ENTRY(evidence->endings, meeting->communicator, 0);
        PUSH(*endings, (struct ending){meeting->sequence, stop->time});
    }
}

/* A report's item is a kind, two numbers and a time. */
static void pack_item(packet *out, enum tie_kind kind, uint32_t id, int64_t other, ticks time)
{
    pack(out, kind);
    pack(out, id);
    pack_signed(out, other);
    pack_signed(out, time);
}

static void pack_evidence(packet *out, struct evidence *evidence)
{
    EACH (points, evidence->hulls.values) {
        struct key key = KEY_OF(evidence->hulls, points);
        EACH (point, *points)
            pack_item(out, key.b, key.a, point->cause, point->effect);
        RELEASE(*points);
    }
    EACH (endings, evidence->endings.values) {
        /* A power of two, so that members with different counts choose some of the same. */
        size_t stride = 1;
        while (endings->count > stride * COMPARED_ENDS)
            stride *= 2;
        for (size_t i = 0; i < endings->count; i++)
            if (i % stride == 0 || i == endings->count - 1)
                pack_item(out, TIE_TOGETHER, KEY_OF(evidence->endings, endings).a,
                          endings->at[i].sequence, endings->at[i].time);
        RELEASE(*endings);
    }
    TABLE_RELEASE(evidence->hulls);
    TABLE_RELEASE(evidence->endings);
}

static void report(void *context, struct process *process)
{
    struct fitting *fitting = context;
    struct evidence evidence = {fitting->matching, .process = process};
    clocks_walk(fitting->matching, process, (struct clock_witness){add_meeting, add_message},
                &evidence);
    packet *out = &fitting->reports[process->id];
    struct period life = process_period(process);
    pack_signed(out, life.begin);
    pack_signed(out, life.end);
    pack_evidence(out, &evidence);
}

/* Each member's end of a collective is tied to that of the first member to report it. */
static struct correction *solve(const struct fitting *fitting, struct period *lives)
{
    const struct trace *trace = fitting->matching->trace;
    ARRAY(struct tie) ties = {0};
    TABLE(struct tie) first_ends = {0};
    EACH (process, trace->processes) {
        struct unpacker in = unpacker_of(&fitting->reports[process->id]);
        lives[process->id].begin = unpack_signed(&in);
        lives[process->id].end = unpack_signed(&in);
        while (unpack_more(&in)) {
            struct tie tie = {.kind = unpack(&in), .clocks[1] = process_clock(process)};
            tie.clocks[0] = unpack(&in);
            tie.times[0] = unpack_signed(&in);
            tie.times[1] = unpack_signed(&in);
            if (tie.kind == TIE_TOGETHER) {
                struct tie *first = ENTRY(first_ends, tie.clocks[0], tie.times[0]);
                if (first->kind != TIE_TOGETHER)
                    *first = tie;
                tie.clocks[0] = first->clocks[1];
                tie.times[0] = first->times[1];
            }
            if (tie.clocks[0] != tie.clocks[1])
                PUSH(ties, tie);
        }
    }
    struct correction *corrections = clocks_solve(ties.at, ties.count, trace->processes.count);
    RELEASE(ties);
    TABLE_RELEASE(first_ends);
    return corrections;
}

static ticks corrected(void *correction, uint32_t event, ticks time)
{
    (void)event;
    return time + llrint(correction_at(correction, time));
}

static void correct(void *context, struct process *process)
{
    struct correction *correction =
        &((struct fitting *)context)->corrections[process_clock(process)];
    EACH (location, process->threads)
        location_retime(location, corrected, correction);
}

void clocks_fit(struct matching *matching, double (*moved)[2])
{
    struct trace *trace = matching->trace;
    struct fitting fitting = {matching, NEW(packet, trace->processes.count), NULL};
    workers_each(trace, report, &fitting);
    workers_share(trace, fitting.reports, TO_ALL);
    struct period *lives = NEW(struct period, trace->processes.count);
    fitting.corrections = solve(&fitting, lives);
    workers_each(trace, correct, &fitting);
    EACH (process, trace->processes) {
        const struct correction *correction = &fitting.corrections[process_clock(process)];
        struct period life = lives[process->id];
        if (life.begin <= life.end) {
            moved[process->id][0] += correction_at(correction, life.begin);
            moved[process->id][1] += correction_at(correction, life.end);
        }
    }
    packets_free(fitting.reports, trace->processes.count);
    heap_free(fitting.corrections);
    heap_free(lives);
}
