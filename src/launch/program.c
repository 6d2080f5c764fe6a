#include "launch/program.h"

#include "format/run_directory.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
#include <unistd.h>

enum { SCRIPT_LINE_BYTES = 256 };

static int check_executable(const char *path)
{
    struct stat file;
    if (stat(path, &file) != 0)
        return errno;
    if (S_ISDIR(file.st_mode))
        return EISDIR;
    return S_ISREG(file.st_mode) && access(path, X_OK) == 0 ? 0 : EACCES;
}

int program_find(const char *name, char path[PATH_MAX])
{
    if (strchr(name, '/'))
        return snprintf(path, PATH_MAX, "%s", name) < PATH_MAX ? check_executable(path)
                                                               : ENAMETOOLONG;
    const char *folders = getenv("PATH");
    int error = ENOENT;
    for (const char *folder = folders ? folders : "/bin:/usr/bin", *end;; folder = end + 1) {
        end = strchrnul(folder, ':');
        int length = snprintf(path, PATH_MAX, "%.*s%s%s", (int)(end - folder), folder,
                              end > folder ? "/" : "", name);
        int result = length < PATH_MAX ? check_executable(path) : ENAMETOOLONG;
        if (result == 0)
            return 0;
        if (result == EACCES && access(path, F_OK) == 0)
            error = result;
        if (!*end)
            return error;
    }
}

/* Files are used by system calls, since libc's functions for that are cancellation points. */
static bool read_at(long descriptor, void *bytes, long size, uint64_t offset)
{
    return syscall(SYS_pread64, descriptor, bytes, size, offset) == size;
}

static const char *elf_obstacle(long descriptor)
{
    ElfW(Ehdr) header;
    if (!read_at(descriptor, &header, sizeof header, 0) ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        return NULL;
    if (header.e_ident[EI_CLASS] != ELFCLASS64)
        return "is not a 64-bit program";
    for (int i = 0; i < header.e_phnum; i++) {
        ElfW(Phdr) segment;
        if (!read_at(descriptor, &segment, sizeof segment, header.e_phoff + i * sizeof segment) ||
            segment.p_type == PT_INTERP)
            return NULL;
    }
    return "is statically linked";
}

static const char *privilege_obstacle(const char *path, const struct stat *file)
{
    if (prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) == 1)
        return NULL;
    if ((file->st_mode & S_ISUID && file->st_uid != getuid()) ||
        (file->st_mode & S_ISGID && file->st_gid != getgid()))
        return "is set-uid or set-gid";
    return getuid() != 0 && getxattr(path, "security.capability", NULL, 0) > 0
               ? "has file capabilities"
               : NULL;
}

/* Fills in the start of the file, with a zero after it. */
static const char *file_obstacle(const char *path, char start[SCRIPT_LINE_BYTES])
{
    struct stat file;
    memset(start, 0, SCRIPT_LINE_BYTES);
    /* The loader itself looks static. */
    if (stat(path, &file) != 0 || !S_ISREG(file.st_mode) ||
        strncmp(basename(path), "ld-linux", strlen("ld-linux")) == 0)
        return NULL;
    const char *obstacle = privilege_obstacle(path, &file);
    long descriptor = obstacle ? -1 : syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return obstacle;
    read_at(descriptor, start, SCRIPT_LINE_BYTES - 1, 0);
    obstacle = elf_obstacle(descriptor);
    syscall(SYS_close, descriptor);
    return obstacle;
}

const char *program_obstacle(const char *path)
{
    char start[SCRIPT_LINE_BYTES], unused[SCRIPT_LINE_BYTES];
    const char *obstacle = file_obstacle(path, start);
    if (strncmp(start, "#!", 2) != 0)
        return obstacle;
    char *interpreter = start + 2 + strspn(start + 2, " \t");
    interpreter[strcspn(interpreter, " \t\n")] = 0;
    return file_obstacle(interpreter, unused) ? "has a static or set-uid interpreter" : NULL;
}

void program_note_obstacle(const char *run, const char *path)
{
    const char *obstacle = program_obstacle(path), *name = basename(path);
    if (!obstacle)
        return;
    char note[strlen(run) + sizeof "/" RUN_UNMEASURED_FOLDER "/" + strlen(name)];
    char *end = stpcpy(stpcpy(note, run), "/" RUN_UNMEASURED_FOLDER);
    mkdir(note, 0777);
    stpcpy(stpcpy(end, "/"), name);
    long descriptor =
        syscall(SYS_openat, AT_FDCWD, note, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor < 0)
        return;
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur >= strlen(obstacle))
        syscall(SYS_write, descriptor, obstacle, strlen(obstacle));
    syscall(SYS_close, descriptor);
}
