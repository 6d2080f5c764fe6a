#include "symbols/source_hashes.h"

#include "format/run_directory.h"
#include "symbols/elf_file.h"
#include "symbols/snapshot.h"
#include "symbols/symbols.h"

#include <dirent.h>
#include <fcntl.h>
#include <nettle/base16.h>
#include <nettle/sha2.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { DIGITS = 2 * SHA256_DIGEST_SIZE, NAME_DIGITS = 32, LARGEST_FILE = 64 << 20 };

#define NO_HASH "-"

static void hash_bytes(char digits[DIGITS + 1], const void *bytes, size_t size)
{
    struct sha256_ctx context;
    uint8_t digest[SHA256_DIGEST_SIZE];
    sha256_init(&context);
    sha256_update(&context, size, bytes);
    sha256_digest(&context, sizeof digest, digest);
    base16_encode_update(digits, sizeof digest, digest);
    digits[DIGITS] = 0;
}

/* From malloc, with a terminating zero; or NULL. */
static char *read_file(const char *path, struct stat *status)
{
    struct error ignored;
    int fd = regular_file_open(path, status, &ignored);
    if (fd < 0)
        return NULL;
    char *text = status->st_size <= LARGEST_FILE ? calloc(status->st_size + 1, 1) : NULL;
    if (text && read(fd, text, status->st_size) != status->st_size) {
        free(text);
        text = NULL;
    }
    close(fd);
    return text;
}

struct hash_list {
    struct source_times times;
    void *seen; /* a tsearch tree */
    FILE *out;
};

/* Whoever creates the list writes it. Each line stands alone, so one that is cut short does no
 * harm. */
static bool list_start(struct hash_list *list, const char *run, const char *key,
                       struct source_times times)
{
    char folder[PATH_MAX], path[PATH_MAX];
    *list = (struct hash_list){.times = times};
    if (snprintf(folder, sizeof folder, "%s/" RUN_SOURCES_FOLDER, run) >= PATH_MAX ||
        !snapshot_path(path, folder, key))
        return false;
    mkdir(folder, 0777);
    list->out = fopen(path, "wxe");
    return list->out;
}

static int compare_text(const void *left, const void *right)
{
    return strcmp(left, right);
}

static bool list_add(void *context, const char *file)
{
    struct hash_list *list = context;
    if (file[0] != '/' || strchr(file, '\n') || tfind(file, &list->seen, compare_text))
        return true;
    char *copy = strdup(file);
    if (copy && !tsearch(copy, &list->seen, compare_text))
        free(copy);
    struct stat status;
    char *text = read_file(file, &status);
    if (!text)
        return true;
    char digits[DIGITS + 1] = NO_HASH;
    if (status.st_mtime <= list->times.built && status.st_ctime <= list->times.started)
        hash_bytes(digits, text, status.st_size);
    free(text);
    return fprintf(list->out, "%s %s\n", digits, file) > 0;
}

static void list_end(struct hash_list *list)
{
    fclose(list->out);
    tdestroy(list->seen, free);
}

void source_hashes_save_module(const char *run, const char *key, const char *path,
                               struct source_times times)
{
    struct hash_list list;
    char folder[PATH_MAX];
    struct error ignored;
    snprintf(folder, sizeof folder, "%s/" RUN_MODULES_FOLDER, run);
    struct symbols *symbols = symbols_open(folder, key, path, &ignored);
    if (symbols && symbols_have_lines(symbols) && list_start(&list, run, key, times)) {
        symbols_each_file(symbols, list_add, &list);
        list_end(&list);
    }
    symbols_close(symbols);
}

void source_hashes_save_file(const char *run, const char *file, struct source_times times)
{
    struct hash_list list;
    char key[DIGITS + 1];
    hash_bytes(key, file, strlen(file));
    key[NAME_DIGITS] = 0;
    if (!list_start(&list, run, key, times))
        return;
    list_add(&list, file);
    list_end(&list);
}

static void close_folder(void *folder)
{
    closedir(folder);
}

/* NULL if it cannot be read. */
static char *read_onto_heap(const char *path, size_t *size)
{
    struct stat status;
    char *text = read_file(path, &status);
    if (text) {
        heap_adopt(text, free);
        *size = status.st_size;
    }
    return text;
}

struct source_hashes source_hashes_read(const char *run)
{
    struct source_hashes hashes = {0};
    char *path = heap_printf("%s/" RUN_SOURCES_FOLDER, run);
    DIR *folder = run_exists(run) ? opendir(path) : NULL;
    if (folder)
        heap_adopt(folder, close_folder);
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        size_t size;
        char *rest = read_onto_heap(heap_printf("%s/%s", path, entry->d_name), &size);
        for (char *line; (line = strsep(&rest, "\n"));) {
            const char *space = strchr(line, ' ');
            if (!space)
                continue;
            strings_intern(&hashes.lines, line);
            uint32_t file = strings_intern(&hashes.files, space + 1);
            if (file == hashes.digits.count)
                PUSH(hashes.digits, NULL);
            if (space - line == DIGITS)
                hashes.digits.at[file] = heap_printf("%.*s", DIGITS, line);
        }
    }
    return hashes;
}

const char *source_hashes_find(const struct source_hashes *hashes, const char *file)
{
    uint32_t known = strings_find(&hashes->files, file);
    return known == NONE ? NULL : hashes->digits.at[known];
}

enum source_state source_hashes_open(struct source_hashes *hashes, const char *file, char **text)
{
    uint32_t known = strings_find(&hashes->files, file);
    if (known == NONE || file[0] != '/')
        return SOURCE_UNKNOWN;
    if (!hashes->digits.at[known])
        return SOURCE_NEWER;
    size_t size;
    char digits[DIGITS + 1], *found = read_onto_heap(file, &size);
    if (!found)
        return SOURCE_GONE;
    hash_bytes(digits, found, size);
    if (strings_find(&hashes->lines, heap_printf("%s %s", digits, file)) == NONE)
        return SOURCE_CHANGED;
    *text = found;
    return SOURCE_MATCHES;
}
