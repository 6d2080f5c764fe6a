#include "base/whole_file.h"

#include "base/interruption.h"
#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_NAMES_TRIED = 1000 };

struct draft {
    const char *target; /* where it goes, past any link */
    char *name;         /* NULL if the target is written directly */
    struct last_act removal;
    FILE *out;
    void (*print)(FILE *, void *);
    void *context;
};

static _Noreturn void refuse(const char *path, int cause)
{
    fail("cannot write %s: %s", path, strerror(cause));
}

static bool is_standard_output(const char *path)
{
    return strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0;
}

/* Whether the path is there, and is not to be replaced. */
static bool is_stream(const char *path)
{
    struct stat status;
    if (is_standard_output(path))
        return true;
    if (stat(path, &status) != 0) {
        if (errno != ENOENT || !*path)
            refuse(path, errno);
        return false;
    }
    if (S_ISDIR(status.st_mode))
        refuse(path, EISDIR);
    if (access(path, W_OK) != 0)
        refuse(path, errno);
    return !S_ISREG(status.st_mode);
}

/* Not mkstemp, whose files only their owner can read. */
static int create_beside(struct draft *draft, const char *path)
{
    char real[PATH_MAX];
    draft->target = heap_printf("%s", realpath(path, real) ? real : path);
    int folder_length = (int)(basename(draft->target) - draft->target);
    for (int i = 0; i < MOST_NAMES_TRIED; i++) {
        draft->name = heap_printf("%.*s.nacre-%d-%d", folder_length, draft->target, getpid(), i);
        int fd = create_draft(draft->name, &draft->removal);
        if (fd >= 0)
            return fd;
        if (errno != EEXIST)
            break;
    }
    refuse(path, errno);
}

void whole_file_check(const char *path)
{
    struct draft draft = {0};
    if (is_stream(path))
        return;
    close(create_beside(&draft, path));
    unlink(draft.name);
    last_act_remove(&draft.removal);
}

static void print_draft(void *context)
{
    struct draft *draft = context;
    draft->print(draft->out, draft->context);
}

/* Returns an errno. */
static int finish(FILE *out)
{
    int cause = fflush(out) != 0 ? errno : ferror(out) ? (errno ? errno : EIO) : 0;
    return fclose(out) != 0 && !cause ? errno : cause;
}

void whole_file_write(const char *path, void (*print)(FILE *out, void *context), void *context)
{
    struct draft draft = {.print = print, .context = context};
    int fd = is_standard_output(path) ? dup(STDOUT_FILENO)
             : is_stream(path)        ? open(path, O_WRONLY | O_CLOEXEC)
                                      : create_beside(&draft, path);
    struct stat earlier;
    if (draft.name && stat(draft.target, &earlier) == 0)
        fchmod(fd, earlier.st_mode & 0777);
    draft.out = fd < 0 ? NULL : fdopen(fd, "w");
    int cause = errno;
    struct error error;
    bool is_printed = !draft.out || heap_guard(heap_current(), print_draft, &draft, &error);
    if (draft.out)
        cause = finish(draft.out);
    else if (fd >= 0)
        close(fd);
    if (is_printed && !cause && draft.name && rename(draft.name, draft.target) != 0)
        cause = errno;
    if (draft.name && (!is_printed || cause))
        unlink(draft.name);
    last_act_remove(&draft.removal);
    if (!is_printed)
        fail("%s", error.text);
    if (cause)
        refuse(path, cause);
}
