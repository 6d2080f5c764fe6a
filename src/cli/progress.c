#include "cli/progress.h"

#include "base/interruption.h"
#include "base/now.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { SECOND_NS = 1000000000, REFRESH_NS = SECOND_NS / 10, STACK_BYTES = 256 << 10 };

static pthread_t watcher;
static sem_t stop;
static bool is_watching;
static int64_t start_ns;
static _Atomic int covered; /* columns of the terminal */

enum { LONGEST_LINE = 128 };

/* Not through `stderr`, which would hide the line; and a signal handler may call it. */
static void put_line(const char *text, int length, int width, bool returns)
{
    char line[LONGEST_LINE + 8] = "\r";
    memset(line + 1, ' ', sizeof line - 1);
    memcpy(line + 1, text, length);
    line[1 + width] = '\r';
    if (write(STDERR_FILENO, line, 1 + width + returns) < 0)
        covered = 0;
}

static void clear_after_signal(const void *unused)
{
    (void)unused;
    if (covered)
        put_line("", 0, covered + (int)strlen("^C"), true);
}

static struct last_act clearing = {.run = clear_after_signal};

static void draw(const struct work_meter *meter, int64_t seconds)
{
    char share[16] = "", line[LONGEST_LINE];
    const char *stage = meter->stage;
    uint64_t done = meter->done, total = meter->total;
    if (total)
        snprintf(share, sizeof share, ", %d%%", (int)smaller(99, 100 * done / total));
    int length = snprintf(line, sizeof line, "nacre: %s%s (%d s)", stage, share, (int)seconds);
    /* A line that wraps could not be taken back. */
    struct winsize window;
    if (ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col > 0)
        length = (int)smaller(length, window.ws_col - 1);
    covered = (int)larger(covered, length);
    put_line(line, length, covered, false);
}

static void *watch(void *meter)
{
    for (;;) {
        int64_t due_ns = now_ns(CLOCK_REALTIME) + REFRESH_NS;
        if (sem_timedwait(&stop, &(struct timespec){due_ns / SECOND_NS, due_ns % SECOND_NS}) == 0)
            break;
        int64_t seconds = (now_ns(CLOCK_MONOTONIC) - start_ns) / SECOND_NS;
        if (seconds > 0)
            draw(meter, seconds);
    }
    if (covered)
        put_line("", 0, covered, true);
    covered = 0;
    return NULL;
}

static ssize_t hide_and_write(void *stream, const char *bytes, size_t size)
{
    progress_hide();
    return fwrite(bytes, 1, size, stream) == size && fflush(stream) == 0 ? (ssize_t)size : 0;
}

/* Long work may come between the call of a printing function and its first line. */
static void hide_at_output(FILE **stream, int buffering)
{
    FILE *front = fopencookie(*stream, "w", (cookie_io_functions_t){.write = hide_and_write});
    if (!front)
        return;
    fflush(*stream);
    setvbuf(front, NULL, buffering, BUFSIZ);
    *stream = front;
}

/* A pipe often ends in a pager. */
static bool may_reach_terminal(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode);
}

static void prepare_terminal(void)
{
    hide_at_output(&stderr, _IONBF);
    if (may_reach_terminal("/dev/stdout"))
        hide_at_output(&stdout, isatty(STDOUT_FILENO) ? _IOLBF : _IOFBF);
    interruption_hold();
    last_act_add(&clearing);
    interruption_allow();
}

void progress_show(const struct work_meter *meter)
{
    pid_t foreground = tcgetpgrp(STDERR_FILENO);
    if (is_watching || !isatty(STDERR_FILENO) || (foreground > 0 && foreground != getpgrp()))
        return;
    if (!start_ns) {
        start_ns = now_ns(CLOCK_MONOTONIC);
        prepare_terminal();
    }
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

void progress_yield_to(const char *path)
{
    if (may_reach_terminal(path))
        progress_hide();
}
