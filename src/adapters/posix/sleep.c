/* Records sleeps and polls of descriptors as calls, since sampling on CPU time cannot see them. */
#include "record/blocking.h"

#include <poll.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <unistd.h>

/* A thread that takes short naps for ever, as libraries' helpers do, would flood the log. After
 * this many in a row they are folded like failed polls. A nap may turn out long only because the
 * cores are busy, so a long one makes room for just a few more. */
enum { NAPS_KEPT = 1000, NAPS_AFTER_LONG = 20, NAP_MOST_TICKS = 10000 * ROUGH_TICKS_PER_US };

static __thread unsigned naps_in_a_row;

static struct thread *begin(struct call_type *type, struct unwind_caller caller, bool may_be_nap)
{
    struct thread *thread = blocking_begin(type, caller);
    if (!thread)
        return NULL;
    if (naps_in_a_row < NAPS_KEPT || !may_be_nap)
        call_enter(thread);
    thread_release(thread);
    return thread;
}

static void end(struct thread *thread)
{
    if (!thread || !call_resume(thread))
        return;
    if (clock_ticks() - thread->enter_ticks > NAP_MOST_TICKS)
        naps_in_a_row -= naps_in_a_row < NAPS_AFTER_LONG ? naps_in_a_row : NAPS_AFTER_LONG;
    else if (naps_in_a_row < NAPS_KEPT)
        naps_in_a_row++;

    if (naps_in_a_row == NAPS_KEPT)
        polls_fold(thread);
    else if (call_enter(thread))
        call_leave(thread);
    thread_release(thread);
}

#define RECORD_SLEEP_AS(call, function, may_be_nap, ...)                                           \
    static struct call_type type = {.name = #call, .family = CALL_FAMILY_SLEEP};                   \
    struct thread *thread = begin(&type, UNWIND_CALLER(), may_be_nap);                             \
    __auto_type result = NEXT(function)(__VA_ARGS__);                                              \
    end(thread);                                                                                   \
    return result
#define RECORD_SLEEP(function, ...) RECORD_SLEEP_AS(function, function, __VA_ARGS__)

EXPORTED unsigned sleep(unsigned seconds)
{
    RECORD_SLEEP(sleep, seconds == 0, seconds);
}

EXPORTED int usleep(useconds_t duration_us)
{
    RECORD_SLEEP(usleep, true, duration_us);
}

EXPORTED int nanosleep(const struct timespec *duration, struct timespec *left)
{
    RECORD_SLEEP(nanosleep, true, duration, left);
}

EXPORTED int clock_nanosleep(clockid_t clock, int flags, const struct timespec *time,
                             struct timespec *left)
{
    RECORD_SLEEP(clock_nanosleep, true, clock, flags, time, left);
}

EXPORTED int poll(struct pollfd *files, nfds_t count, int timeout_ms)
{
    RECORD_SLEEP(poll, true, files, count, timeout_ms);
}

EXPORTED int ppoll(struct pollfd *files, nfds_t count, const struct timespec *timeout,
                   const sigset_t *mask)
{
    RECORD_SLEEP(ppoll, true, files, count, timeout, mask);
}

/* What a fortified program calls in their place. */
EXPORTED int __poll_chk(struct pollfd *files, nfds_t count, int timeout_ms, size_t room);
int __poll_chk(struct pollfd *files, nfds_t count, int timeout_ms, size_t room)
{
    RECORD_SLEEP_AS(poll, __poll_chk, true, files, count, timeout_ms, room);
}

EXPORTED int __ppoll_chk(struct pollfd *files, nfds_t count, const struct timespec *timeout,
                         const sigset_t *mask, size_t room);
int __ppoll_chk(struct pollfd *files, nfds_t count, const struct timespec *timeout,
                const sigset_t *mask, size_t room)
{
    RECORD_SLEEP_AS(ppoll, __ppoll_chk, true, files, count, timeout, mask, room);
}

EXPORTED int select(int count, fd_set *reads, fd_set *writes, fd_set *others,
                    struct timeval *timeout)
{
    RECORD_SLEEP(select, true, count, reads, writes, others, timeout);
}

EXPORTED int pselect(int count, fd_set *reads, fd_set *writes, fd_set *others,
                     const struct timespec *timeout, const sigset_t *mask)
{
    RECORD_SLEEP(pselect, true, count, reads, writes, others, timeout, mask);
}

EXPORTED int epoll_wait(int set, struct epoll_event *events, int most, int timeout_ms)
{
    RECORD_SLEEP(epoll_wait, true, set, events, most, timeout_ms);
}

EXPORTED int epoll_pwait(int set, struct epoll_event *events, int most, int timeout_ms,
                         const sigset_t *mask)
{
    RECORD_SLEEP(epoll_pwait, true, set, events, most, timeout_ms, mask);
}
