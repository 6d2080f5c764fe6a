#include "format/inventory.h"

#include "base/files.h"
#include "base/packing.h"
#include "format/run_directory.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define FILE_WORD "file "
#define END_LINE "end %016" PRIx64 "\n"

enum { END_BYTES = 21, LARGEST_LIST = 256 << 20 };

static uint64_t mix(uint64_t sum, uint64_t word)
{
    sum ^= word;
    return (sum << 29 | sum >> 35) * 0x9e3779b97f4a7c15U;
}

/* Every report takes it of every log, for which zlib's is too slow. */
uint64_t inventory_checksum(const void *bytes, size_t size)
{
    const char *at = bytes;
    uint64_t sum = size, word;
    for (; size >= sizeof word; at += sizeof word, size -= sizeof word) {
        memcpy(&word, at, sizeof word);
        sum = mix(sum, word);
    }
    word = 0;
    if (size)
        memcpy(&word, at, size);
    return mix(sum, word) | 1;
}

uint64_t inventory_file_checksum(const char *path, uint64_t bytes)
{
    struct stat status;
    struct error ignored;
    int descriptor = regular_file_open(path, &status, &ignored);
    if (descriptor < 0)
        return 0;
    void *start = bytes <= (uint64_t)status.st_size
                      ? mmap(NULL, bytes, PROT_READ, MAP_PRIVATE, descriptor, 0)
                      : MAP_FAILED;
    close(descriptor);
    if (start == MAP_FAILED)
        return 0;
    uint64_t sum = inventory_checksum(start, bytes);
    munmap(start, bytes);
    return sum;
}

void inventory_add(struct inventory *inventory, const char *name, struct listed_file file)
{
    if (!strchr(name, '\n') && strings_intern(&inventory->names, name) == inventory->files.count)
        PUSH(inventory->files, file);
}

/* With a zero after it. Empty if it cannot be read. */
static packet read_text(const char *path)
{
    size_t room = smaller((int64_t)file_bytes(path), LARGEST_LIST);
    packet text = {NEW(uint8_t, room + 1), 0, room + 1};
    struct stat status;
    struct error ignored;
    int descriptor = room ? regular_file_open(path, &status, &ignored) : -1;
    if (descriptor >= 0) {
        text.count = larger(0, read(descriptor, text.at, room));
        close(descriptor);
    }
    return text;
}

static void add_line(packet *text, char *line)
{
    pack_bytes(text, line, strlen(line));
    heap_free(line);
}

void inventory_write(const struct inventory *inventory, const char *run, uint32_t rank)
{
    const char *path = rank == NONE ? heap_printf("%s/" RUN_MANIFEST, run)
                                    : heap_printf("%s/" RUN_CLAIMS_FOLDER "/%u", run, rank);
    packet text = read_text(path);
    size_t start = text.count;
    EACH (file, inventory->files)
        add_line(&text,
                 heap_printf(FILE_WORD "%" PRIu64 " %" PRIx64 " %s\n", file->bytes, file->checksum,
                             inventory->names.texts.at[file - inventory->files.at]));
    add_line(&text, heap_printf(END_LINE, inventory_checksum(text.at, text.count)));

    int descriptor = open(path, O_WRONLY | O_APPEND | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return;
    /* A part of a list would look like damage. */
    if (write(descriptor, text.at + start, text.count - start) != (ssize_t)(text.count - start))
        (void)!ftruncate(descriptor, (off_t)start);
    close(descriptor);
}

/* A list must not lead its reader out of the run. */
static bool is_file_in_folder(const char *name)
{
    const char *slash = strchr(name, '/');
    return *name != '.' && slash && slash != name && slash[1] && !strchr(slash + 1, '/');
}

static void take_lines(struct inventory *inventory, char *rest)
{
    for (char *line; (line = strsep(&rest, "\n"));) {
        if (strncmp(line, FILE_WORD, strlen(FILE_WORD)) != 0)
            continue;
        struct listed_file file;
        file.bytes = strtoull(line + strlen(FILE_WORD), &line, 10);
        file.checksum = strtoull(line, &line, 16);
        if (*line == ' ' && is_file_in_folder(line + 1))
            inventory_add(inventory, line + 1, file);
    }
}

static bool ends_with_checksum(packet text)
{
    if (text.count < END_BYTES)
        return false;
    char end[END_BYTES + 1];
    snprintf(end, sizeof end, END_LINE, inventory_checksum(text.at, text.count - END_BYTES));
    return memcmp(text.at + text.count - END_BYTES, end, END_BYTES) == 0;
}

static bool is_only_lines(packet text, size_t most)
{
    size_t lines = 0;
    EACH (byte, text)
        lines += *byte == '\n';
    return !text.count || (LAST(text) == '\n' && lines <= most);
}

/* `own_lines` is how many the file has before `record` ends. */
static void read_list(struct inventory *inventory, const char *path, size_t own_lines)
{
    packet text = read_text(path);
    if (ends_with_checksum(text))
        take_lines(inventory, (char *)text.at);
    else if (!is_only_lines(text, own_lines))
        PUSH(inventory->damaged_lists, path);
    RELEASE(text);
}

static void close_folder(void *folder)
{
    closedir(folder);
}

static int by_text(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

name_list inventory_folder(const char *run, const char *folder)
{
    name_list names = {0};
    DIR *entries = opendir(heap_printf("%s/%s", run, folder));
    if (!entries && errno == ENOMEM)
        fail(OUT_OF_MEMORY);
    if (entries)
        heap_adopt(entries, close_folder);
    for (const struct dirent *entry; entries && (entry = readdir(entries));)
        if (*entry->d_name != '.')
            PUSH(names, heap_printf("%s/%s", folder, entry->d_name));
    SORT(names, by_text);
    return names;
}

struct inventory inventory_read(const char *run)
{
    struct inventory inventory = {0};
    read_list(&inventory, heap_printf("%s/" RUN_MANIFEST, run), RUN_MANIFEST_LINES);
    name_list claims = inventory_folder(run, RUN_CLAIMS_FOLDER);
    EACH (claim, claims)
        if (!basename(*claim)[strspn(basename(*claim), "0123456789")])
            read_list(&inventory, heap_printf("%s/%s", run, *claim), 0);
    return inventory;
}
