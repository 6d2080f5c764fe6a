#include "counters/overflow.h"

#include "counters/event_set.h"
#include "counters/identity.h"
#include "counters/perf_open.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <time.h>

enum { NO_SOURCE = -1, NO_TIMER = -1 };

/* Listeners are used again and never freed, so that the signal handler needs no lock. */
struct listener {
    struct listener *next;
    bool is_taken;
    int source; /* a descriptor; below NO_SOURCE for a timer */
    int calls;  /* handlers that are looking at it */
    int timer;
    uint64_t thread;
    struct overflow_sink sink;
    size_t member;
};

static struct listener *listeners;

int overflow_signal(void)
{
    return SIGRTMIN + 2;
}

static void on_signal(int number, siginfo_t *info, void *context)
{
    (void)number;
    if (info->si_code != SI_TIMER && info->si_code != POLL_IN && info->si_code != POLL_HUP)
        return;
    int source = info->si_code == SI_TIMER ? info->si_value.sival_int : info->si_fd;
    int saved_errno = errno;
    for (struct listener *listener = __atomic_load_n(&listeners, __ATOMIC_ACQUIRE); listener;
         listener = listener->next) {
        if (__atomic_load_n(&listener->source, __ATOMIC_RELAXED) != source)
            continue;
        __atomic_add_fetch(&listener->calls, 1, __ATOMIC_SEQ_CST);
        if (__atomic_load_n(&listener->source, __ATOMIC_SEQ_CST) == source &&
            listener->thread == thread_identity())
            listener->sink.notify(listener->sink.owner, listener->member, context);
        __atomic_sub_fetch(&listener->calls, 1, __ATOMIC_SEQ_CST);
    }
    errno = saved_errno;
}

static struct listener *take_listener(void)
{
    struct listener *listener = __atomic_load_n(&listeners, __ATOMIC_ACQUIRE);
    for (; listener; listener = listener->next)
        if (!__atomic_test_and_set(&listener->is_taken, __ATOMIC_ACQUIRE))
            return listener;
    if (!(listener = malloc(sizeof *listener)))
        return NULL;
    *listener = (struct listener){.is_taken = true, .source = NO_SOURCE};
    while (!__atomic_compare_exchange_n(&listeners, &listener->next, listener, true,
                                        __ATOMIC_RELEASE, __ATOMIC_RELAXED))
        continue;
    return listener;
}

static struct listener *listen_to(int source, struct overflow_sink sink, size_t member)
{
    struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_RESTART};
    struct listener *listener =
        sigaction(overflow_signal(), &action, NULL) == 0 ? take_listener() : NULL;
    if (!listener)
        return NULL;
    listener->timer = NO_TIMER;
    listener->thread = thread_identity();
    listener->sink = sink;
    listener->member = member;
    __atomic_store_n(&listener->source, source, __ATOMIC_SEQ_CST);
    return listener;
}

static struct listener *give_up(struct listener *listener)
{
    int error = errno;
    listener_end(listener);
    errno = error;
    return NULL;
}

struct listener *listen_to_event(int descriptor, struct overflow_sink sink, size_t member)
{
    struct listener *listener = listen_to(descriptor, sink, member);
    return listener && perf_send_signals(descriptor, overflow_signal()) ? listener
                                                                        : give_up(listener);
}

/* System calls, because an older glibc keeps its timer functions in another library. */
struct listener *listen_to_timer(long period_ns, struct overflow_sink sink)
{
    static unsigned timers_made;
    int source =
        NO_SOURCE - 1 - (int)(__atomic_fetch_add(&timers_made, 1, __ATOMIC_RELAXED) % (1U << 30));
    struct listener *listener = listen_to(source, sink, 0);
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID,
                             .sigev_signo = overflow_signal(),
                             .sigev_value.sival_int = source};
    event._sigev_un._tid = (pid_t)syscall(SYS_gettid);
    struct itimerspec times = {{0, period_ns}, {0, period_ns}};
    bool runs = listener &&
                syscall(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &listener->timer) == 0 &&
                syscall(SYS_timer_settime, listener->timer, 0, &times, NULL) == 0;
    return runs ? listener : give_up(listener);
}

void listener_end(struct listener *listener)
{
    if (!listener)
        return;
    __atomic_store_n(&listener->source, NO_SOURCE, __ATOMIC_SEQ_CST);
    if (identity_is_of_this_process(listener->thread)) {
        if (listener->timer != NO_TIMER)
            syscall(SYS_timer_delete, listener->timer);
        /* Its own thread may be ending it from within the sink. */
        while (listener->thread != thread_identity() &&
               __atomic_load_n(&listener->calls, __ATOMIC_SEQ_CST))
            sched_yield();
    }
    __atomic_clear(&listener->is_taken, __ATOMIC_RELEASE);
}
