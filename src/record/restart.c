#include "record/restart.h"

#include "record/next.h"
#include "record/processor.h"
#include "record/signals.h"

#include <errno.h>
#include <stdint.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

typedef void handler_function(int, siginfo_t *, void *);

static bool is_needed;
static handler_function *handlers[_NSIG];

/* x86-64 passes every handler all three arguments, so the action's flags can stay the program's. */
static void call_handler(int number, siginfo_t *info, void *context)
{
    processor_keep_interruption(context);
    __atomic_load_n(&handlers[number], __ATOMIC_RELAXED)(number, info, context);
}

static bool can_wrap(int number)
{
    return is_needed && number > 0 && number < _NSIG && signals_are_owned();
}

int restart_sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
    if (!is_needed || number <= 0 || number >= _NSIG)
        return NEXT(sigaction)(number, action, old);
    handler_function *previous = handlers[number];
    struct sigaction wrapped;
    if (action && action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN &&
        action->sa_sigaction != call_handler && can_wrap(number)) {
        __atomic_store_n(&handlers[number], action->sa_sigaction, __ATOMIC_RELAXED);
        wrapped = *action;
        wrapped.sa_sigaction = call_handler;
        action = &wrapped;
    }
    int result = NEXT(sigaction)(number, action, old);
    if (result == 0 && old && old->sa_sigaction == call_handler)
        old->sa_sigaction = previous;
    return result;
}

sighandler_t restart_adopt(int number, sighandler_t previous)
{
    struct sigaction action = {.sa_handler = previous};
    if (previous != SIG_ERR && action.sa_sigaction == call_handler)
        action.sa_sigaction = handlers[number];
    previous = action.sa_handler;
    if (previous != SIG_ERR && can_wrap(number) && NEXT(sigaction)(number, NULL, &action) == 0 &&
        action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN)
        restart_sigaction(number, &action, NULL);
    return previous;
}

void restart_start(bool uses_perf)
{
    struct utsname system;
    is_needed = uses_perf || (uname(&system) == 0 && strverscmp(system.release, "5.10") < 0);
    /* Other libraries' constructors have run. */
    for (int number = 1; is_needed && number < _NSIG; number++)
        if (number != SAMPLING_SIGNAL)
            restart_adopt(number, SIG_DFL);
}

/* The calls that SA_RESTART leaves out, and that have done nothing when they fail with EINTR. */
static bool can_repeat(long call)
{
    static const short calls[] = {SYS_nanosleep,     SYS_clock_nanosleep,
                                  SYS_pause,         SYS_poll,
                                  SYS_ppoll,         SYS_select,
                                  SYS_pselect6,      SYS_epoll_wait,
                                  SYS_futex,         SYS_epoll_pwait,
                                  SYS_rt_sigsuspend, SYS_rt_sigtimedwait,
                                  SYS_semop,         SYS_semtimedop,
                                  SYS_msgrcv,        SYS_msgsnd,
                                  SYS_read,          SYS_readv,
                                  SYS_write,         SYS_writev,
                                  SYS_recvfrom,      SYS_recvmsg,
                                  SYS_recvmmsg,      SYS_accept,
                                  SYS_accept4,       SYS_sendto,
                                  SYS_sendmsg,       SYS_sendmmsg,
                                  SYS_io_getevents,  PROCESSOR_EPOLL_PWAIT2};
    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++)
        if (calls[i] == call)
            return true;
    return false;
}

/* Such a signal is delivered once ours returns, and would have ended the call. One that the call's
 * own mask lets in is blocked again by then, and ends the repeated call. */
static bool program_has_signal_due(const ucontext_t *context)
{
    sigset_t pending;
    sigpending(&pending);
    for (int number = 1; number < _NSIG; number++) {
        struct sigaction action;
        if (number != SAMPLING_SIGNAL && sigismember(&pending, number) == 1 &&
            !sigismember(&context->uc_sigmask, number) &&
            NEXT(sigaction)(number, NULL, &action) == 0 && action.sa_handler != SIG_DFL &&
            action.sa_handler != SIG_IGN)
            return true;
    }
    return false;
}

void restart_if_interrupted(void *context)
{
    long call = is_needed ? processor_interrupted_call(context) : -1;
    if (!can_repeat(call))
        return;
    int saved_errno = errno;
    if (!program_has_signal_due(context))
        processor_repeat_call(context, call);
    errno = saved_errno;
}
