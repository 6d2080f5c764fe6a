#include "record/signals.h"

#include "record/next.h"
#include "record/restart.h"

#include <stdint.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/signalfd.h>
#include <unistd.h>

/* System V's functions are obsolete, but programs still call them. */
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

enum {
    AUXV_SIGNAL_FRAME_BYTES = 51, /* AT_MINSIGSTKSZ, which older headers lack */
    LARGEST_OLD_FRAME_BYTES = 3584,
    HANDLER_ENTRY_BYTES = 512, /* what the handler uses before it moves to its own stack */
};

static pid_t owner; /* the process in which the signal is ours, or 0 */
static struct sigaction program_action;
static bool mask_was_widened[_NSIG];

static __thread struct {
    bool seems_blocked;
    stack_t own_stack;
    stack_t seeming_stack; /* what the program is told while own_stack is installed */
} self;

bool signals_take_over(void (*handler)(int, siginfo_t *, void *))
{
    struct sigaction action = {.sa_sigaction = handler,
                               .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK};
    /* Unlike sigfillset, this also holds back the signal that cancels a thread. */
    memset(&action.sa_mask, 0xff, sizeof action.sa_mask);
    if (NEXT(sigaction)(SAMPLING_SIGNAL, &action, &program_action) != 0)
        return false;
    owner = getpid();
    return true;
}

void signals_deliver_to_program(int number, siginfo_t *info, void *context)
{
    struct sigaction action = program_action;
    if (action.sa_handler == SIG_IGN)
        return;
    if (action.sa_handler == SIG_DFL) {
        NEXT(sigaction)(number, &action, NULL);
        raise(number);
        return;
    }
    if (action.sa_flags & SA_RESETHAND)
        program_action.sa_handler = SIG_DFL;
    if (action.sa_flags & SA_SIGINFO)
        action.sa_sigaction(number, info, context);
    else
        action.sa_handler(number);
}

bool signals_seem_blocked(void)
{
    return self.seems_blocked;
}

void signals_inherit_blocked(bool blocked)
{
    self.seems_blocked = blocked;
}

static bool is_own_stack(const stack_t *stack)
{
    return !(stack->ss_flags & SS_DISABLE) && stack->ss_sp == self.own_stack.ss_sp;
}

/* Ours stands in where the program has no alternate stack, or one too small for the kernel's frame.
 */
static void stand_in_for(const stack_t *stack)
{
    size_t frame_bytes = getauxval(AUXV_SIGNAL_FRAME_BYTES);
    if (stack->ss_flags & SS_DISABLE)
        self.seeming_stack = (stack_t){.ss_flags = SS_DISABLE};
    else if (stack->ss_size <
             (frame_bytes ? frame_bytes : LARGEST_OLD_FRAME_BYTES) + HANDLER_ENTRY_BYTES)
        self.seeming_stack = *stack;
    else
        return;
    NEXT(sigaltstack)(&self.own_stack, NULL);
}

void signals_begin_thread(void *stack, size_t size)
{
    owner = getpid();
    stack_t present;
    sigaltstack(NULL, &present);
    self.own_stack = (stack_t){.ss_sp = stack, .ss_size = size};
    stand_in_for(&present);

    sigset_t set, old;
    sigemptyset(&set);
    sigaddset(&set, SAMPLING_SIGNAL);
    NEXT(pthread_sigmask)(SIG_UNBLOCK, &set, &old);
    self.seems_blocked |= sigismember(&old, SAMPLING_SIGNAL);
}

void signals_end_thread(void)
{
    stack_t present;
    if (NEXT(sigaltstack)(NULL, &present) == 0 && is_own_stack(&present))
        NEXT(sigaltstack)(&self.seeming_stack, NULL);
    self.own_stack = (stack_t){0};
}

EXPORTED int sigaltstack(const stack_t *stack, stack_t *old)
{
    stack_t present;
    int result = NEXT(sigaltstack)(stack, &present);
    if (result != 0)
        return result;
    if (is_own_stack(&present))
        present = self.seeming_stack;
    if (stack && self.own_stack.ss_sp)
        stand_in_for(stack);
    if (old)
        *old = present;
    return 0;
}

bool signals_are_owned(void)
{
    return owner == getpid();
}

static bool is_ours(int number)
{
    return number == SAMPLING_SIGNAL && signals_are_owned();
}

EXPORTED int sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
    if (is_ours(number)) {
        struct sigaction previous = program_action;
        if (action)
            program_action = *action;
        if (old)
            *old = previous;
        return 0;
    }
    /* An alternate stack was sized for one handler, so no sample may land on top of that. */
    struct sigaction widened;
    bool widens = owner && action && action->sa_flags & SA_ONSTACK &&
                  !sigismember(&action->sa_mask, SAMPLING_SIGNAL);
    if (widens) {
        widened = *action;
        sigaddset(&widened.sa_mask, SAMPLING_SIGNAL);
    }
    int result = restart_sigaction(number, widens ? &widened : action, old);
    if (result != 0)
        return result;
    if (old && mask_was_widened[number])
        sigdelset(&old->sa_mask, SAMPLING_SIGNAL);
    if (action)
        mask_was_widened[number] = widens;
    return 0;
}

static sighandler_t swap_handler(sighandler_t handler, int flags)
{
    sighandler_t previous = program_action.sa_handler;
    program_action = (struct sigaction){.sa_handler = handler, .sa_flags = flags};
    return previous;
}

EXPORTED sighandler_t signal(int number, sighandler_t handler)
{
    return is_ours(number) ? swap_handler(handler, SA_RESTART)
                           : restart_adopt(number, NEXT(signal)(number, handler));
}

/* What `signal` means in a program compiled as strict ISO C. */
EXPORTED sighandler_t __sysv_signal(int number, sighandler_t handler)
{
    return is_ours(number) ? swap_handler(handler, SA_RESETHAND | SA_NODEFER)
                           : restart_adopt(number, NEXT(__sysv_signal)(number, handler));
}

EXPORTED sighandler_t sysv_signal(int number, sighandler_t handler)
{
    return __sysv_signal(number, handler);
}

EXPORTED sighandler_t sigset(int number, sighandler_t handler)
{
    if (!is_ours(number))
        return restart_adopt(number, NEXT(sigset)(number, handler));
    self.seems_blocked = handler == SIG_HOLD;
    return self.seems_blocked ? program_action.sa_handler : swap_handler(handler, 0);
}

EXPORTED int sigignore(int number)
{
    if (!is_ours(number))
        return NEXT(sigignore)(number);
    swap_handler(SIG_IGN, 0);
    return 0;
}

static const sigset_t *without_ours(const sigset_t *set, sigset_t *copy)
{
    if (!owner || !set)
        return set;
    *copy = *set;
    sigdelset(copy, SAMPLING_SIGNAL);
    return copy;
}

static int change_mask(int (*next)(int, const sigset_t *, sigset_t *), int how, const sigset_t *set,
                       sigset_t *old)
{
    if (!owner)
        return next(how, set, old);
    bool named = set && sigismember(set, SAMPLING_SIGNAL), seemed_blocked = self.seems_blocked;
    sigset_t copy;
    int result = next(how, how == SIG_UNBLOCK ? set : without_ours(set, &copy), old);
    if (result != 0)
        return result;
    if (old && seemed_blocked)
        sigaddset(old, SAMPLING_SIGNAL);
    if (named || (set && how == SIG_SETMASK))
        self.seems_blocked = named && how != SIG_UNBLOCK;
    return 0;
}

EXPORTED int sigprocmask(int how, const sigset_t *set, sigset_t *old)
{
    return change_mask(NEXT(sigprocmask), how, set, old);
}

EXPORTED int pthread_sigmask(int how, const sigset_t *set, sigset_t *old)
{
    return change_mask(NEXT(pthread_sigmask), how, set, old);
}

EXPORTED int sigwait(const sigset_t *set, int *number)
{
    sigset_t copy;
    return NEXT(sigwait)(without_ours(set, &copy), number);
}

EXPORTED int sigwaitinfo(const sigset_t *set, siginfo_t *info)
{
    sigset_t copy;
    return NEXT(sigwaitinfo)(without_ours(set, &copy), info);
}

EXPORTED int sigtimedwait(const sigset_t *set, siginfo_t *info, const struct timespec *timeout)
{
    sigset_t copy;
    return NEXT(sigtimedwait)(without_ours(set, &copy), info, timeout);
}

EXPORTED int signalfd(int descriptor, const sigset_t *set, int flags)
{
    sigset_t copy;
    return NEXT(signalfd)(descriptor, without_ours(set, &copy), flags);
}
