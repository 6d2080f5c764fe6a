/* Puts a module's snapshot into a run, whole or not at all. */
#include "symbols/symbols.h"

#include "base/interruption.h"
#include "symbols/extract.h"
#include "symbols/snapshot.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/random.h>
#include <unistd.h>

enum { TURN_POLL_US = 2000, TURN_MOST_POLLS = 2500 };

static bool exists(const char *path)
{
    return access(path, F_OK) == 0;
}

/* Keeps a node's ranks from all copying the same module at once. The lock only saves work, so go on
 * without it if the file system has none or its holder seems stuck. */
static void wait_for_turn(int folder_fd, const char *target)
{
    for (int i = 0; i < TURN_MOST_POLLS && !exists(target); i++) {
        if (flock(folder_fd, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK)
            return;
        usleep(TURN_POLL_US);
    }
}

/* Sets errno on failure. */
static bool write_atomically(const char *folder, const char *target, const struct elf_file *module,
                             const char *key, const char *path)
{
    /* Process ids repeat across hosts, and mkstemp would hide the file from the user's group. */
    uint64_t unique;
    if (getrandom(&unique, sizeof unique, GRND_NONBLOCK) != sizeof unique)
        unique = getpid();
    char temporary[PATH_MAX + NAME_MAX];
    snprintf(temporary, sizeof temporary, "%s/.%s.%" PRIx64, folder, key, unique);
    struct last_act removal;
    int fd = create_draft(temporary, &removal);
    if (fd < 0)
        return false;

    bool written = extract_write(module, key, path, fd);
    written = close(fd) == 0 && written && rename(temporary, target) == 0;
    int cause = errno;
    if (!written)
        unlink(temporary);
    last_act_remove(&removal);
    errno = cause;
    return written;
}

bool symbols_save(const char *folder, const char *key, const char *path, struct error *error)
{
    char target[PATH_MAX];
    if (!snapshot_path(target, folder, key))
        return error_set(error, "cannot save %s: its key is damaged, or %s is too long a path",
                         path, folder);
    if (exists(target))
        return true;
    struct elf_file module;
    if (!extract_open(&module, key, path, error))
        return false;

    mkdir(folder, 0777);
    int folder_fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool ok = folder_fd >= 0;
    if (ok) {
        wait_for_turn(folder_fd, target);
        ok = exists(target) || write_atomically(folder, target, &module, key, path);
    }
    if (!ok)
        error_set(error, "cannot save %s in %s: %s", path, folder, strerror(errno));
    if (folder_fd >= 0)
        close(folder_fd);
    elf_file_close(&module);
    return ok;
}
