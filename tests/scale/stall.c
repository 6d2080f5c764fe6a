/* Preloaded, it stalls the thread that closes, renames or lists a path like $STALL_AT. */
#include <dirent.h>
#include <dlfcn.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void stall_at(const char *path)
{
    const char *pattern = getenv("STALL_AT");
    if (!pattern || fnmatch(pattern, path, 0) != 0)
        return;
    dprintf(STDERR_FILENO, "stalled\n");
    for (;;)
        pause();
}

int fclose(FILE *stream)
{
    char link[64], path[PATH_MAX] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", fileno(stream));
    if (readlink(link, path, sizeof path - 1) > 0)
        stall_at(path);
    return ((typeof(fclose) *)dlsym(RTLD_NEXT, "fclose"))(stream);
}

DIR *opendir(const char *name)
{
    stall_at(name);
    return ((typeof(opendir) *)dlsym(RTLD_NEXT, "opendir"))(name);
}

int rename(const char *old, const char *new)
{
    stall_at(old);
    return ((typeof(rename) *)dlsym(RTLD_NEXT, "rename"))(old, new);
}
