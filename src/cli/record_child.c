#include "cli/record.h"

#include <errno.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* What users and batch systems send to end a job, or to warn it. */
static const int forwarded[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGTERM,
                                SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU};

static void become_command(char *const command[], char *const environment[], pid_t parent,
                           int report)
{
    /* SIGKILL cannot be passed on, but was meant for the program too. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    /* A signal for the group that came before the witness would reach the program twice. */
    char go;
    if (getppid() == parent && read(report, &go, sizeof go) > 0)
        execvpe(command[0], command, environment);
    int error = errno;
    _exit(write(report, &error, sizeof error) < 0);
}

int child_start(struct child *child, char *const command[], char *const environment[])
{
    int report[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, report) != 0)
        return errno;
    sigemptyset(&child->watched);
    sigaddset(&child->watched, SIGCHLD);
    for (size_t i = 0; i < sizeof forwarded / sizeof *forwarded; i++)
        sigaddset(&child->watched, forwarded[i]);
    sigset_t mask;
    sigprocmask(SIG_BLOCK, &child->watched, &mask);
    /* If SIGCHLD stayed ignored, the child's status would be lost. */
    sighandler_t on_child = signal(SIGCHLD, SIG_DFL);

    pid_t parent = getpid();
    child->pid = fork();
    if (child->pid == 0) {
        signal(SIGCHLD, on_child);
        sigprocmask(SIG_SETMASK, &mask, NULL);
        become_command(command, environment, parent, report[1]);
    }
    int error = child->pid < 0 ? errno : 0;
    close(report[1]);
    if (!error) {
        child->witness = witness_start(command);
        send(report[0], "", 1, MSG_NOSIGNAL);
        if (read(report[0], &error, sizeof error) > 0) {
            waitpid(child->pid, NULL, 0);
            witness_stop(&child->witness);
        }
    }
    close(report[0]);
    return error;
}

static bool child_has_had(const struct child *child, const siginfo_t *info)
{
    bool is_for_group = witness_has_seen(&child->witness, info);
    return info->si_pid == child->pid || (is_for_group && getpgid(child->pid) == getpgrp());
}

int child_wait(struct child *child)
{
    return child_wait_looking(child, NULL, NULL);
}

int child_wait_looking(struct child *child, void (*look)(void *), void *context)
{
    static const struct timespec between_looks = {10, 0};
    int status = 0;
    while (waitpid(child->pid, &status, WNOHANG) == 0) {
        siginfo_t info;
        int number = sigtimedwait(&child->watched, &info, look ? &between_looks : NULL);
        if (number < 0 && look)
            look(context);
        if (number > 0 && number != SIGCHLD && !child_has_had(child, &info))
            kill(child->pid, number);
    }
    witness_stop(&child->witness);
    /* One that came with the child's end was meant for the child. */
    while (sigtimedwait(&child->watched, NULL, &(struct timespec){0}) > 0)
        continue;
    sigprocmask(SIG_UNBLOCK, &child->watched, NULL);
    return status;
}

int child_imitate_end(int status)
{
    if (!WIFSIGNALED(status))
        return WEXITSTATUS(status);
    int number = WTERMSIG(status);
    /* Our core file would replace the program's. */
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    prctl(PR_SET_DUMPABLE, 0);
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, number);
    signal(number, SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &set, NULL);
    raise(number);
    return 128 + number;
}
