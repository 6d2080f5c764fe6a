/* Uses signals and stacks in ways that have broken profilers. The argument names the case. Each
 * prints what it sees, and calls `work`. */
#include "work.h"

#include <errno.h>
#include <fenv.h>
#include <poll.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <ucontext.h>
#include <unistd.h>

DEFINE_WORK(work, 120)
DEFINE_WORK(brief_work, 0.3)

static volatile sig_atomic_t arrivals[_NSIG];

static void count_arrival(int number)
{
    arrivals[number]++;
}

static void sleeps(void)
{
    int interrupted = 0;
    for (int i = 0; i < 200; i++) {
        brief_work();
        interrupted += usleep(100) != 0;
        interrupted += nanosleep(&(struct timespec){0, 1000}, NULL) != 0;
        interrupted += poll(NULL, 0, i % 20 == 0) != 0;
    }
    work();
    printf("interrupted %d\n", interrupted);
}

static void own_profiler(void)
{
    signal(SIGPROF, count_arrival);
    setitimer(ITIMER_PROF, &(struct itimerval){{0, 1000}, {0, 1000}}, NULL);
    work();
    printf("had signals: %d\n", arrivals[SIGPROF] > 0);
}

static void reset_every_signal(void)
{
    for (int number = 1; number < _NSIG; number++) {
        struct sigaction old = {0};
        sigaction(number, &(struct sigaction){.sa_handler = SIG_IGN}, &old);
        printf("%d%d", old.sa_handler == SIG_DFL, signal(number, SIG_DFL) == SIG_IGN);
    }
    work();
}

static void catch_every_signal(void)
{
    for (int number = SIGRTMIN; number <= SIGRTMAX; number++)
        signal(number, count_arrival);
    work();
    for (int number = SIGRTMIN; number <= SIGRTMAX; number++) {
        raise(number);
        printf("%d ", arrivals[number]);
    }
}

static void *report_blocked(void *unused)
{
    work();
    sigset_t set;
    pthread_sigmask(SIG_SETMASK, NULL, &set);
    for (int number = 1; number < _NSIG; number++)
        printf("%d", sigismember(&set, number));
    printf(" pending %d\n", sigtimedwait(&set, NULL, &(struct timespec){0}));
    return unused;
}

static void block_every_signal(void)
{
    sigset_t set;
    sigfillset(&set);
    sigprocmask(SIG_BLOCK, &set, NULL);
    pthread_t thread;
    pthread_create(&thread, NULL, report_blocked, NULL);
    pthread_join(thread, NULL);
}

/* With a page below it that faults. */
static char *guarded_stack(size_t size)
{
    char *pages = mmap(NULL, size + 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
    mprotect(pages, 4096, PROT_NONE);
    return pages + 4096;
}

static char *volatile handler_frame;

static void note_frame(int number)
{
    (void)number;
    handler_frame = __builtin_frame_address(0);
}

static void alternate_stack(void)
{
    stack_t stack = {.ss_sp = guarded_stack(16384), .ss_size = 16384}, old;
    sigaltstack(&stack, &old);
    printf("had none: %d\n", old.ss_flags == SS_DISABLE);
    struct sigaction action = {.sa_handler = note_frame, .sa_flags = SA_ONSTACK};
    sigaction(SIGUSR1, &action, NULL);
    sigaction(SIGUSR1, NULL, &action);
    work();
    raise(SIGUSR1);
    printf("ran on it: %d, masks nothing: %d\n",
           (size_t)(handler_frame - (char *)stack.ss_sp) < stack.ss_size,
           sigisemptyset(&action.sa_mask));

    sigaltstack(&(stack_t){.ss_sp = guarded_stack(2048), .ss_size = 2048}, NULL);
    work();
    sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, &old);
    printf("size %zu\n", old.ss_size);
}

/* The stack has no room for a signal frame. */
static void tiny_fiber(void)
{
    static ucontext_t outside, fiber;
    brief_work(); /* binds its symbols, which needs a large stack */
    getcontext(&fiber);
    fiber.uc_stack = (stack_t){.ss_sp = guarded_stack(1024), .ss_size = 1024};
    fiber.uc_link = &outside;
    makecontext(&fiber, work, 0);
    swapcontext(&outside, &fiber);
}

static void registers(void)
{
    fesetround(FE_UPWARD);
    errno = EDOM;
    double sum = 0;
    for (int i = 1; i < 30000000; i++)
        sum += 1.0 / i;
    work();
    usleep(1);
    printf("%a %d %d\n", sum, errno, fegetround() == FE_UPWARD);
}

__attribute__((noinline)) static int descend(int depth)
{
    volatile int kept = depth;
    if (depth == 0)
        work();
    return depth ? descend(depth - 1) + kept % 2 : 0;
}

static void deep_recursion(void)
{
    printf("%d\n", descend(100000));
}

static sigjmp_buf escape;

static void jump_out(int number)
{
    siglongjmp(escape, number);
}

/* The buffer keeps the sleep's return address from being overwritten. */
__attribute__((noinline)) static void work_below_buffer(void)
{
    char buffer[1 << 14];
    __asm__ volatile("" : : "r"(buffer) : "memory");
    work();
    __asm__ volatile("" : : "r"(buffer) : "memory");
}

__attribute__((noinline)) static void sleep_below_buffer(void)
{
    char buffer[1 << 12];
    __asm__ volatile("" : : "r"(buffer) : "memory");
    sleep(100);
    __asm__ volatile("" : : "r"(buffer) : "memory");
}

static void jump_out_of_sleep(void)
{
    signal(SIGALRM, jump_out);
    if (!sigsetjmp(escape, 1)) {
        ualarm(20000, 0);
        sleep_below_buffer();
    }
    work_below_buffer();
}

static void *sleep_long(void *unused)
{
    sleep(100);
    return unused;
}

static void cancel_sleep(void)
{
    for (int i = 0; i < 20; i++) {
        pthread_t thread;
        void *result;
        pthread_create(&thread, NULL, sleep_long, NULL);
        usleep(i * 20);
        pthread_cancel(thread);
        pthread_join(thread, &result);
        printf("%d", result == PTHREAD_CANCELED);
    }
    work();
}

int main(int argc, char **argv)
{
    CASE(sleeps);
    CASE(own_profiler);
    CASE(reset_every_signal);
    CASE(catch_every_signal);
    CASE(block_every_signal);
    CASE(alternate_stack);
    CASE(tiny_fiber);
    CASE(registers);
    CASE(deep_recursion);
    CASE(jump_out_of_sleep);
    CASE(cancel_sleep);
    return 0;
}
