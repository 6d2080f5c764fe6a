#include "cli/progress.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

enum { SECOND_NS = 1000000000, REFRESH_NS = SECOND_NS / 10, STACK_BYTES = 256 << 10 };

static pthread_t watcher;
static sem_t stop;
static bool is_watching;
static int64_t start_ns;

static int64_t now_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * (int64_t)SECOND_NS + now.tv_nsec;
}

/* Returns how many columns the line now covers. */
static int draw(const struct work_meter *meter, int64_t seconds, int covered)
{
    char share[16] = "", line[128];
    const char *stage = meter->stage;
    uint64_t done = meter->done, total = meter->total;
    if (total)
        snprintf(share, sizeof share, ", %d%%", (int)smaller(99, 100 * done / total));
    int length = snprintf(line, sizeof line, "nacre: %s%s (%d s)", stage, share, (int)seconds);
    /* A line that wraps could not be taken back. */
    struct winsize window;
    if (ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col > 0)
        length = (int)smaller(length, window.ws_col - 1);
    fprintf(stderr, "\r%-*.*s", covered, length, line);
    return (int)larger(covered, length);
}

static void *watch(void *meter)
{
    int covered = 0;
    for (;;) {
        int64_t due_ns = now_ns(CLOCK_REALTIME) + REFRESH_NS;
        if (sem_timedwait(&stop, &(struct timespec){due_ns / SECOND_NS, due_ns % SECOND_NS}) == 0)
            break;
        int64_t seconds = (now_ns(CLOCK_MONOTONIC) - start_ns) / SECOND_NS;
        if (seconds > 0)
            covered = draw(meter, seconds, covered);
    }
    if (covered)
        fprintf(stderr, "\r%*s\r", covered, "");
    return NULL;
}

void progress_show(const struct work_meter *meter)
{
    if (!start_ns)
        start_ns = now_ns(CLOCK_MONOTONIC);
    pid_t foreground = tcgetpgrp(STDERR_FILENO);
    if (is_watching || !isatty(STDERR_FILENO) || (foreground > 0 && foreground != getpgrp()))
        return;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    sem_init(&stop, 0, 0);
    is_watching = pthread_create(&watcher, &attributes, watch, (void *)meter) == 0;
    pthread_attr_destroy(&attributes);
}

void progress_hide(void)
{
    if (!is_watching)
        return;
    sem_post(&stop);
    pthread_join(watcher, NULL);
    sem_destroy(&stop);
    is_watching = false;
}
