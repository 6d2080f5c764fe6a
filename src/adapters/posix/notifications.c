/* For SIGEV_THREAD, libc starts a thread by a way that cannot be interposed. So it is given a relay
 * to call, which starts recording and then calls the program's function. A relay stands for one
 * function for good, since a call may come after its timer is gone, and the value stays as it was.
 *
 * Asynchronous I/O is left alone: libc reads that sigevent late, from the program's own memory. */
#include "adapters/libraries.h"
#include "record/next.h"
#include "record/recorder.h"
#include "record/thread.h"

#include <dlfcn.h>
#include <errno.h>
#include <mqueue.h>
#include <signal.h>

typedef void callback(union sigval);

/* clang-format off */
#define RELAYS(X) \
    X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13) X(14) X(15)
/* clang-format on */

#define DECLARE_RELAY(number) static callback relay_##number;
#define LIST_RELAY(number) relay_##number,
RELAYS(DECLARE_RELAY)
static callback *const relays[] = {RELAYS(LIST_RELAY)};

enum { RELAY_COUNT = sizeof relays / sizeof *relays };

static callback *functions[RELAY_COUNT];

CALLS_PROGRAM static void pass_on(int relay, union sigval value)
{
    threads_are_several = true;
    if (recorder_active())
        thread_adopt();
    __atomic_load_n(&functions[relay], __ATOMIC_ACQUIRE)(value);
}

#define DEFINE_RELAY(number)                                                                       \
    static void relay_##number(union sigval value)                                                 \
    {                                                                                              \
        pass_on(number, value);                                                                    \
    }
RELAYS(DEFINE_RELAY)

/* The function itself, if all are taken. */
static callback *relay_for(callback *function)
{
    for (int i = 0; i < RELAY_COUNT; i++) {
        callback *found = NULL;
        if (__atomic_compare_exchange_n(&functions[i], &found, function, false, __ATOMIC_ACQ_REL,
                                        __ATOMIC_ACQUIRE) ||
            found == function)
            return relays[i];
    }
    return function;
}

/* Returns the event, or the copy. */
static struct sigevent *with_relay(const struct sigevent *event, struct sigevent *copy)
{
    if (!event || event->sigev_notify != SIGEV_THREAD || !event->sigev_notify_function ||
        !recorder_active() || thread_works_for_mpi(current_thread))
        return (struct sigevent *)event;
    *copy = *event;
    copy->sigev_notify_function = relay_for(event->sigev_notify_function);
    return copy;
}

/* An older glibc has these in librt, which may have come with a plug-in. Asked for no version, it
 * would give the oldest timer_create, whose timers are of another type. */
static void *find_next(void **known, const char *name, const char *version)
{
    void *function = __atomic_load_n(known, __ATOMIC_RELAXED);
    if (function)
        return function;
    int saved_errno = errno;
    function = dlvsym(RTLD_NEXT, name, version) ?: library_find_anywhere(name);
    dlerror();
    errno = saved_errno;
    __atomic_store_n(known, function, __ATOMIC_RELAXED);
    return function;
}

SINCE_GLIBC("2.3.3", timer_create);
int versioned_timer_create(clockid_t clock, struct sigevent *event, timer_t *timer)
{
    static void *known;
    __typeof__(timer_create) *next = find_next(&known, "timer_create", "GLIBC_2.3.3");
    struct sigevent copy;
    return next(clock, with_relay(event, &copy), timer);
}

SINCE_GLIBC("2.3.4", mq_notify);
int versioned_mq_notify(mqd_t queue, const struct sigevent *event)
{
    static void *known;
    __typeof__(mq_notify) *next = find_next(&known, "mq_notify", "GLIBC_2.3.4");
    struct sigevent copy;
    return next(queue, with_relay(event, &copy));
}
