/* Spawns a file that is neither a program nor a script, and prints the two errors. */
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <unistd.h>

int main(void)
{
    char *command[] = {"./plain", NULL};
    int file = creat(command[0], 0700);
    if (write(file, "true\n", 5) != 5 || close(file) != 0)
        return 1;
    pid_t child;
    printf("%d\n", posix_spawn(&child, command[0], NULL, NULL, command, NULL));
    printf("%d\n", posix_spawnp(&child, command[0], NULL, NULL, command, NULL));
    return 0;
}
