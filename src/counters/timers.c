#include "counters/timers.h"

#include "counters/file_counter.h"
#include "counters/x86_64.h"

#include <limits.h>
#include <string.h>
#include <time.h>

enum { CALIBRATION_NS = 200000, PAIR_TRIES = 4 };

static long long read_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

long long timer_real_ns(void)
{
    return read_ns(CLOCK_MONOTONIC);
}

long long timer_real_cycles(void)
{
    return (long long)read_time_stamp();
}

long long timer_virtual_ns(void)
{
    return read_ns(CLOCK_THREAD_CPUTIME_ID);
}

long long timer_virtual_cycles(void)
{
    double cycles_per_ns = timer_cycles_per_second() / 1e9;
    return (long long)((double)timer_virtual_ns() * cycles_per_ns);
}

struct moment {
    long long cycles, ns;
};

/* Of a few tries, the one that was least disturbed. */
static struct moment read_both(void)
{
    struct moment best = {0};
    long long least = LLONG_MAX;
    for (int i = 0; i < PAIR_TRIES; i++) {
        long long before = timer_real_cycles(), ns = timer_real_ns();
        long long taken = timer_real_cycles() - before;
        if (taken < least) {
            least = taken;
            best = (struct moment){before + taken / 2, ns};
        }
    }
    return best;
}

double timer_cycles_per_second(void)
{
    static long long known_rate;
    long long rate = __atomic_load_n(&known_rate, __ATOMIC_RELAXED);
    if (rate)
        return (double)rate;
    struct moment first = read_both(), last;
    do
        last = read_both();
    while (last.ns - first.ns < CALIBRATION_NS);
    long long measured =
        (long long)(1e9 * (double)(last.cycles - first.cycles) / (double)(last.ns - first.ns));
    /* The first answer stands, or virtual cycles could go back. */
    bool is_first = __atomic_compare_exchange_n(&known_rate, &rate, measured, false,
                                                __ATOMIC_RELAXED, __ATOMIC_RELAXED);
    return (double)(is_first ? measured : rate);
}

bool timer_real_is_fast(void)
{
    char source[64];
    read_first_line("/sys/devices/system/clocksource/clocksource0/current_clocksource", source,
                    sizeof source);
    return strstr(source, "tsc") || strcmp(source, "kvm-clock") == 0;
}
