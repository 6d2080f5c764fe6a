/* A log's times count from its host's boot. Moving each host's by what its wall clock said lines
 * them up roughly, even where they exchange nothing; trace/clocks.h does the rest. */
#include "trace/run/reader.h"

#include <stdlib.h>

/* Processes of one host whose boot times differ by more are in different time namespaces. */
static const ticks same_boot_ns = 10000000;

/* More than from 1970 to now, for a host whose clock was never set. */
static const ticks most_shift_ns = INT64_C(1) << 61;

static uint64_t boot_of(const struct run *run, uint32_t process)
{
    const struct log_process *facts = run->processes.at[process].images->facts;
    return facts->realtime_ns - facts->begin_ns;
}

static ticks between_boots(const struct run *run, uint32_t from, uint32_t to)
{
    ticks distance = (ticks)(boot_of(run, to) - boot_of(run, from));
    return larger(-most_shift_ns, smaller(distance, most_shift_ns));
}

static void shift_process(struct process *process, ticks shift)
{
    EACH (location, process->threads) {
        EACH (time, location->block_times)
            *time += shift;
        location->begin += shift;
        location->end += shift;
    }
}

void run_line_up_clocks(struct run *run)
{
    struct trace *trace = run->trace;
    struct strings hosts = {0};
    TABLE(id_array) clocks = {0}; /* by host: the first process on each */
    uint32_t standard = NONE;
    trace->has_one_clock = true;
    EACH (process, trace->processes) {
        if (!process->is_recorded)
            continue;
        id_array *known = ENTRY(clocks, strings_intern(&hosts, process->host), 0);
        uint32_t first = process->id;
        EACH (other, *known)
            if (llabs(between_boots(run, process->id, *other)) < same_boot_ns)
                first = *other;
        if (first == process->id)
            PUSH(*known, first);
        if (standard == NONE)
            standard = first;
        trace->has_one_clock &= first == standard;
        process->clock_before = process->id - first;
        if (workers_owns(trace, process->id))
            shift_process(process, between_boots(run, standard, first));
    }
    EACH (known, clocks.values)
        RELEASE(*known);
    TABLE_RELEASE(clocks);
}
