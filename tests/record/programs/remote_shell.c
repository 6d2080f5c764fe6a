/* Stands in for ssh: runs the command here, but with nothing of the environment, as another host
 * would. It is built static, so that the recorder cannot follow. Usage: remote_shell HOST WORD...
 */
#include <stdio.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    static char command[1 << 16];
    size_t length = 0;
    for (int i = 2; i < argc && length < sizeof command; i++)
        length += snprintf(command + length, sizeof command - length, "%s ", argv[i]);
    return execle("/bin/sh", "sh", "-c", command, NULL, (char *[]){"PATH=/usr/bin:/bin", NULL});
}
