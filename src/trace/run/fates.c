/* A log without an end is that of a process that was killed, or that still runs. On its own host
 * /proc tells which. Elsewhere only a courier can, by the signs of life that it leaves. */
#include "base/now.h"
#include "format/encoding.h"
#include "launch/process.h"
#include "trace/run/reader.h"

#include <stdlib.h>
#include <sys/utsname.h>
#include <time.h>

/* A courier looks every few seconds, and the hosts' wall clocks may differ by some more. */
static const int64_t longest_silence_ns = INT64_C(30000000000);

/* Other boots and time namespaces count the births of processes from another moment. */
static const int64_t same_boot_ns = 1000000000;

static bool is_within(uint64_t a, uint64_t b, uint64_t distance)
{
    return (a > b ? a - b : b - a) < distance;
}

static bool is_from_here(const struct log_process *facts)
{
    struct utsname system;
    return uname(&system) == 0 && strcmp(system.nodename, facts->host) == 0 &&
           is_within(facts->realtime_ns - facts->begin_ns,
                     now_ns(CLOCK_REALTIME) - now_ns(CLOCK_MONOTONIC), same_boot_ns);
}

static enum fate fate_of(const struct log_process *facts)
{
    if (facts->ending != LOG_UNFINISHED)
        return FATE_ENDED;
    if (facts->is_gone)
        return FATE_KILLED;
    struct process_status status;
    if (is_from_here(facts))
        return process_status((pid_t)facts->pid, &status) && status.birth == facts->birth &&
                       !status.is_dead
                   ? FATE_RUNNING
                   : FATE_KILLED;
    return is_within(facts->seen_realtime_ns, now_ns(CLOCK_REALTIME), longest_silence_ns)
               ? FATE_RUNNING
               : FATE_UNKNOWN;
}

void run_find_fate(struct image *image)
{
    const struct log_process *facts = image->facts;
    image->fate = fate_of(facts);
    image->end_ns = (ticks)facts->end_ns;

    /* A process that is blocked writes nothing, and has lived on all the same. */
    uint64_t alive_ns = facts->seen_realtime_ns;
    if (!alive_ns && image->fate == FATE_RUNNING)
        alive_ns = now_ns(CLOCK_REALTIME);
    bool is_whole = !facts->damaged && !facts->write_errno && !facts->reached_limit;
    if (image->fate != FATE_ENDED && is_whole && alive_ns > facts->realtime_ns &&
        alive_ns <= now_ns(CLOCK_REALTIME) + longest_silence_ns &&
        alive_ns - facts->realtime_ns < LOG_MOST_NS)
        image->end_ns =
            larger(image->end_ns, (ticks)(facts->begin_ns + alive_ns - facts->realtime_ns));
}
