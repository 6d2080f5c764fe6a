#include "cli/installation.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool installation_find(const char *name, char *path, struct error *error)
{
    char prefix[PATH_MAX];
    if (!realpath("/proc/self/exe", prefix))
        return error_set(error, "cannot find my own executable: %s", strerror(errno));
    for (int level = 0; level < 2 && strchr(prefix, '/'); level++)
        *strrchr(prefix, '/') = 0;
    if (snprintf(path, PATH_MAX, "%s/%s", prefix, name) >= PATH_MAX || access(path, R_OK) != 0)
        return error_set(error, "the installation is incomplete: cannot read %s", path);
    return true;
}
