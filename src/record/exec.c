/* Interposes the ways to start a program, so that the recorder follows whatever the environment has
 * become. All but system and popen may run after vfork, so they allocate only on the stack. */
#include "launch/daemons.h"
#include "launch/job.h"
#include "launch/program.h"
#include "record/blocking.h"
#include "record/clock.h"
#include "record/hooks.h"
#include "record/next.h"
#include "record/recorder.h"
#include "record/thread.h"

#include <errno.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#if !__GLIBC_PREREQ(2, 34)
int execveat(int folder, const char *path, char *const argv[], char *const envp[], int flags);
#endif

/* Declares `name`: the environment, with what the recorder needs added if that is missing. */
#define COMPLETE_ENVIRONMENT(name, environment)                                                    \
    size_t name##_size = injection_room(recorder_injection(), environment);                        \
    char *name##_room[name##_size + 1];                                                            \
    char **(name) = name##_size ? injection_apply(recorder_injection(), environment, name##_room)  \
                                : (char **)(environment)

/* Likewise for a command, which a launcher may be sending to another host. */
#define COMPLETE_COMMAND(name, words)                                                              \
    size_t name##_size = daemons_room(words);                                                      \
    char *name##_room[name##_size + 1];                                                            \
    char **(name) = name##_size ? daemons_rewrite(words, name##_room) : (char **)(words)

/* Volatile, or the compiler believes libc's header that the path cannot be null. */
static void check_program(const char *volatile path)
{
    int saved_errno = errno;
    if (*recorder_run() && path)
        program_note_obstacle(recorder_run(), path);
    errno = saved_errno;
}

/* Out of line, so that its buffer is gone when libc needs one: the stack may be small. */
__attribute__((noinline)) static void check_program_on_path(const char *file)
{
    char path[PATH_MAX];
    int saved_errno = errno;
    if (file && program_find(file, path) == 0)
        check_program(path);
    errno = saved_errno;
}

/* A shell forks to start a launcher, and that child is the launcher's process. */
static bool only_starts_launcher(const char *volatile path)
{
    enum { MOST_CPU_NS = 100000000 };
    return path && job_is_launcher(path) && clock_ns(CLOCK_PROCESS_CPUTIME_ID) < MOST_CPU_NS;
}

/* The new image has no handler at first, so a signal that was still on its way would kill it. */
static void before_exec(const char *path)
{
    if (!recorder_active())
        return;
    recorder_log.header->became_launcher = only_starts_launcher(path);
    if (current_thread)
        trigger_pause(current_thread);
    recorder_end(LOG_EXECED);
    if (current_thread)
        counters_forget(current_thread);
}

static int after_failed_exec(int result)
{
    int saved_errno = errno;
    recorder_resume();
    if (recorder_active() && current_thread) {
        counters_begin_thread(current_thread);
        trigger_resume(current_thread);
    }
    errno = saved_errno;
    return result;
}

EXPORTED int execve(const char *path, char *const argv[], char *const envp[])
{
    check_program(path);
    COMPLETE_ENVIRONMENT(complete, envp);
    COMPLETE_COMMAND(command, argv);
    before_exec(path);
    return after_failed_exec(NEXT(execve)(path, command, complete));
}

EXPORTED int execvpe(const char *file, char *const argv[], char *const envp[])
{
    check_program_on_path(file);
    COMPLETE_ENVIRONMENT(complete, envp);
    COMPLETE_COMMAND(command, argv);
    before_exec(file);
    return after_failed_exec(NEXT(execvpe)(file, command, complete));
}

EXPORTED int fexecve(int descriptor, char *const argv[], char *const envp[])
{
    COMPLETE_ENVIRONMENT(complete, envp);
    before_exec(NULL);
    return after_failed_exec(NEXT(fexecve)(descriptor, argv, complete));
}

EXPORTED int execveat(int folder, const char *path, char *const argv[], char *const envp[],
                      int flags)
{
    if (!NEXT(execveat)) {
        errno = ENOSYS;
        return -1;
    }
    COMPLETE_ENVIRONMENT(complete, envp);
    before_exec(path);
    return after_failed_exec(NEXT(execveat)(folder, path, argv, complete, flags));
}

EXPORTED int execv(const char *path, char *const argv[])
{
    return execve(path, argv, environ);
}

EXPORTED int execvp(const char *file, char *const argv[])
{
    return execvpe(file, argv, environ);
}

static int exec_list(int (*exec)(const char *, char *const[], char *const[]), const char *path,
                     const char *first, va_list *rest, bool environment_follows)
{
    va_list counting;
    va_copy(counting, *rest);
    size_t count = 0;
    for (const char *word = first; word; word = va_arg(counting, const char *))
        count++;
    va_end(counting);

    char *argv[count + 1];
    argv[0] = (char *)first;
    for (size_t i = 1; i <= count; i++)
        argv[i] = va_arg(*rest, char *);
    return exec(path, argv, environment_follows ? va_arg(*rest, char **) : environ);
}

#define DEFINE_EXEC_LIST(name, exec, environment_follows)                                          \
    EXPORTED int name(const char *path, const char *first, ...)                                    \
    {                                                                                              \
        va_list rest;                                                                              \
        va_start(rest, first);                                                                     \
        int result = exec_list(exec, path, first, &rest, environment_follows);                     \
        va_end(rest);                                                                              \
        return result;                                                                             \
    }

DEFINE_EXEC_LIST(execl, execve, false)
DEFINE_EXEC_LIST(execle, execve, true)
DEFINE_EXEC_LIST(execlp, execvpe, false)

EXPORTED int posix_spawn(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,
                         const posix_spawnattr_t *attributes, char *const argv[],
                         char *const envp[])
{
    check_program(path);
    COMPLETE_ENVIRONMENT(complete, envp);
    return NEXT(posix_spawn)(pid, path, actions, attributes, argv, complete);
}

EXPORTED int posix_spawnp(pid_t *pid, const char *file, const posix_spawn_file_actions_t *actions,
                          const posix_spawnattr_t *attributes, char *const argv[],
                          char *const envp[])
{
    check_program_on_path(file);
    COMPLETE_ENVIRONMENT(complete, envp);
    return NEXT(posix_spawnp)(pid, file, actions, attributes, argv, complete);
}

/* system and popen take no environment, and start the shell by a way that cannot be interposed. So
 * `environ` is replaced for a while. The copy is never freed, since other threads may be reading
 * it. */
struct loan {
    char **own, **lent;
};

static struct loan lend_environment(void)
{
    struct loan loan = {environ, NULL};
    size_t size = injection_room(recorder_injection(), environ);
    char **room = size ? malloc(size * sizeof *room) : NULL;
    if (room)
        environ = loan.lent = injection_apply(recorder_injection(), environ, room);
    return loan;
}

static void take_back(struct loan loan)
{
    if (loan.lent && environ == loan.lent)
        environ = loan.own;
}

EXPORTED int system(const char *command)
{
    struct loan loan = lend_environment();
    struct thread *thread = BLOCKING_ENTER(system, IO);
    int result = NEXT(system)(command);
    blocking_leave(thread);
    take_back(loan);
    return result;
}

EXPORTED FILE *popen(const char *command, const char *mode)
{
    struct loan loan = lend_environment();
    FILE *stream = NEXT(popen)(command, mode);
    take_back(loan);
    streams_watch_pipes(stream);
    return stream;
}
