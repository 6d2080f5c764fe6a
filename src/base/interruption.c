#include "base/interruption.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { DEEPEST_FOLDER = 8, MOST_SWEEPS = 100 };

static const int signals[] = {SIGINT, SIGTERM, SIGHUP};
enum { SIGNAL_COUNT = sizeof signals / sizeof *signals };

/* A mutex may not be taken in a handler. The lock guards the three below. */
static atomic_flag is_locked = ATOMIC_FLAG_INIT;
static struct last_act *acts;
static sigset_t mask_of_holder;
static bool has_handlers;

static void lock(void)
{
    while (atomic_flag_test_and_set(&is_locked))
        poll(NULL, 0, 1);
}

static sigset_t signal_set(void)
{
    sigset_t set;
    sigemptyset(&set);
    for (int i = 0; i < SIGNAL_COUNT; i++)
        sigaddset(&set, signals[i]);
    return set;
}

/* It keeps the lock, so that no other thread starts a file, or complains of one that is gone. */
static void end_by(int number)
{
    lock();
    for (const struct last_act *act = acts; act; act = act->next)
        act->run(act->context);
    sigset_t own;
    sigemptyset(&own);
    sigaddset(&own, number);
    signal(number, SIG_DFL);
    pthread_sigmask(SIG_UNBLOCK, &own, NULL);
    raise(number);
    _exit(128 + number); /* the first process of a container does not die of it */
}

/* A signal that is ignored, as under nohup, stays so. */
static void install_handlers(void)
{
    struct sigaction action = {.sa_handler = end_by, .sa_mask = signal_set()}, before;
    for (int i = 0; i < SIGNAL_COUNT; i++)
        if (sigaction(signals[i], NULL, &before) == 0 && before.sa_handler == SIG_DFL)
            sigaction(signals[i], &action, NULL);
    has_handlers = true;
}

void interruption_hold(void)
{
    sigset_t set = signal_set(), before;
    pthread_sigmask(SIG_BLOCK, &set, &before);
    lock();
    mask_of_holder = before;
    if (!has_handlers)
        install_handlers();
}

void interruption_allow(void)
{
    sigset_t before = mask_of_holder;
    atomic_flag_clear(&is_locked);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void last_act_add(struct last_act *act)
{
    act->next = acts;
    acts = act;
}

void last_act_remove(struct last_act *act)
{
    interruption_hold();
    struct last_act **link = &acts;
    while (*link && *link != act)
        link = &(*link)->next;
    if (*link)
        *link = act->next;
    interruption_allow();
}

static void remove_at(int folder, const char *name, int depth);

/* Not readdir, which allocates. */
/* NOLINTNEXTLINE(misc-no-recursion): DEEPEST_FOLDER bounds it. */
static void empty_folder(int folder, int depth)
{
    _Alignas(struct dirent64) char entries[2048];
    for (long size; (size = syscall(SYS_getdents64, folder, entries, sizeof entries)) > 0;)
        for (long at = 0; at < size;) {
            const struct dirent64 *entry = (const struct dirent64 *)(entries + at);
            if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
                remove_at(folder, entry->d_name, depth + 1);
            at += entry->d_reclen;
        }
}

/* NOLINTNEXTLINE(misc-no-recursion): DEEPEST_FOLDER bounds it. */
static void remove_at(int folder, const char *name, int depth)
{
    if (unlinkat(folder, name, 0) == 0 || depth == DEEPEST_FOLDER)
        return;
    int inner = openat(folder, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (inner < 0)
        return;
    empty_folder(inner, depth);
    close(inner);
    unlinkat(folder, name, AT_REMOVEDIR);
}

void remove_tree(const void *path)
{
    /* Other threads may still be adding files. */
    for (int sweep = 0; sweep < MOST_SWEEPS && access(path, F_OK) == 0; sweep++)
        remove_at(AT_FDCWD, path, 0);
}

int create_draft(const char *path, struct last_act *removal)
{
    *removal = (struct last_act){remove_tree, path, NULL};
    interruption_hold();
    int fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666), cause = errno;
    if (fd >= 0)
        last_act_add(removal);
    interruption_allow();
    errno = cause;
    return fd;
}
