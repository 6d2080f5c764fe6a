#include "record/unseen.h"

#include "record/clock.h"
#include "record/recorder.h"
#include "record/thread.h"

enum {
    LEAST_NS = 20000000,
    /* A recorded thread too runs a little before its beginning and after its end. */
    ALLOWED_NS_A_THREAD = 250000,
};

#define SENTENCE(share)                                                                            \
    "Over " share " of a process's CPU time is missing here. It was used by threads that Nacre "   \
    "cannot record, such as those that libc starts for asynchronous I/O."

/* There are few, so that the processes of a job share their notes. */
static const struct {
    int64_t one_part_in;
    const char *sentence;
} shares[] = {{2, SENTENCE("half")}, {10, SENTENCE("10%")}, {50, SENTENCE("2%")}};

static uint64_t start_ns; /* on the process's CPU clock, which an exec does not reset */
static int64_t seen_ns;   /* less what the clocks of the living threads show */

void unseen_start(void)
{
    start_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
    seen_ns = 0;
}

void unseen_begin_thread(uint64_t cpu_ns)
{
    __atomic_fetch_add(&seen_ns, ALLOWED_NS_A_THREAD - (int64_t)cpu_ns, __ATOMIC_SEQ_CST);
}

void unseen_end_thread(uint64_t cpu_ns)
{
    __atomic_fetch_add(&seen_ns, (int64_t)cpu_ns, __ATOMIC_SEQ_CST);
}

static void add_clock(const struct thread *thread, void *sum_ns)
{
    *(int64_t *)sum_ns += (int64_t)clock_ns(thread->cpu_clock);
}

/* In this order, threads that run or end meanwhile can only make less seem to be missing. */
void unseen_note(void)
{
    int64_t all_ns = (int64_t)(clock_ns(CLOCK_PROCESS_CPUTIME_ID) - start_ns), living_ns = 0;
    if (all_ns < LEAST_NS)
        return;
    threads_visit(add_clock, &living_ns);
    int64_t missing_ns = all_ns - living_ns - __atomic_load_n(&seen_ns, __ATOMIC_SEQ_CST);
    for (size_t i = 0; missing_ns >= LEAST_NS && i < sizeof shares / sizeof *shares; i++)
        if (missing_ns > all_ns / shares[i].one_part_in) {
            recorder_note(shares[i].sentence);
            return;
        }
}
