/* A signal does not say whether it was sent to one process or to its group. The witness is one more
 * member of the group, which nobody has a reason to signal by itself. */
#include "cli/record.h"

#include <errno.h>
#include <stddef.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* A batch system may signal a job's processes one by one. */
static const struct timespec patience = {0, 20000000};

/* What pkill or killall sends to nacre by name must not look like a signal for the group. */
static void take_other_name(char *const command[])
{
    static const char name[] = "signal-witness";
    prctl(PR_SET_NAME, name);
    while (command[1])
        command++;
    char *first = program_invocation_name, *end = *command + strlen(*command);
    if (end - first < (ptrdiff_t)sizeof name)
        return;
    memset(first, 0, end - first);
    memcpy(first, name, sizeof name);
}

/* It ends with the socket, so also when its parent is killed. */
static void bear_witness(int socket)
{
    for (siginfo_t asked, own; recv(socket, &asked, sizeof asked, 0) == sizeof asked;) {
        sigset_t set;
        sigemptyset(&set);
        sigaddset(&set, asked.si_signo);
        bool has_seen = sigtimedwait(&set, &own, &patience) > 0 && own.si_code == asked.si_code;
        send(socket, &has_seen, sizeof has_seen, MSG_NOSIGNAL);
    }
}

struct witness witness_start(char *const command[])
{
    int sockets[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets) != 0)
        return (struct witness){-1, -1};
    pid_t pid = fork();
    if (pid == 0) {
        close(sockets[0]);
        take_other_name(command);
        bear_witness(sockets[1]);
        _exit(0);
    }
    close(sockets[1]);
    return (struct witness){pid, sockets[0]};
}

bool witness_has_seen(const struct witness *witness, const siginfo_t *info)
{
    bool has_seen = false;
    if (send(witness->socket, info, sizeof *info, MSG_NOSIGNAL) > 0 &&
        recv(witness->socket, &has_seen, sizeof has_seen, 0) > 0)
        return has_seen;
    /* With no witness, only the terminal's keys are known to be for the group. */
    return (info->si_signo == SIGINT || info->si_signo == SIGQUIT) && info->si_code == SI_KERNEL;
}

void witness_stop(const struct witness *witness)
{
    if (witness->socket >= 0)
        close(witness->socket);
    if (witness->pid > 0) {
        kill(witness->pid, SIGKILL); /* it may have been stopped with the group */
        waitpid(witness->pid, NULL, 0);
    }
}
