/* The n-th collective on a communicator is the same operation on all its members. Each reports its
 * part to one of them, the host, which answers with what the whole operation came to. */
#include "trace/matching_steps.h"

#include <stdlib.h>

enum { MEETINGS_A_HOST = 256 };

/* MPI_Init and MPI_Finalize stand outside the sequence of the world's collectives. */
enum { SEQUENCE_INIT, SEQUENCE_FINALIZE, SEQUENCE_FIRST };

enum part_flag {
    PART_AWAITED = 1, /* others wait for it to begin */
    PART_ENDS = 2,    /* it can end only once they have */
    PART_SCAN = 4,
    PART_MUST_WAIT = 8,
    PART_LOOSE = 16,   /* it may need only some of the awaited members */
    PART_LOCAL = 32,   /* it awaits only its neighbours, which are listed after it */
    PART_STARTED = 64, /* it is non-blocking, and its comeback follows */
    PART_FILE = 128,   /* it may do its own I/O all along, and need nobody */
    PART_FLAG_BITS = 8,
};

struct seat {
    uint32_t communicator, rank, host;
    uint64_t sequence; /* each window has a range of its own */
};

struct part {
    struct seat seat;
    unsigned flags;
    struct place place;
    ticks begin, end;
    struct comeback comeback;
    struct unpacker sources; /* their count, and their ranks */
};

struct arrival {
    ticks begin;
    struct place place;
};

static const struct arrival NOBODY = {INT64_MIN, {NONE, 0, 0}};

/* Who came when, for the few kinds of meeting in which the last is not all that matters. */
struct roll {
    ARRAY(struct arrival) arrivals; /* of the awaited members, if it is loose */
    struct arrival *by_rank; /* if it is local, or a scan; then each becomes the latest so far */
    ticks latest_end;        /* of the member that came last, if it is loose */
    bool is_local, has_prefixes, is_sorted;
};

/* A host has one for each of its meetings at once, and there may be millions. */
struct tally {
    struct arrival latest, last_back;
    ticks earliest_end;
    uint32_t latest_rank, present, awaited;
    uint32_t due;      /* the members, if it is a flaw that one is missing */
    struct roll *roll; /* or NULL */
};

static bool is_started(const struct stop *stop)
{
    return stop->kind == EVENT_COLLECTIVE_END &&
           stop->location->collectives.at[stop->reference].phase == COLLECTIVE_STARTS;
}

/* Of a collective's end. A non-blocking one meets the others where it starts. */
static enum role operation_of(const struct stop *stop)
{
    const struct collective *part = &stop->location->collectives.at[stop->reference];
    return part->phase == COLLECTIVE_BLOCKS   ? stop->call.role
           : part->phase == COLLECTIVE_STARTS ? part->role
                                              : ROLE_NONE;
}

static bool has_two_sides(const struct trace *trace, uint32_t communicator)
{
    return communicator != NONE && trace->communicators.at[communicator].other_group != NONE;
}

static uint32_t size_of(const struct trace *trace, uint32_t communicator)
{
    uint32_t other = trace->communicators.at[communicator].other_group;
    return trace_group_of(trace, communicator)->size +
           (other == NONE ? 0 : trace->groups.at[other].size);
}

static bool take_seat(struct matching *matching, const struct process *process,
                      const struct stop *stop, struct seat *seat)
{
    const struct trace *trace = matching->trace;
    if (stop->kind == EVENT_LEAVE) {
        seat->communicator = trace->world;
        seat->sequence = stop->call.role == ROLE_INIT ? SEQUENCE_INIT : SEQUENCE_FINALIZE;
    } else if (stop->kind == EVENT_DETAIL) {
        uint32_t window = stop->location->details.at[stop->reference].id;
        seat->communicator = trace->windows.at[window].communicator;
        uint32_t *count = ENTRY(matching->processes[process->id].sequences, window, 1);
        seat->sequence = pair(window + 1, (*count)++);
    } else {
        if (stop->call.role == ROLE_STOPPED) {
            const struct collective *missed = &stop->location->collectives.at[stop->reference];
            *ENTRY(matching->processes[process->id].sequences, missed->communicator, 0) +=
                missed->bytes_sent;
        }
        if (!role_meets(operation_of(stop)))
            return false;
        seat->communicator = stop->location->collectives.at[stop->reference].communicator;
        uint32_t *count = ENTRY(matching->processes[process->id].sequences, seat->communicator, 0);
        seat->sequence = SEQUENCE_FIRST + (*count)++;
    }
    if (seat->communicator == NONE)
        return false;
    const struct group *group = trace_group_of(trace, seat->communicator);
    uint32_t other = trace->communicators.at[seat->communicator].other_group;
    seat->rank = group_rank(group, process->id);
    /* Both sides of an inter-communicator meet as one, where no root sets one apart. */
    if (other != NONE &&
        (is_started(stop) || (stop->call.role != ROLE_BARRIER && stop->call.role != ROLE_N_TO_N)))
        return false;
    if (other != NONE && seat->rank == NONE &&
        group_rank(&trace->groups.at[other], process->id) != NONE)
        seat->rank = group->size + group_rank(&trace->groups.at[other], process->id);
    if (seat->rank == NONE || !group->size || group->members[0].process == NONE ||
        (size_of(trace, seat->communicator) == 1 && stop->kind != EVENT_LEAVE))
        return false;
    seat->host =
        group->processes[(seat->communicator + seat->sequence / MEETINGS_A_HOST) % group->size];
    if (seat->host == NONE)
        seat->host = group->members[0].process;
    return true;
}

static unsigned flags_of(const struct stop *stop, uint32_t rank)
{
    if (stop->kind != EVENT_COLLECTIVE_END)
        return PART_AWAITED | PART_ENDS;
    const struct collective *collective = &stop->location->collectives.at[stop->reference];
    bool sends = collective->bytes_sent, is_root = collective->root == rank;
    switch (operation_of(stop)) {
    case ROLE_N_TO_N:
        return !sends ? 0 : PART_AWAITED | (collective->bytes_received ? PART_ENDS : 0);
    case ROLE_NEIGHBOURS:
        return PART_LOCAL;
    case ROLE_ONE_TO_N:
        return is_root ? PART_AWAITED : 0;
    case ROLE_N_TO_ONE:
        return PART_ENDS | (sends ? PART_AWAITED : 0);
    case ROLE_SCAN:
        return PART_SCAN;
    default:
        return PART_AWAITED | PART_ENDS;
    }
}

static bool may_wait(const struct stop *stop, uint32_t rank)
{
    if (stop->kind != EVENT_COLLECTIVE_END || operation_of(stop) == ROLE_BARRIER ||
        operation_of(stop) == ROLE_NEW_COMMUNICATOR || operation_of(stop) == ROLE_FILE_COLLECTIVE)
        return true;
    const struct collective *collective = &stop->location->collectives.at[stop->reference];
    return collective->bytes_received &&
           (operation_of(stop) != ROLE_N_TO_ONE || collective->root == rank);
}

/* In MPI_Alltoallv and MPI_Alltoallw, in a neighbourhood or on an inter-communicator, a member may
 * exchange with only some of the others, and a library may make a communicator or use a file
 * without asking anyone. */
static bool is_loose(const struct trace *trace, const struct stop *stop)
{
    static const char dense[] = "MPI_Alltoall";
    const char *name =
        stop->call.role == ROLE_N_TO_N ? call_tree_name(&trace->tree, stop->call.path) : "";
    return stop->call.role == ROLE_NEW_COMMUNICATOR || stop->call.role == ROLE_FILE_COLLECTIVE ||
           stop->call.role == ROLE_NEIGHBOURS ||
           (stop->kind == EVENT_COLLECTIVE_END &&
            has_two_sides(trace, stop->location->collectives.at[stop->reference].communicator)) ||
           (strncmp(name, dense, strlen(dense)) == 0 && name[strlen(dense)]);
}

static bool must_wait(const struct trace *trace, const struct process *process,
                      const struct stop *stop, uint32_t rank)
{
    if (is_started(stop))
        return false;
    /* A call that was cut short has an end only because the reader gave it one. */
    if (stop->time == stop->location->end &&
        (process->flaws[FLAW_UNFINISHED] || process->flaws[FLAW_UNPAIRED_CALLS]))
        return false;
    /* MPI_Init and MPI_Finalize synchronise by custom alone, which a shared clock overrules. */
    if (stop->kind == EVENT_LEAVE)
        return !trace->has_one_clock;
    return may_wait(stop, rank) && !is_loose(trace, stop);
}

static void pack_sources(packet *out, const struct process *process, uint32_t communicator)
{
    uint32_t found = map_find(&process->neighbours.map, communicator, 0);
    id_array sources = found == NONE ? (id_array){0} : process->neighbours.values.at[found];
    pack(out, sources.count);
    EACH (rank, sources)
        pack(out, *rank);
}

void meetings_announce(struct matching *matching, const struct process *process,
                       const struct stop *stop)
{
    struct seat seat;
    if (!take_seat(matching, process, stop, &seat))
        return;
    packet *out = mail_to(matching->arrivals, process->id, seat.host);
    pack(out, seat.communicator);
    pack(out, seat.sequence);
    pack(out, seat.rank);
    pack(out, (uint64_t)stop->thread << PART_FLAG_BITS | flags_of(stop, seat.rank) |
                  (is_loose(matching->trace, stop) ? PART_LOOSE : 0) |
                  (is_started(stop) ? PART_STARTED : 0) |
                  (stop->call.role == ROLE_FILE_COLLECTIVE ? PART_FILE : 0) |
                  (must_wait(matching->trace, process, stop, seat.rank) ? PART_MUST_WAIT : 0));
    pack(out, stop->event);
    pack_signed(out, stop->begin);
    pack(out, stop->time - stop->begin);
    if (is_started(stop))
        pack_comeback(
            out, comeback_after(matching->trace, stop, &matching->processes[process->id].search),
            stop->event, stop->begin);
    if (flags_of(stop, seat.rank) & PART_LOCAL)
        pack_sources(out, process, seat.communicator);
}

static struct part unpack_part(struct unpacker *in, uint32_t process)
{
    struct part part = {.place.process = process};
    part.seat.communicator = unpack(in);
    part.seat.sequence = unpack(in);
    part.seat.rank = unpack(in);
    uint64_t thread_and_flags = unpack(in);
    part.place.thread = thread_and_flags >> PART_FLAG_BITS;
    part.flags = thread_and_flags & ((1 << PART_FLAG_BITS) - 1);
    part.place.event = unpack(in);
    part.begin = unpack_signed(in);
    part.end = part.begin + unpack(in);
    if (part.flags & PART_STARTED)
        part.comeback = unpack_comeback(in, part.place.event, part.begin);
    part.sources = *in;
    for (uint64_t count = part.flags & PART_LOCAL ? unpack(in) : 0; count > 0; count--)
        unpack(in);
    return part;
}

static void enrol(struct tally *tally, const struct part *part, uint32_t size)
{
    bool is_loose = (part->flags & PART_AWAITED) && (part->flags & PART_LOOSE);
    bool is_ranked = part->flags & (PART_LOCAL | PART_SCAN);
    if (!is_loose && !is_ranked)
        return;
    if (!tally->roll)
        tally->roll = NEW(struct roll, 1);
    struct roll *roll = tally->roll;
    if (is_loose)
        PUSH(roll->arrivals, (struct arrival){part->begin, part->place});
    if (tally->latest_rank == part->seat.rank)
        roll->latest_end = part->end;
    if (!is_ranked)
        return;
    roll->is_local |= (part->flags & PART_LOCAL) != 0;
    if (!roll->by_rank) {
        roll->by_rank = NEW(struct arrival, size);
        for (uint32_t rank = 0; rank < size; rank++)
            roll->by_rank[rank] = NOBODY;
    }
    roll->by_rank[part->seat.rank] = (struct arrival){part->begin, part->place};
}

static void count_part(struct tally *tally, const struct part *part, uint32_t size)
{
    if (!tally->present)
        *tally = (struct tally){NOBODY, NOBODY, INT64_MAX, NONE,
                                .due = part->seat.sequence >= SEQUENCE_FIRST ? size : 0};
    tally->present++;
    if (part->comeback.event && part->comeback.time > tally->last_back.begin)
        tally->last_back = (struct arrival){
            part->comeback.time, {part->place.process, part->place.thread, part->comeback.event}};
    tally->awaited += (part->flags & PART_AWAITED) != 0;
    if ((part->flags & PART_AWAITED) &&
        (part->begin > tally->latest.begin ||
         (part->begin == tally->latest.begin && part->seat.rank < tally->latest_rank))) {
        tally->latest = (struct arrival){part->begin, part->place};
        tally->latest_rank = part->seat.rank;
    }
    if (part->flags & PART_ENDS)
        tally->earliest_end = smaller(tally->earliest_end, part->end);
    enrol(tally, part, size);
}

static int by_begin(const void *left, const void *right)
{
    const struct arrival *a = left, *b = right;
    return a->begin != b->begin ? COMPARE(a->begin, b->begin)
                                : COMPARE(b->place.process, a->place.process);
}

/* A member that left before the last came can have waited only for one that came before that. */
static struct arrival last_before_end(struct roll *roll, const struct part *part)
{
    if (!roll->is_sorted)
        SORT(roll->arrivals, by_begin);
    roll->is_sorted = true;
    size_t low = 0, high = roll->arrivals.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (roll->arrivals.at[middle].begin <= part->end)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? roll->arrivals.at[low - 1] : (struct arrival){part->begin, part->place};
}

/* A blocking member that left before a neighbour came had nothing to get from it. */
static struct arrival last_source(const struct roll *roll, const struct part *part, uint32_t size)
{
    struct arrival last = NOBODY;
    struct unpacker in = part->sources;
    for (uint64_t count = unpack(&in); count > 0; count--) {
        uint64_t rank = unpack(&in);
        struct arrival source = rank < size ? roll->by_rank[rank] : NOBODY;
        if (rank != part->seat.rank && source.begin > last.begin &&
            (source.begin <= part->end || !(part->flags & PART_LOOSE)))
            last = source;
    }
    return last;
}

static struct arrival last_of_lower_ranks(struct roll *roll, const struct part *part, uint32_t size)
{
    if (!roll->has_prefixes)
        for (struct arrival *next = roll->by_rank + 1; next < roll->by_rank + size; next++)
            *next = next[-1].begin > next->begin ? next[-1] : *next;
    roll->has_prefixes = true;
    struct arrival last = roll->by_rank[part->seat.rank];
    if (last.place.process == part->place.process)
        last.place = NOBODY.place;
    return last;
}

/* A member that waits for the last ends with it. One that does its own I/O meanwhile is as far
 * ahead at the end as at the start. */
static bool ends_with_last(const struct tally *tally, const struct part *part)
{
    return part->end >= tally->latest.begin &&
           llabs(tally->roll->latest_end - part->end) <= (tally->latest.begin - part->begin) / 2;
}

static struct arrival last_awaited(const struct tally *tally, const struct part *part,
                                   uint32_t size)
{
    struct roll *roll = tally->roll;
    if (!roll)
        return tally->latest;
    if (part->flags & PART_FILE)
        return ends_with_last(tally, part) ? tally->latest : NOBODY;
    if (part->flags & PART_LOCAL)
        return last_source(roll, part, size);
    bool scans = !roll->is_local && (part->flags & PART_SCAN);
    struct arrival last = scans ? last_of_lower_ranks(roll, part, size) : tally->latest;
    return roll->arrivals.count && part->end < last.begin ? last_before_end(roll, part) : last;
}

/* Times travel as differences from the member's begin, which wrap for the two extremes.
 * Returns whether the member ended before it can have. */
static bool pack_reply(packet *out, const struct tally *tally, const struct part *part,
                       uint32_t size)
{
    struct arrival latest = last_awaited(tally, part, size);
    pack_place(out, latest.place);
    pack(out, tally->latest.begin <= tally->earliest_end && !(part->flags & PART_FILE) &&
                  !(tally->roll && tally->roll->is_local));
    pack_signed(out, (uint64_t)latest.begin - part->begin);
    bool is_of_file = tally->roll && (part->flags & PART_FILE);
    pack_signed(out, (uint64_t)(is_of_file ? tally->roll->latest_end : tally->earliest_end) -
                         part->begin);
    pack(out, tally->present);
    pack(out, tally->awaited);
    if (part->flags & PART_STARTED) {
        struct arrival back =
            tally->last_back.place.process == part->place.process ? NOBODY : tally->last_back;
        pack_place(out, back.place);
        pack_signed(out, (uint64_t)back.begin - part->begin);
    }
    return (part->flags & PART_MUST_WAIT) && part->end < latest.begin;
}

void meetings_settle(struct matching *matching, struct process *process)
{
    const struct trace *trace = matching->trace;
    struct mailbox *box = &matching->arrivals[process->id];
    SERIAL_TABLE(struct tally) tallies = {0};
    for (int answering = 0; answering < 2; answering++)
        EACH (letter, box->in)
            for (struct unpacker in = unpacker_of(&letter->bytes); unpack_more(&in);) {
                struct part part = unpack_part(&in, letter->from);
                uint32_t size = size_of(trace, part.seat.communicator);
                struct tally *tally =
                    SERIAL_ENTRY(tallies, part.seat.communicator, part.seat.sequence);
                if (answering)
                    matching->processes[process->id].saw_early_end |= pack_reply(
                        mail_to(matching->replies, process->id, letter->from), tally, &part, size);
                else
                    count_part(tally, &part, size);
            }
    EACH (tally, tallies.values) {
        process->flaws[FLAW_INCOMPLETE_COLLECTIVES] += tally->present < tally->due;
        if (!tally->roll)
            continue;
        heap_free(tally->roll->by_rank);
        RELEASE(tally->roll->arrivals);
        heap_free(tally->roll);
    }
    SERIAL_TABLE_RELEASE(tallies);
    mail_discard(box);
}

bool matching_next_meeting(struct matching *matching, const struct process *process,
                           const struct stop *stop, struct meeting *meeting)
{
    struct seat seat;
    if (!take_seat(matching, process, stop, &seat))
        return false;
    struct process_matches *matches = &matching->processes[process->id];
    const struct mailbox *box = &matching->replies[process->id];
    if (!matches->replies) {
        matches->replies = NEW(struct unpacker, box->in.count);
        for (size_t i = 0; i < box->in.count; i++)
            matches->replies[i] = unpacker_of(&box->in.at[i].bytes);
    }
    struct unpacker *in = &matches->replies[mail_from(box, seat.host) - box->in.at];
    meeting->communicator = seat.communicator;
    meeting->rank = seat.rank;
    meeting->latest = unpack_place(in);
    meeting->is_joint = unpack(in) && !has_two_sides(matching->trace, seat.communicator);
    meeting->latest_begin = (uint64_t)unpack_signed(in) + stop->begin;
    meeting->earliest_end = (uint64_t)unpack_signed(in) + stop->begin;
    meeting->present = unpack(in);
    meeting->awaited = unpack(in);
    meeting->last_back = is_started(stop) ? unpack_place(in) : NOBODY.place;
    meeting->last_back_time =
        is_started(stop) ? (ticks)((uint64_t)unpack_signed(in) + stop->begin) : NOBODY.begin;
    meeting->sequence = seat.sequence;
    meeting->is_awaited = flags_of(stop, seat.rank) & PART_AWAITED;
    meeting->may_wait = may_wait(stop, seat.rank) && (stop->call.role != ROLE_FILE_COLLECTIVE ||
                                                      meeting->latest.process != NONE);
    meeting->must_wait = must_wait(matching->trace, process, stop, seat.rank);
    return true;
}
