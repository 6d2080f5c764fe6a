/* Replays each process's communication to the patterns, and collects the points that they find. */
#include "analysis/links.h"
#include "analysis/patterns/pattern.h"

#include <stdatomic.h>

static const struct pattern *const patterns[] = {
#define PATTERN(name) &name##_pattern,
#include "analysis/patterns/patterns.def"
#undef PATTERN
};

enum { PATTERN_COUNT = COUNT_OF(patterns), ENDS_A_TRIM = 1 << 19 };

_Static_assert(PATTERN_COUNT <= 64, "a set of patterns is a word");

/* Sets of patterns, by what they have subscribed to. */
struct subscribers {
    uint64_t message[MOMENT_COUNT], collective, call_end;
};

#define EACH_PATTERN(i, set)                                                                       \
    for (uint64_t rest_ = (set), (i); rest_ && ((i) = __builtin_ctzll(rest_), 1);                  \
         rest_ &= rest_ - 1)

struct thread_replay {
    struct replay replay;
    const struct subscribers *subscribers;
    void *states[PATTERN_COUNT];
};

struct replaying {
    struct analysis *analysis;
    struct matching *matching;
    struct mailbox *causes;
    struct subscribers subscribers;
    atomic_size_t ends_done;
};

static struct subscribers find_subscribers(void)
{
    struct subscribers found = {0};
    for (int i = 0; i < PATTERN_COUNT; i++) {
        for (int moment = 0; moment < MOMENT_COUNT; moment++)
            found.message[moment] |= (uint64_t)(patterns[i]->message[moment] != NULL) << i;
        found.collective |= (uint64_t)(patterns[i]->collective != NULL) << i;
        found.call_end |= (uint64_t)(patterns[i]->call_end != NULL) << i;
    }
    return found;
}

void replay_point(struct replay *replay, uint32_t event, enum scope scope, uint32_t partner,
                  ticks tail)
{
    PUSH(replay->timeline->points, (struct point){event, replay->call.event, partner, scope,
                                                  tail_kept(replay->timeline, tail)});
}

struct wait *replay_wait(struct replay *replay, uint32_t event, enum wait_kind kind, ticks length,
                         struct place cause)
{
    PUSH(replay->timeline->waits, (struct wait){larger(0, length), event, replay->call.event,
                                                replay->call.path, cause, NONE, .kind = kind});
    replay->call_has_waited = true;
    return &LAST(replay->timeline->waits);
}

void replay_far_point(struct replay *replay, struct place place, enum scope scope, ticks tail)
{
    packet *out = mail_to(replay->causes, replay->timeline->process, place.process);
    pack(out, place.thread);
    pack(out, place.event);
    pack(out, scope);
    pack_signed(out, tail);
}

static void end_call(struct thread_replay *thread)
{
    EACH_PATTERN (i, thread->subscribers->call_end)
        if (thread->states[i])
            patterns[i]->call_end(&thread->replay, thread->states[i]);
    thread->replay.call_has_waited = false;
}

static void *state_of(struct thread_replay *thread, size_t pattern)
{
    if (patterns[pattern]->state_size && !thread->states[pattern])
        thread->states[pattern] = heap_zeroed(1, patterns[pattern]->state_size);
    return thread->states[pattern];
}

static void tell(struct thread_replay *thread, enum moment moment, const struct message *message)
{
    EACH_PATTERN (i, thread->subscribers->message[moment])
        patterns[i]->message[moment](&thread->replay, state_of(thread, i), message);
}

static void replay_message(struct replaying *replaying, const struct process *process,
                           struct thread_replay *thread, const struct stop *stop)
{
    struct message_end end = process->ends.at[stop->reference];
    bool sends = stop->kind <= EVENT_SEND_COMPLETE;
    if (stop->kind == EVENT_RECEIVE_REQUEST || (end.channel == NO_CHANNEL && !sends))
        return;
    struct message message = {stop->event, stop->reference,
                              .is_cancelled = end.flags & END_CANCELLED,
                              .is_far_missed = end.flags & END_FAR_MISSED};
    if (end.channel != NO_CHANNEL)
        message.peer_rank = process->channels.values.at[end.channel].peer_rank;
    message.is_matched =
        matching_far_end(replaying->matching, process, stop->reference, &message.far);
    message.bytes = message.is_matched ? message.far.bytes : widened(&process->wide, end.bytes);

    if (stop->kind == EVENT_SEND || stop->kind == EVENT_SEND_REQUEST)
        tell(thread, ON_SEND_START, &message);
    if (stop->kind == EVENT_SEND || stop->kind == EVENT_SEND_COMPLETE)
        tell(thread, ON_SEND_FINISH, &message);
    if (!sends)
        tell(thread, stop->kind == EVENT_PROBE ? ON_PROBE : ON_RECEIVE_FINISH, &message);
}

/* The meetings of the non-blocking collectives that are under way, by request. */
typedef TABLE(struct meeting) started_table;

static void finish_collective(struct thread_replay *thread, const struct collective *part,
                              started_table *started)
{
    uint32_t found = map_find(&started->map, part->request, 0);
    if (found == NONE)
        return;
    for (int i = 0; i < PATTERN_COUNT; i++)
        if (patterns[i]->collective_finish)
            patterns[i]->collective_finish(&thread->replay, state_of(thread, i), part,
                                           &started->values.at[found]);
    TABLE_REMOVE(*started, found);
}

static void replay_collective(struct replaying *replaying, const struct process *process,
                              struct thread_replay *thread, const struct stop *stop,
                              started_table *started)
{
    if (stop->call.role == ROLE_STOPPED)
        return;
    const struct collective *part =
        stop->kind == EVENT_LEAVE ? NULL : &stop->location->collectives.at[stop->reference];
    if (part && part->phase == COLLECTIVE_FINISHES) {
        finish_collective(thread, part, started);
        return;
    }
    struct meeting meeting;
    bool meets = matching_next_meeting(replaying->matching, process, stop, &meeting);
    if (meets && part && part->phase == COLLECTIVE_STARTS)
        *ENTRY(*started, part->request, 0) = meeting;
    EACH_PATTERN (i, thread->subscribers->collective)
        patterns[i]->collective(&thread->replay, part, meets ? &meeting : NULL);
}

static void replay_process(void *context, struct process *process)
{
    struct replaying *replaying = context;
    struct analysis *analysis = replaying->analysis;
    struct thread_replay *threads = NEW(struct thread_replay, process->threads.count);
    EACH_TIMELINE (timeline, analysis, process)
        threads[timeline->thread] =
            (struct thread_replay){{analysis, replaying->causes, timeline, .call.event = NONE},
                                   .subscribers = &replaying->subscribers};

    for (int i = 0; i < PATTERN_COUNT; i++)
        if (patterns[i]->process)
            patterns[i]->process(analysis, process);

    started_table started = {0};
    struct walk walk = walk_start(analysis->trace, process);
    for (const struct stop *stop; (stop = walk_next(&walk));) {
        struct thread_replay *thread = &threads[stop->thread];
        if (stop->call.event != thread->replay.call.event) {
            end_call(thread);
            thread->replay.call = stop->call;
            thread->replay.timeline->is_participant = true;
        }
        thread->replay.stop = stop;
        if (stop->kind == EVENT_LEAVE || stop->kind == EVENT_COLLECTIVE_END)
            replay_collective(replaying, process, thread, stop, &started);
        else
            replay_message(replaying, process, thread, stop);
    }

    for (size_t i = 0; i < process->threads.count; i++) {
        end_call(&threads[i]);
        for (int pattern = 0; pattern < PATTERN_COUNT; pattern++)
            heap_free(threads[i].states[pattern]);
        RELEASE(process->threads.at[i].collectives);
    }
    heap_free(threads);
    TABLE_RELEASE(started);
    matching_release(replaying->matching, process);
    size_t before = atomic_fetch_add(&replaying->ends_done, process->ends.count);
    bool owes_trim = before / ENDS_A_TRIM != (before + process->ends.count) / ENDS_A_TRIM;
    RELEASE(process->ends);
    TABLE_RELEASE(process->channels);
    /* Memory is at its peak here, unless the waits can have the room of the notices. */
    if (owes_trim)
        heap_trim();
}

static void add_far_points(void *context, struct process *process)
{
    struct replaying *replaying = context;
    struct mailbox *box = &replaying->causes[process->id];
    EACH (letter, box->in)
        for (struct unpacker in = unpacker_of(&letter->bytes); unpack_more(&in);) {
            struct timeline *timeline = &replaying->analysis->timelines[process->id][unpack(&in)];
            struct point point = {.event = unpack(&in), .partner = letter->from};
            point.call = event_call(timeline->location, point.event);
            point.scope = unpack(&in);
            point.tail = tail_kept(timeline, unpack_signed(&in));
            PUSH(timeline->points, point);
        }
    mail_discard(box);
    EACH_TIMELINE (timeline, replaying->analysis, process) {
        SORT_BY(timeline->points, event);
        SORT_BY(timeline->waits, event);
    }
}

struct window_replay {
    struct analysis *analysis;
    struct mailbox *causes;
    window_steps *steps;
};

static void replay_windows(void *context, struct process *process)
{
    struct window_replay *windows = context;
    struct timeline *timelines = windows->analysis->timelines[process->id];
    EACH (step, windows->steps[process->id]) {
        struct replay replay = {windows->analysis, windows->causes, &timelines[step->thread],
                                .call = step->call};
        for (int i = 0; i < PATTERN_COUNT; i++)
            if (patterns[i]->window)
                patterns[i]->window(&replay, step);
    }
    RELEASE(windows->steps[process->id]);
}

void patterns_replay(struct analysis *analysis)
{
    struct trace *trace = analysis->trace;
    struct replaying replaying = {analysis, analysis->matching, mail_new(trace),
                                  .subscribers = find_subscribers()};
    struct window_replay windows = {analysis, replaying.causes, windows_match(trace)};
    if (windows.steps)
        workers_each(trace, replay_windows, &windows);
    workers_each(trace, replay_process, &replaying);
    mail_deliver(trace, replaying.causes);
    workers_each(trace, add_far_points, &replaying);
    heap_free(replaying.causes);
}
