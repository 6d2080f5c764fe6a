/* The marks on where a thread ran, and on what its last call was waiting for. */
#include "trace/run/reading.h"

static void take_cpus(struct placement *placement, uint64_t word, uint64_t bits)
{
    if (word == 0)
        memset(placement->cpus, 0, sizeof placement->cpus);
    if (word < CPU_MASK_WORDS)
        placement->cpus[word] = bits;
}

/* A sample's copies share its switches, from the first on, as they share its absence. */
static void take_switches(struct reading *reading, uint64_t so_far)
{
    struct location *location = reading->location;
    if (so_far <= location->placement.switches || so_far > UINT32_MAX)
        return;
    size_t parts = smaller(location->samples.count, reading->control.last_sample_copies + 1);
    for (size_t i = 0; i < parts; i++)
        location->samples.at[location->samples.count - 1 - i].switches +=
            (so_far - location->placement.switches + i) / parts;
    reading->control.last_sample_copies = 0;
    location->placement.switches = so_far;
}

/* `message` has the log's numbers. */
static void add_awaited(struct reading *reading, struct request message)
{
    const struct image *image = reading->image;
    if (message.collective) {
        if (&reading->process->threads.at[message.thread] == reading->location)
            reading->location->awaited_collective = message.collective;
        return;
    }
    if (message.communicator >= image->facts->communicator_count ||
        image->communicators[message.communicator] == NONE)
        return;
    struct awaited awaited = {message.direction, ANY_PEER, message.tag, message.end};
    if (message.peer != LOG_NONE)
        awaited.peer = trace_peer(reading->run->trace, reading->process,
                                  image->communicators[message.communicator], message.peer);
    PUSH(reading->location->awaited, awaited);
}

static void take_awaited(struct reading *reading, uint64_t kind, const uint64_t *numbers)
{
    const struct request *request = NULL;
    if (kind == MARK_AWAITS_MESSAGE)
        add_awaited(reading, (struct request){.end = NONE,
                                              .direction = RECEIVING,
                                              .communicator = numbers[0],
                                              .peer = numbers[1] - 1,
                                              .tag = numbers[2] - 1});
    else if ((request = run_find_request(reading, numbers[0])))
        add_awaited(reading, *request);
}

static void take(struct reading *reading, void *state, const struct log_record *record)
{
    (void)state;
    struct location *location = reading->location;
    const uint64_t *numbers = record->mark.numbers;
    switch (record->mark.kind) {
    case MARK_CPUS:
        take_cpus(&location->placement, numbers[0], numbers[1]);
        break;
    case MARK_SWITCHES:
        take_switches(reading, numbers[0]);
        break;
    case MARK_CORE_WAIT:
        location->placement.core_wait = larger(0, (ticks)numbers[0]);
        break;
    case MARK_AWAITS_MESSAGE:
    case MARK_AWAITS_REQUEST:
        if (location->cut == CUT_IN_CALL)
            take_awaited(reading, record->mark.kind, numbers);
        break;
    default:
        break;
    }
}

const struct mark_reader placement_marks = {1, take, NULL};
