#include "record/files.h"

#include "format/posix_marks.h"
#include "record/clock.h"
#include "record/recorder.h"
#include "record/texts.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    GENERATIONS = 1024, /* higher descriptors share them, which only costs a needless look */
    /* A raw system call can close a descriptor unseen, so no answer is trusted for longer. */
    TRUSTED_TICKS = 500 * ROUGH_TICKS_PER_US,
};

static uint32_t generations[GENERATIONS];

void files_forget(unsigned first, unsigned last)
{
    for (unsigned i = 0; i < GENERATIONS && i <= last - first; i++)
        __atomic_fetch_add(&generations[(first + i) % GENERATIONS], 1, __ATOMIC_RELAXED);
}

static bool read_link(struct file_table *table, const char *folder, int descriptor)
{
    char link[40], *at = link + sizeof link;
    *--at = 0;
    do
        *--at = (char)('0' + descriptor % 10);
    while (descriptor /= 10);
    for (size_t i = strlen(folder); i > 0; i--)
        *--at = folder[i - 1];
    ssize_t length = readlink(at, table->name, sizeof table->name - 1);
    table->name[length > 0 ? length : 0] = 0;
    return length > 0;
}

/* The first folder is quicker, but is empty once the main thread has ended. */
static const char *read_name(struct file_table *table, int descriptor)
{
    return read_link(table, "/proc/self/fd/", descriptor) ||
                   read_link(table, "/proc/thread-self/fd/", descriptor)
               ? table->name
               : "[unnamed file]";
}

/* The kernel's names for pipes and sockets are serial numbers, which tell a reader nothing. */
static const char *name_of(struct file_table *table, int descriptor, mode_t mode)
{
    if (S_ISSOCK(mode))
        return "[socket]";
    const char *name = read_name(table, descriptor);
    return S_ISFIFO(mode) && *name != '/' ? NAME_PIPE : name;
}

static bool look_up(struct file_table *table, struct open_file *file, int descriptor, bool is_known)
{
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return false;
    if (is_known && file->device == status.st_dev && file->inode == status.st_ino)
        return true;
    *file = (struct open_file){
        .text = text_number(&table->texts, name_of(table, descriptor, status.st_mode)),
        .is_stored = S_ISREG(status.st_mode) || S_ISBLK(status.st_mode),
        .descriptor = descriptor,
        .device = status.st_dev,
        .inode = status.st_ino};
    return file->text != LOG_WRITE_FAILED;
}

const struct open_file *files_find(struct file_table *table, int descriptor, uint64_t now_ticks)
{
    if (descriptor < 0)
        return NULL;
    struct open_file *file = &table->open[descriptor % REMEMBERED_FILES];
    uint32_t generation = __atomic_load_n(&generations[descriptor % GENERATIONS], __ATOMIC_RELAXED);
    bool is_known =
        file->checked_ticks && file->descriptor == descriptor && file->generation == generation;
    if (is_known && now_ticks - file->checked_ticks < TRUSTED_TICKS)
        return file;
    int saved_errno = errno;
    bool found = look_up(table, file, descriptor, is_known);
    errno = saved_errno;
    file->generation = generation;
    file->checked_ticks = found ? now_ticks : 0;
    return found ? file : NULL;
}
