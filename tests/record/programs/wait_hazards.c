/* Waits in every way that a signal can cut short. The argument names the case. Each prints what it
 * sees, and calls `work`. */
#include "work.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

DEFINE_WORK(work, 120)
DEFINE_WORK(brief_work, 0.03)

static int poller, sockets[2];
static sem_t semaphore;
static sigset_t no_signals;

static struct timespec in_ns(long ns)
{
    struct timespec time;
    clock_gettime(CLOCK_REALTIME, &time);
    time.tv_nsec += ns;
    return (struct timespec){time.tv_sec + time.tv_nsec / 1000000000, time.tv_nsec % 1000000000};
}

/* These pass the call's number on the stack, like the libcs that have one function for all blocking
 * calls. Each takes it as its seventh argument. */
long call_directly(void *, void *, long, long, long, long, long);
long call_through_routine(void *, void *, long, long, long, long, long);
__asm__(".text\n"
        "call_directly: mov 8(%rsp), %rax; syscall; ret\n"
        "call_through_routine: mov %rsi, %rcx; push %r9; mov 16(%rsp), %rsi; push %r8\n"
        "    mov %rdi, %rdx; call routine; add $16, %rsp; ret\n"
        "routine: mov %rsi, %rax; mov %rdx, %rdi; mov %rcx, %rsi; mov %r11, 8(%rsp); syscall; ret");

static long sleep_by(__typeof__(call_directly) *call, struct timespec *length)
{
    long result = call(length, NULL, 0, 0, 0, 0, SYS_nanosleep);
    errno = (int)-result;
    return result;
}

enum { WAYS = 14 };

/* Returns whether it was interrupted. */
static int wait_in_way(int way, int us)
{
    struct timespec length = {0, us * 1000L}, end = in_ns(length.tv_nsec);
    struct timeval timeout = {0, us};
    struct epoll_event event;
    char byte;
    errno = 0;
    long result = way == 0    ? usleep(us)
                  : way == 1  ? nanosleep(&length, &length)
                  : way == 2  ? poll(NULL, 0, us / 1000)
                  : way == 3  ? ppoll(NULL, 0, &length, &no_signals)
                  : way == 4  ? select(0, NULL, NULL, NULL, &timeout)
                  : way == 5  ? pselect(0, NULL, NULL, NULL, &length, &no_signals)
                  : way == 6  ? epoll_wait(poller, &event, 1, us / 1000)
                  : way == 7  ? epoll_pwait(poller, &event, 1, us / 1000, &no_signals)
                  : way == 8  ? sem_timedwait(&semaphore, &end)
                  : way == 9  ? sigtimedwait(&no_signals, NULL, &length)
                  : way == 10 ? syscall(SYS_nanosleep, &length, NULL)
                  : way == 11 ? sleep_by(call_directly, &length)
                  : way == 12 ? sleep_by(call_through_routine, &length)
                              : recv(sockets[0], &byte, 1, us < 1000 ? MSG_DONTWAIT : 0);
    return result < 0 && errno == EINTR;
}

static void prepare_waits(void)
{
    poller = epoll_create1(0);
    sem_init(&semaphore, 0, 0);
    socketpair(AF_UNIX, SOCK_STREAM, 0, sockets);
    struct timeval timeout = {0, 4000};
    setsockopt(sockets[0], SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
}

static void wait_every_way(int rounds, int us)
{
    for (int way = 0; way < WAYS; way++) {
        int interrupted = 0;
        for (int i = 0; i < rounds; i++) {
            brief_work();
            interrupted += wait_in_way(way, us);
        }
        printf("%d ", interrupted);
    }
}

static void short_waits(void)
{
    prepare_waits();
    wait_every_way(100, 1);
    work();
}

/* A late sample is rare, so this case makes them: when it is recorded above the kernel's tick, a
 * pipe sends the waiting thread the very signal that perf does. It cannot run unrecorded. */
static int pipe_ends[2];
static volatile sig_atomic_t is_over;

static void *feed_pipe(void *unused)
{
    /* A repeated call starts its time anew, so there must be pauses in which it can end. */
    for (char byte = 0; !is_over && write(pipe_ends[1], &byte, 1) == 1;)
        usleep(read(pipe_ends[0], &byte, 1) == 1 && ++byte % 8 ? 500 : 10000);
    return unused;
}

static void late_samples(void)
{
    prepare_waits();
    if (pipe(pipe_ends) != 0)
        return;
    fcntl(pipe_ends[0], F_SETOWN_EX, &(struct f_owner_ex){F_OWNER_TID, getpid()});
    fcntl(pipe_ends[0], F_SETSIG, SIGRTMAX - 4);
    fcntl(pipe_ends[0], F_SETFL, O_ASYNC);
    pthread_t thread;
    pthread_create(&thread, NULL, feed_pipe, NULL);
    wait_every_way(5, 3000);
    is_over = 1;
    pthread_join(thread, NULL);
}

/* Samples fall due while it runs, and arrive as it returns to the call that it has interrupted. */
static void work_in_handler(int number)
{
    (void)number;
    for (int i = 0; i < 100; i++)
        brief_work();
}

static void own_interruptions(void)
{
    prepare_waits();
    struct sigaction action = {.sa_handler = work_in_handler}, old;
    sigfillset(&action.sa_mask);
    sigaction(SIGALRM, &action, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 20000}, {0, 20000}}, NULL);
    for (int way = 0; way < WAYS - 1; way++)
        printf("%d", wait_in_way(way, 990000));
    printf(" %d %d", pause(), sigsuspend(&no_signals));
    alarm(0);
    sigaction(SIGALRM, NULL, &old);
    printf(" %d %d", old.sa_handler == work_in_handler,
           signal(SIGALRM, SIG_IGN) == work_in_handler);
    work();
}

static void work_long(int number)
{
    (void)number;
    work();
}

/* Samples that queue up behind a mask must not overflow into a fatal SIGIO. */
static void long_handler(void)
{
    struct sigaction action = {.sa_handler = work_long};
    sigfillset(&action.sa_mask);
    sigaction(SIGUSR1, &action, NULL);
    raise(SIGUSR1);
    work();
}

static void count_signals(void)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGUSR1);
    sigprocmask(SIG_BLOCK, &set, NULL);
    puts("ready");
    fflush(stdout);
    int count = sigwaitinfo(&set, NULL) > 0;
    while (sigtimedwait(&set, NULL, &(struct timespec){0, 200000000}) > 0)
        count++;
    printf("%d\n", count);
}

int main(int argc, char **argv)
{
    CASE(short_waits);
    CASE(late_samples);
    CASE(own_interruptions);
    CASE(long_handler);
    CASE(count_signals);
    return 0;
}
