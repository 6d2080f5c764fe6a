/* Where the threads of a job that has not ended stand, and whom they wait for. Each process looks
 * at its own last calls. Who is missing from a collective is found from everyone's count of them.
 */
#include "analysis/chronicle.h"
#include "format/mpi_marks.h"

/* A smaller message is commonly buffered, so that its send waits for nobody. */
enum { LARGE_MESSAGE_BYTES = 64 << 10 };

/* Of the run, if its efficiency is still to be given. */
static const double most_unfinished_share = 0.05;

/* Stand for communicators in the counts of collectives. */
enum { MEETING_INIT = NONE - 1, MEETING_FINALIZE = NONE - 2 };

/* Among those counts, it says that they are out of date. */
enum { UNTRACED = NONE - 3 };

typedef TABLE(uint32_t) count_table;

struct survey {
    struct analysis *analysis;
    packet *packets;
    uint32_t wrapped;
};

static struct call last_call(const struct trace *trace, const struct location *location)
{
    for (uint32_t event = location->events.count; event-- > 0;)
        if (event_kind(location, event) == EVENT_LEAVE)
            return call_at(trace, location, event_call(location, event));
    return (struct call){.event = NONE, .leave = location->begin};
}

static bool is_matched(const struct analysis *analysis, const struct process *process, uint32_t end)
{
    struct far_end far;
    return end != NONE && matching_far_end(analysis->matching, process, end, &far);
}

static void add_end(awaited_array *awaited, const struct process *process, uint32_t end)
{
    if (process->ends.at[end].channel == NO_CHANNEL || process->ends.at[end].flags)
        return;
    const struct channel *channel = &process->channels.values.at[process->ends.at[end].channel];
    PUSH(*awaited, (struct awaited){channel->direction, channel->peer,
                                    channel->tag & ~TAG_OF_PARTITIONS, end});
}

/* Keeps the messages whose other end has not been started. */
static void pack_awaited(packet *out, const struct analysis *analysis,
                         const struct process *process, awaited_array awaited, bool is_polling)
{
    bool receives = is_polling;
    EACH (message, awaited)
        receives |= message->direction == RECEIVING && !is_matched(analysis, process, message->end);
    EACH (message, awaited) {
        bool is_buffered =
            receives && message->direction == SENDING &&
            widened(&process->wide, process->ends.at[message->end].bytes) < LARGE_MESSAGE_BYTES;
        if (is_buffered || message->peer == NONE || is_matched(analysis, process, message->end))
            continue;
        pack(out, true);
        pack_bytes(out, message, sizeof *message);
    }
    pack(out, false);
}

static void add_blocking_sends(const struct process *process, struct location *location,
                               struct call call)
{
    for (uint32_t event = call.event; event < event_leave(location, call.event); event++)
        if (event_kind(location, event) == EVENT_SEND)
            add_end(&location->awaited, process, event_reference(location, event));
}

/* Polls are too quick to be asked what they are for, so all open requests count. */
static void add_open_requests(const struct process *process, struct location *location)
{
    location->awaited.count = 0;
    for (uint32_t end = 0; end < process->ends.count; end++)
        add_end(&location->awaited, process, end);
}

/* The collective that the call waits in, and how many the thread has started there since. */
static void pack_meeting(packet *out, const struct location *location, struct call call)
{
    uint32_t meeting = call.role == ROLE_INIT       ? MEETING_INIT
                       : call.role == ROLE_FINALIZE ? MEETING_FINALIZE
                                                    : NONE;
    uint32_t after = location->awaited_collective, later = 0;
    for (uint32_t event = call.event; event < location->events.count; event++)
        if (event_kind(location, event) == EVENT_COLLECTIVE_END)
            after = event_reference(location, event) + 1;
    if (after)
        meeting = location->collectives.at[after - 1].communicator;
    for (uint32_t i = after; after && i < location->collectives.count; i++)
        later += location->collectives.at[i].communicator == meeting &&
                 location->collectives.at[i].phase != COLLECTIVE_FINISHES;
    pack(out, meeting);
    pack(out, later);
}

/* The last sample since the last call; or else that call. */
static uint32_t last_seen_path(const struct location *location, struct call call)
{
    for (uint32_t event = location->events.count;
         event-- > 0 && event_kind(location, event) != EVENT_LEAVE;)
        if (event_kind(location, event) == EVENT_SAMPLE)
            return location->samples.at[event_reference(location, event)].path;
    return call.path;
}

static void pack_thread(packet *out, const struct analysis *analysis, const struct process *process,
                        uint32_t thread)
{
    struct location *location = &process->threads.at[thread];
    struct call call = last_call(analysis->trace, location);
    bool is_in_call = location->cut == CUT_IN_CALL && call.event != NONE;
    /* Libraries have threads of their own, which sleep for ever. */
    bool takes_part = role_is_mpi(call.role) || role_is_openmp(call.role) ||
                      (call.role >= ROLE_MUTEX_LOCK && call.role <= ROLE_THREAD_BARRIER);
    if (thread > 0 && !(is_in_call && takes_part))
        return;
    enum stance stance = !location->cut                  ? STANCE_ENDED
                         : location->cut == CUT_UNTRACED ? STANCE_UNTRACED
                         : !is_in_call                   ? STANCE_OUTSIDE
                         : call.role == ROLE_TEST        ? STANCE_POLLING
                                                         : STANCE_IN_CALL;
    if (stance == STANCE_IN_CALL)
        add_blocking_sends(process, location, call);
    else if (stance == STANCE_POLLING)
        add_open_requests(process, location);
    pack(out, thread);
    pack(out, stance);
    pack(out, is_in_call                 ? call.path
              : stance == STANCE_OUTSIDE ? last_seen_path(location, call)
                                         : PATH_ROOT);
    pack_signed(out, is_in_call ? call.enter : call.leave);
    pack_signed(out, location->end);
    pack_meeting(out, location, is_in_call ? call : (struct call){.event = NONE});
    pack_awaited(out, analysis, process, location->awaited, stance == STANCE_POLLING);
}

static void pack_counts(packet *out, const struct trace *trace, const struct process *process)
{
    count_table counts = {0};
    EACH (location, process->threads) {
        if (location == process->threads.at && location->cut == CUT_UNTRACED)
            *ENTRY(counts, UNTRACED, 0) = 1;
        EACH (collective, location->collectives)
            *ENTRY(counts, collective->communicator, 0) +=
                collective->phase == COLLECTIVE_MISSED ? collective->bytes_sent
                                                       : collective->phase != COLLECTIVE_FINISHES;
        for (uint32_t event = 0; event < location->events.count; event++) {
            if (event_kind(location, event) != EVENT_LEAVE)
                continue;
            enum role role = trace->tree.paths.at[event_reference(location, event)].role;
            if (role == ROLE_INIT || role == ROLE_FINALIZE)
                *ENTRY(counts, role == ROLE_INIT ? MEETING_INIT : MEETING_FINALIZE, 0) = 1;
        }
    }
    pack(out, counts.values.count);
    EACH (count, counts.values) {
        pack(out, KEY_OF(counts, count).a);
        pack(out, *count);
    }
    TABLE_RELEASE(counts);
}

/* A run of ranks is about them, and any other about the command that was recorded. If that only
 * wraps one program, as timeout does, it is about this too. */
static uint32_t wrapped_process(const struct trace *trace)
{
    uint32_t programs = 0;
    EACH (process, trace->processes)
        programs += !process->is_helper;
    return programs == 1 ? trace->main_process : 0;
}

static bool is_subject(const struct survey *survey, uint32_t process)
{
    return process < larger(1, survey->analysis->trace->rank_count) || process == survey->wrapped;
}

static void survey_process(void *context, struct process *process)
{
    struct survey *survey = context;
    if (!is_subject(survey, process->id))
        return;
    packet *out = &survey->packets[process->id];
    pack(out, process->fate);
    pack_counts(out, survey->analysis->trace, process);
    for (uint32_t thread = 0; thread < process->threads.count; thread++)
        pack_thread(out, survey->analysis, process, thread);
}

struct tallying {
    const struct trace *trace;
    count_table counts;      /* by meeting and process */
    TABLE(id_array) missing; /* by meeting and count */
};

static void add_missing(struct tallying *tallying, id_array *missing, uint32_t group,
                        uint32_t meeting, uint32_t count)
{
    const struct trace *trace = tallying->trace;
    for (uint32_t rank = 0; group != NONE && rank < trace->groups.at[group].size; rank++) {
        uint32_t member = trace->groups.at[group].processes[rank];
        if (member < larger(1, trace->rank_count) && trace->processes.at[member].is_recorded &&
            !*ENTRY(tallying->counts, UNTRACED, member) &&
            *ENTRY(tallying->counts, meeting, member) < count)
            PUSH(*missing, member);
    }
}

static id_array find_missing(struct tallying *tallying, uint32_t meeting, uint32_t process,
                             uint32_t later)
{
    const struct trace *trace = tallying->trace;
    uint32_t communicator = meeting >= MEETING_FINALIZE ? trace->world : meeting;
    if (meeting == NONE || communicator == NONE)
        return (id_array){0};
    uint32_t count = *ENTRY(tallying->counts, meeting, process) - later;
    size_t known = tallying->missing.values.count;
    id_array *missing = ENTRY(tallying->missing, meeting, count);
    if (tallying->missing.values.count > known) {
        add_missing(tallying, missing, trace->communicators.at[communicator].group, meeting, count);
        add_missing(tallying, missing, trace->communicators.at[communicator].other_group, meeting,
                    count);
    }
    return *missing;
}

static void unpack_threads(struct analysis *analysis, struct tallying *tallying,
                           struct unpacker *in, struct standing common)
{
    double second = analysis->trace->ticks_per_second;
    while (unpack_more(in)) {
        struct standing standing = common;
        standing.thread = unpack(in);
        standing.stance = unpack(in);
        standing.path = unpack(in);
        standing.since = (double)unpack_signed(in) / second;
        standing.last_seen = (double)unpack_signed(in) / second;
        uint32_t meeting = unpack(in);
        standing.missing = find_missing(tallying, meeting, standing.process, unpack(in));
        while (unpack(in)) {
            struct awaited message;
            unpack_bytes(in, &message, sizeof message);
            PUSH(standing.messages, message);
        }
        PUSH(analysis->standings, standing);
    }
}

static void unpack_all(struct analysis *analysis, const packet *packets)
{
    uint32_t count = analysis->trace->processes.count;
    struct tallying tallying = {.trace = analysis->trace};
    struct unpacker *in = NEW(struct unpacker, count);
    enum fate *fates = NEW(enum fate, count);
    for (uint32_t process = 0; process < count; process++) {
        in[process] = unpacker_of(&packets[process]);
        if (!unpack_more(&in[process]))
            continue;
        fates[process] = unpack(&in[process]);
        for (size_t meetings = unpack(&in[process]); meetings > 0; meetings--) {
            uint32_t meeting = unpack(&in[process]);
            *ENTRY(tallying.counts, meeting, process) = unpack(&in[process]);
        }
    }
    for (uint32_t process = 0; process < count; process++)
        analysis->job_fate = larger(analysis->job_fate, fates[process]);
    for (uint32_t process = 0; process < count; process++)
        unpack_threads(analysis, &tallying, &in[process],
                       (struct standing){.process = process, .fate = fates[process]});
    heap_free(in);
    heap_free(fates);
    TABLE_RELEASE(tallying.counts);
    TABLE_RELEASE(tallying.missing);
}

void standings_find(struct analysis *analysis)
{
    struct trace *trace = analysis->trace;
    struct survey survey = {analysis, .wrapped = wrapped_process(trace)};
    bool is_unfinished = false;
    for (uint32_t id = trace->first_owned; id < trace->end_owned; id++)
        is_unfinished |= is_subject(&survey, id) && trace->processes.at[id].fate != FATE_ENDED;
    if (trace->is_excerpt || !workers_greatest(trace, is_unfinished))
        return;
    survey.packets = NEW(packet, trace->processes.count);
    workers_each(trace, survey_process, &survey);
    workers_share(trace, survey.packets, TO_LEADER);
    if (workers_leads(trace))
        unpack_all(analysis, survey.packets);
    packets_free(survey.packets, trace->processes.count);
}

/* The patterns have found the part of such a call that lies before the last partner to come. */
static void count_waiting(void *context, struct process *process)
{
    struct analysis *analysis = context;
    EACH_TIMELINE (timeline, analysis, process) {
        if (timeline->location->cut != CUT_IN_CALL)
            continue;
        struct call call = last_call(analysis->trace, timeline->location);
        const char *name = call_tree_name(&analysis->trace->tree, call.path);
        if (!role_is_mpi(call.role) || strstr(name, "MPI_File_") || strstr(name, "MPI_Abort"))
            continue;
        ticks rest = call.leave - call.enter;
        EACH (wait, timeline->waits)
            rest -= wait->call == call.event && !wait->is_silent ? wait->length : 0;
        timeline_add(timeline, METRIC_UNFINISHED_WAIT, call.path, (double)rest);
        call.enter = call.leave - rest;
        diary_note_wait(timeline, &call, METRIC_UNFINISHED_WAIT, rest, NONE);
    }
}

void standings_count_waiting(struct analysis *analysis)
{
    workers_each(analysis->trace, count_waiting, analysis);
    /* An ideal network would end such a call at once, so the figures would blame the real one. */
    EACH (standing, analysis->standings)
        if (role_is_mpi(analysis->trace->tree.paths.at[standing->path].role) &&
            standing->stance != STANCE_OUTSIDE &&
            standing->last_seen - standing->since >
                most_unfinished_share * analysis->efficiency.seconds)
            analysis->efficiency = (struct efficiency){0};
}
