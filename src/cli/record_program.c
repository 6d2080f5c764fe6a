#include "cli/record.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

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

/* Launchers have too many options to parse, but few of their values name an executable. */
const char *program_measured(char *const command[])
{
    char path[PATH_MAX];
    if (!job_is_launcher(command[0]))
        return command[0];
    for (char *const *word = command + 1; *word; word++)
        if (**word != '-' && (program_find(*word, path) == 0 || check_executable(*word) == 0))
            return *word;
    return command[0];
}

static const char *elf_obstacle(int descriptor)
{
    ElfW(Ehdr) header;
    if (pread(descriptor, &header, sizeof header, 0) != sizeof header ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        return NULL;
    if (header.e_ident[EI_CLASS] != ELFCLASS64)
        return "is not a 64-bit program";
    for (int i = 0; i < header.e_phnum; i++) {
        ElfW(Phdr) segment;
        off_t offset = (off_t)(header.e_phoff + i * sizeof segment);
        if (pread(descriptor, &segment, sizeof segment, offset) != sizeof segment ||
            segment.p_type == PT_INTERP)
            return NULL;
    }
    return "is statically linked";
}

const char *program_obstacle(const char *path)
{
    struct stat file;
    if (stat(path, &file) == 0 && ((file.st_mode & S_ISUID && file.st_uid != getuid()) ||
                                   (file.st_mode & S_ISGID && file.st_gid != getgid())))
        return "is set-uid or set-gid";
    if (strncmp(basename(path), "ld-linux", strlen("ld-linux")) == 0)
        return NULL; /* the loader itself, which looks static */
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return NULL;
    const char *obstacle = elf_obstacle(descriptor);
    close(descriptor);
    return obstacle;
}
