/* A recorded run's one-sided communication. The log does not say where each transfer ends, since
 * that follows from the synchronisation after it. */
#include "format/mpi_marks.h"
#include "trace/run/reading.h"

struct transfer {
    uint32_t window, target, operation;
};

typedef ARRAY(struct transfer) transfer_array;

struct state {
    uint32_t next_operation;
    TABLE(transfer_array) open;      /* by thread and window */
    TABLE(struct transfer) requests; /* by number, until they are done */
};

/* A mark, with its numbers checked and turned into the trace's. */
struct access {
    uint32_t window, target;
    const uint64_t *numbers;
};

static uint32_t communicator_named(const struct reading *reading, uint64_t number)
{
    const struct image *image = reading->image;
    return number < image->facts->communicator_count ? image->communicators[number] : NONE;
}

static transfer_array *open_transfers(struct reading *reading, struct state *state, uint32_t window)
{
    return ENTRY(state->open, reading->location - reading->process->threads.at, window);
}

static void start_transfer(struct reading *reading, struct state *state, enum detail_kind kind,
                           struct access access)
{
    struct transfer transfer = {access.window, access.target, state->next_operation++};
    location_add_detail(reading->location, reading->enter,
                        (struct detail){kind, .id = access.window, .peer = access.target,
                                        .operation = transfer.operation,
                                        .value = access.numbers[2]});
    if (access.numbers[3])
        *ENTRY(state->requests, access.numbers[3] - 1, 0) = transfer;
    else
        PUSH(*open_transfers(reading, state, access.window), transfer);
}

static void add_at_leave(struct reading *reading, struct detail detail)
{
    location_add_detail(reading->location, reading->leave, detail);
}

static void end_transfer(struct reading *reading, const struct transfer *transfer)
{
    add_at_leave(reading, (struct detail){DETAIL_TRANSFER_END, .id = transfer->window, .peer = NONE,
                                          .operation = transfer->operation});
}

static void end_request(struct reading *reading, struct state *state, uint64_t request)
{
    uint32_t found = map_find(&state->requests.map, request, 0);
    if (found == NONE)
        return;
    end_transfer(reading, &state->requests.values.at[found]);
    TABLE_REMOVE(state->requests, found);
}

/* Ends the transfers to one target, or to all. */
static void flush(struct reading *reading, struct state *state, uint32_t window, uint32_t target)
{
    transfer_array *open = open_transfers(reading, state, window);
    size_t kept = 0;
    EACH (transfer, *open)
        if (target == NONE || transfer->target == target)
            end_transfer(reading, transfer);
        else
            open->at[kept++] = *transfer;
    open->count = kept;
}

static void add_epoch(struct reading *reading, struct state *state, uint64_t kind,
                      struct access access)
{
    uint32_t named = communicator_named(reading, access.numbers[1]);
    uint32_t group = named == NONE ? NONE : reading->run->trace->communicators.at[named].group;
    if (kind == MARK_EPOCH_CLOSE)
        flush(reading, state, access.window, NONE);
    add_at_leave(reading, (struct detail){DETAIL_GROUP_SYNC, kind != MARK_EPOCH_OPEN,
                                          .id = access.window, .peer = group});
}

static void take_targeted(struct reading *reading, struct state *state, uint64_t kind,
                          struct access access)
{
    const struct trace *trace = reading->run->trace;
    const struct group *group =
        trace_group_of(trace, trace->windows.at[access.window].communicator);
    uint64_t rank = access.numbers[1] - 1;
    access.target = rank < group->size ? group->processes[rank] : NONE;
    bool is_known = access.target != NONE || !access.numbers[1];

    if (kind == MARK_PUT || kind == MARK_GET)
        start_transfer(reading, state, kind == MARK_PUT ? DETAIL_PUT : DETAIL_GET, access);
    if (is_known && (kind == MARK_FLUSH || kind == MARK_UNLOCK))
        flush(reading, state, access.window, access.target);
    if (is_known && (kind == MARK_LOCK || kind == MARK_UNLOCK))
        add_at_leave(reading,
                     (struct detail){kind == MARK_LOCK ? DETAIL_WINDOW_LOCK : DETAIL_WINDOW_UNLOCK,
                                     access.numbers[2] != 0, access.window, .peer = access.target});
}

static void take(struct reading *reading, void *state, const struct log_record *record)
{
    uint64_t kind = record->mark.kind;
    const uint64_t *numbers = record->mark.numbers;
    uint32_t communicator = communicator_named(reading, numbers[0]);
    struct access access = {map_find(&reading->run->windows, communicator, 0), NONE, numbers};
    if (!reading->in_call)
        return;
    bool goes_by_order = kind == MARK_WINDOW_BEGIN || kind == MARK_WINDOW_END ||
                         (kind >= MARK_EPOCH_OPEN && kind <= MARK_EXPOSURE_END);
    if (kind == MARK_NEIGHBOUR) {
        PUSH(*ENTRY(reading->process->neighbours, communicator, 0), smaller(numbers[1], NONE));
    } else if (goes_by_order && reading->control.has_missed_windows) {
        reading->process->flaws[FLAW_MISSED_WINDOWS] = true;
        if (kind == MARK_WINDOW_END || kind == MARK_EPOCH_CLOSE)
            flush(reading, state, access.window, NONE);
    } else if (kind == MARK_WINDOW_BEGIN) {
        location_add_detail(reading->location, reading->enter,
                            (struct detail){DETAIL_WINDOW_BEGIN, .id = NONE, .peer = NONE});
    } else if (kind == MARK_TRANSFER_DONE) {
        end_request(reading, state, numbers[0]);
    } else if (access.window == NONE) {
        return;
    } else if (kind == MARK_WINDOW_END) {
        flush(reading, state, access.window, NONE);
        add_at_leave(reading,
                     (struct detail){DETAIL_WINDOW_END, .id = access.window, .peer = NONE});
    } else if (kind >= MARK_EPOCH_OPEN && kind <= MARK_EXPOSURE_END) {
        add_epoch(reading, state, kind, access);
    } else {
        take_targeted(reading, state, kind, access);
    }
}

static void finish(struct reading *reading, void *context)
{
    (void)reading;
    struct state *state = context;
    EACH (transfers, state->open.values)
        RELEASE(*transfers);
    TABLE_RELEASE(state->open);
    TABLE_RELEASE(state->requests);
}

const struct mark_reader window_marks = {sizeof(struct state), take, finish};
