/* Follows links between events. Each table is built when it is first needed, for one location or
 * process; only the matching of messages is for the whole trace. */
#include "library/library.h"

static const struct position nowhere = {NONE, NONE};

static void build_calls(void *context)
{
    struct public_location *shown = context;
    const struct location *location = shown->location;
    uint32_t *calls = shown->calls = heap_resize(NULL, location->events.count, sizeof *calls);
    for (uint32_t event = 0, open = NONE; event < location->events.count; event++) {
        calls[event] = open;
        if (event_kind(location, event) == EVENT_ENTER)
            open = event;
        else if (event_kind(location, event) == EVENT_LEAVE && open != NONE)
            open = calls[open];
    }
}

static int follow_call(struct nacre_trace *trace, struct position *at, enum nacre_link link)
{
    struct public_location *shown = &trace->locations.at[at->location];
    bool is_enter = event_kind(shown->location, at->event) == EVENT_ENTER;
    if (!is_enter || link == NACRE_LINK_CALLER) {
        int result = build_once(trace, &shown->has_calls, build_calls, shown);
        if (result)
            return result;
    }
    if (!is_enter)
        at->event = shown->calls[at->event];
    if (at->event != NONE && link == NACRE_LINK_LEAVE)
        at->event = event_leave(shown->location, at->event);
    else if (at->event != NONE && link == NACRE_LINK_CALLER)
        at->event = shown->calls[at->event];
    return 0;
}

static void pair_collective(struct public_location *shown, uint32_t *begin, uint32_t end)
{
    if (*begin == NONE)
        return;
    *ENTRY(shown->collectives, *begin, 0) = end;
    *ENTRY(shown->collectives, end, 0) = *begin;
    *begin = NONE;
}

static void build_collectives(void *context)
{
    struct public_location *shown = context;
    const struct location *location = shown->location;
    uint32_t begin = NONE, window_begin = NONE;
    TABLE_RELEASE(shown->collectives); /* of an attempt that ran out of memory */
    for (uint32_t event = 0; event < location->events.count; event++) {
        if (event_kind(location, event) == EVENT_COLLECTIVE_BEGIN)
            begin = event;
        else if (event_kind(location, event) == EVENT_COLLECTIVE_END)
            pair_collective(shown, &begin, event);
        else if (event_detail(location, event, DETAIL_WINDOW_BEGIN))
            window_begin = event;
        else if (event_detail(location, event, DETAIL_WINDOW_END))
            pair_collective(shown, &window_begin, event);
    }
}

static int follow_pair(struct nacre_trace *trace, struct position *at, enum nacre_link link)
{
    struct public_location *shown = &trace->locations.at[at->location];
    enum nacre_event_type kind = event_public_kind(trace, *at);
    bool is_end = nacre_event_type_matches(kind, NACRE_GROUP_END);
    const event_table *pairs = &shown->collectives;
    if (kind >= NACRE_RMA_PUT_START && kind <= NACRE_MPI_RMA_GET_END) {
        pairs = &shown->transfers;
        is_end = detail_at(shown->location, at->event)->kind == DETAIL_TRANSFER_END;
    } else if (is_end || nacre_event_type_matches(kind, NACRE_GROUP_BEGIN)) {
        int result = build_once(trace, &shown->has_collectives, build_collectives, shown);
        if (result)
            return result;
    } else {
        *at = nowhere;
        return 0;
    }
    if (is_end != (link == NACRE_LINK_END))
        at->event = partner_in(pairs, at->event);
    return 0;
}

struct ends_building {
    const struct process *process;
    struct public_process *shown;
};

static void build_ends(void *context)
{
    struct ends_building *building = context;
    const struct process *process = building->process;
    struct end_events *ends = building->shown->ends =
        heap_resize(NULL, process->ends.count, sizeof *ends);
    for (size_t end = 0; end < process->ends.count; end++)
        ends[end] = (struct end_events){nowhere, nowhere};
    struct position at = {.location = building->shown->first_location};
    EACH (location, process->threads) {
        for (at.event = 0; at.event < location->events.count; at.event++) {
            uint32_t end = event_message_end(location, at.event);
            if (end == NONE || event_detail(location, at.event, DETAIL_TESTED))
                continue;
            enum event_kind kind = event_kind(location, at.event);
            bool blocks = kind == EVENT_SEND || kind == EVENT_RECEIVE;
            bool requests = kind == EVENT_SEND_REQUEST || kind == EVENT_RECEIVE_REQUEST;
            if (blocks || requests)
                ends[end].start = at;
            if (!requests)
                ends[end].finish = at;
        }
        at.location++;
    }
}

/* Moves to the start or the finish of the message end that an event belongs to. */
static int follow_end(struct nacre_trace *trace, struct position *at, bool to_finish)
{
    const struct public_location *shown = &trace->locations.at[at->location];
    struct ends_building building = {shown->process, &trace->processes[shown->process->id]};
    int result = build_once(trace, &building.shown->has_ends, build_ends, &building);
    if (result)
        return result;
    const struct end_events *end =
        &building.shown->ends[event_message_end(shown->location, at->event)];
    *at = to_finish ? end->finish : end->start;
    return 0;
}

static int follow_request(struct nacre_trace *trace, struct position *at, enum nacre_link link)
{
    if (nacre_event_type_matches(event_public_kind(trace, *at), NACRE_GROUP_NONBLOCKING))
        return follow_end(trace, at, link == NACRE_LINK_COMPLETION);
    *at = nowhere;
    return 0;
}

static void build_matching(void *context)
{
    struct nacre_trace *trace = context;
    trace->matching = matching_new(trace->model);
}

int links_far_end(struct nacre_trace *trace, const struct process *process, uint32_t end,
                  struct far_end *far)
{
    int result = build_once(trace, &trace->has_matching, build_matching, trace);
    if (result || !matching_far_end(trace->matching, process, end, far))
        *far = (struct far_end){.place.process = NONE};
    return result;
}

static int follow_message(struct nacre_trace *trace, struct position *at, enum nacre_link link)
{
    const struct public_location *shown = &trace->locations.at[at->location];
    const struct process *process = shown->process;
    uint32_t id = event_message_end(shown->location, at->event);
    if (id == NONE || process->ends.at[id].channel == NO_CHANNEL ||
        (process->ends.at[id].flags & END_CANCELLED)) {
        *at = nowhere;
        return 0;
    }
    bool sends = process->channels.values.at[process->ends.at[id].channel].direction == SENDING;
    if (sends == (link == NACRE_LINK_SEND))
        return follow_end(trace, at, !sends);

    struct far_end far;
    int result = links_far_end(trace, process, id, &far);
    if (far.place.process == NONE) {
        *at = nowhere;
        return result;
    }
    *at = (struct position){trace->processes[far.place.process].first_location + far.place.thread,
                            far.place.event};
    bool is_posted =
        event_kind(trace->locations.at[at->location].location, at->event) == EVENT_RECEIVE_REQUEST;
    return is_posted ? follow_end(trace, at, true) : 0;
}

int nacre_trace_follow(struct nacre_trace *trace, const struct nacre_event *from,
                       enum nacre_link link, struct nacre_event *to)
{
    /* Each moves a position along its link, to event NONE if there is none. */
    static int (*const followers[])(struct nacre_trace *, struct position *,
                                    enum nacre_link) = {[NACRE_LINK_ENTER] = follow_call,
                                                        [NACRE_LINK_LEAVE] = follow_call,
                                                        [NACRE_LINK_CALLER] = follow_call,
                                                        [NACRE_LINK_REQUEST] = follow_request,
                                                        [NACRE_LINK_COMPLETION] = follow_request,
                                                        [NACRE_LINK_SEND] = follow_message,
                                                        [NACRE_LINK_RECEIVE] = follow_message,
                                                        [NACRE_LINK_BEGIN] = follow_pair,
                                                        [NACRE_LINK_END] = follow_pair};
    if (!from || (unsigned)link >= COUNT_OF(followers))
        return refuse(EINVAL, "the event is NULL, or there is no such sort of link");
    struct position at;
    int result = index_find(trace, from->location, from->index, &at);
    if (!result)
        result = followers[link](trace, &at, link);
    if (result)
        return result;
    return at.event == NONE ? refuse(ENOENT, "the event has no such link")
                            : event_write(trace, at, to);
}
