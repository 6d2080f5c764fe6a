/* Where every core has a rank, each millisecond that we take from one delays them all. */
#include "base/now.h"
#include "cli/record.h"

#include <sched.h>
#include <stdio.h>

enum { RUN_NS_PER_SPENT_NS = 1000 };

/* An idle core is not quite free: it may be the other half of the program's. */
enum { SPARE_NS_PER_SPENT_NS = 50 };

/* The count of runnable threads is the host's, so this errs towards no. */
static bool has_core_to_spare(void)
{
    FILE *file = fopen("/proc/loadavg", "re");
    if (!file)
        return false;
    int runnable;
    cpu_set_t cores;
    /* NOLINTNEXTLINE(cert-err34-c): the kernel wrote it. */
    bool is_spare = fscanf(file, "%*s %*s %*s %d", &runnable) == 1 &&
                    sched_getaffinity(0, sizeof cores, &cores) == 0 &&
                    runnable <= CPU_COUNT(&cores);
    fclose(file);
    return is_spare;
}

void allowance_resume(struct allowance *allowance, int64_t run_ns)
{
    allowance->run_ns = run_ns;
    allowance->cpu_ns = (int64_t)now_ns(CLOCK_THREAD_CPUTIME_ID);
}

bool allowance_remains(void *context)
{
    struct allowance *allowance = context;
    int64_t cpu_ns = (int64_t)now_ns(CLOCK_THREAD_CPUTIME_ID);
    allowance->spent_ns +=
        (cpu_ns - allowance->cpu_ns) / (allowance->had_spare_core ? SPARE_NS_PER_SPENT_NS : 1);
    allowance->cpu_ns = cpu_ns;
    if (allowance->spent_ns >= allowance->run_ns / RUN_NS_PER_SPENT_NS)
        return false;
    allowance->had_spare_core = has_core_to_spare();
    return true;
}
