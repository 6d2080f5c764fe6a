#include "record/clock.h"

#include "record/recorder.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum { ANCHOR_TRIES = 4, ANCHOR_MOST_TICKS = 200000 * ROUGH_TICKS_PER_US };

struct clock_state clock_state;

uint64_t clock_ns(clockid_t clock)
{
    struct timespec now = {0};
    int saved_errno = errno;
    clock_gettime(clock, &now);
    errno = saved_errno;
    return now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
}

void clock_choose(void)
{
    char source[32] = "";
    int descriptor = open("/sys/devices/system/clocksource/clocksource0/current_clocksource",
                          O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return;
    clock_state.uses_cycles = read(descriptor, source, sizeof source - 1) > 0 &&
                              strcmp(source, PROCESSOR_CLOCK_SOURCE "\n") == 0;
    close(descriptor);
}

void clock_start(void)
{
    clock_state.first_ticks = clock_ticks();
    clock_anchor();
}

void clock_anchor(void)
{
    /* An interrupt between the readings would spoil the pair, so the quickest of a few counts. */
    uint64_t ticks = 0, ns = 0, narrowest = UINT64_MAX;
    for (int i = 0; i < ANCHOR_TRIES; i++) {
        uint64_t before = clock_ticks(), now_ns = clock_ns(CLOCK_MONOTONIC);
        uint64_t width = clock_ticks() - before;
        if (width < narrowest) {
            narrowest = width;
            ticks = before + width / 2;
            ns = now_ns;
        }
    }
    /* A reader never has to extrapolate further than the span over which it knows the rate. */
    uint64_t span = ticks - clock_state.first_ticks;
    __atomic_store_n(&clock_state.anchor_due_ticks,
                     ticks + (span < ANCHOR_MOST_TICKS ? span : ANCHOR_MOST_TICKS),
                     __ATOMIC_RELAXED);
    log_define(&recorder_log, &(struct definition){DEFINE_ANCHOR, (uint64_t[]){ticks, ns}, 2, {0}});
}
