/* Stands in for ssh to a host of two_hosts.sh: it has a network, a name and a monotonic clock of
 * its own, and nothing of the caller's environment. It is built static, so that the recorder cannot
 * follow. Usage: enter_host [-OPTION]... HOST WORD... */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    int at = 1;
    while (at < argc - 1 && *argv[at] == '-')
        at++;
    char *host = argv[at];
    static char command[1 << 16];
    size_t length = snprintf(command, sizeof command, "hostname %s;", host);
    while (++at < argc && length < sizeof command)
        length += snprintf(command + length, sizeof command - length, " %s", argv[at]);
    return execle("/usr/bin/env", "env", "ip", "netns", "exec", host, "unshare", "--uts", "--time",
                  "--monotonic", strcmp(host, "a") == 0 ? "1000" : "90000", "--fork", "sh", "-c",
                  command, NULL, (char *[]){"PATH=/usr/bin:/bin:/usr/sbin:/sbin", "HOME=/", NULL});
}
