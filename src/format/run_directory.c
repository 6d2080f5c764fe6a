#include "format/run_directory.h"

#include "base/files.h"
#include "format/encoding.h"
#include "format/grow.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MANIFEST_TITLE "nacre run, format "

enum { MANIFEST_BYTES = 1024, MANIFEST_TRIES = 200, MANIFEST_PAUSE_US = 10000 };

/* A path that is too long comes out empty, which no system call accepts. */
static const char *inside(char path[PATH_MAX], const char *directory, const char *name)
{
    if (snprintf(path, PATH_MAX, "%s/%s", directory, name) >= PATH_MAX)
        *path = 0;
    return path;
}

static bool read_start(const char *path, char *text, size_t room, struct error *error)
{
    struct stat status;
    int descriptor = regular_file_open(path, &status, error);
    if (descriptor < 0)
        return false;
    ssize_t size = read(descriptor, text, room - 1);
    close(descriptor);
    text[size > 0 ? size : 0] = 0;
    return true;
}

static bool read_manifest(const char *directory, char text[MANIFEST_BYTES])
{
    char path[PATH_MAX];
    struct error ignored;
    return read_start(inside(path, directory, RUN_MANIFEST), text, MANIFEST_BYTES, &ignored);
}

static bool has_title(const char *manifest)
{
    return strncmp(manifest, MANIFEST_TITLE, strlen(MANIFEST_TITLE)) == 0;
}

bool run_exists(const char *directory)
{
    char text[MANIFEST_BYTES];
    return read_manifest(directory, text) && has_title(text);
}

static bool check_manifest(const char *directory, struct error *error)
{
    char text[MANIFEST_BYTES], path[PATH_MAX];
    if (access(directory, F_OK) != 0)
        return error_set(error, "cannot open %s: %s", directory, strerror(errno));
    if (access(inside(path, directory, RUN_MANIFEST), F_OK) != 0 &&
        (errno == ENOENT || errno == ENOTDIR) &&
        access(inside(path, directory, RUN_LOGS_FOLDER), F_OK) != 0)
        return error_set(error, "%s is not a run that 'nacre record' wrote, nor an OTF2 trace",
                         directory);
    if (!read_start(inside(path, directory, RUN_MANIFEST), text, sizeof text, error))
        return false;
    unsigned long version = has_title(text) ? strtoul(text + strlen(MANIFEST_TITLE), NULL, 10) : 0;
    if (version == 0)
        return error_set(error, "%s is not a run: %s is damaged, or is not Nacre's", directory,
                         path);
    if (version > FORMAT_VERSION)
        return error_set(error, "%s has format version %lu, newer than this release reads (%d)",
                         directory, version, FORMAT_VERSION);
    return true;
}

static bool ends_with(const char *text, const char *end)
{
    size_t length = strlen(text), end_length = strlen(end);
    return length >= end_length && strcmp(text + length - end_length, end) == 0;
}

static bool add_log(struct run_listing *listing, const char *folder, const char *name)
{
    char **logs = grown_by_one(listing->logs, listing->log_count, sizeof *logs);
    if (!logs)
        return false;
    listing->logs = logs;
    if (asprintf(&logs[listing->log_count], "%s/%s", folder, name) < 0)
        return false;
    listing->log_count++;
    return true;
}

static int compare_paths(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

bool run_list(const char *directory, struct run_listing *listing, struct error *error)
{
    *listing = (struct run_listing){0};
    if (!check_manifest(directory, error))
        return false;
    char path[PATH_MAX];
    DIR *folder = opendir(inside(path, directory, RUN_LOGS_FOLDER));
    if (!folder)
        return error_set(error, "cannot open %s: %s", path, strerror(errno));
    bool listed = true;
    for (struct dirent *entry; listed && (entry = readdir(folder));)
        if (ends_with(entry->d_name, LOG_SUFFIX))
            listed = add_log(listing, path, entry->d_name);
    closedir(folder);
    if (!listed) {
        run_listing_free(listing);
        return error_set(error, "out of memory while listing %s", path);
    }
    if (listing->log_count)
        qsort(listing->logs, listing->log_count, sizeof *listing->logs, compare_paths);
    return true;
}

void run_listing_free(struct run_listing *listing)
{
    for (size_t i = 0; i < listing->log_count; i++)
        free(listing->logs[i]);
    free(listing->logs);
    *listing = (struct run_listing){0};
}

/* Returns 0 or an errno value, which is EEXIST if the file was there. */
static int create_file(const char *directory, const char *name, const char *text)
{
    char path[PATH_MAX];
    int descriptor =
        open(inside(path, directory, name), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor < 0)
        return errno;
    int error = dprintf(descriptor, "%s", text) < 0 ? errno : 0;
    if (close(descriptor) != 0 && !error)
        error = errno;
    if (error)
        unlink(path);
    return error;
}

/* Returns 0, or EEXIST if the directory holds anything, or another errno value. */
static int create_manifest(const char *directory, const char *manifest)
{
    if (mkdir(directory, 0777) != 0 && errno != EEXIST)
        return errno;
    DIR *folder = opendir(directory);
    if (!folder)
        return errno;
    bool empty = true;
    for (struct dirent *entry; empty && (entry = readdir(folder));)
        empty = strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0;
    closedir(folder);
    return empty ? create_file(directory, RUN_MANIFEST, manifest) : EEXIST;
}

/* The rank that made the manifest may not have written it yet. */
static bool manifest_equals(const char *directory, const char *expected)
{
    char text[MANIFEST_BYTES];
    for (int i = 0; i < MANIFEST_TRIES && read_manifest(directory, text); i++) {
        if (*text)
            return strcmp(text, expected) == 0;
        usleep(MANIFEST_PAUSE_US);
    }
    return false;
}

static int create_folder(const char *directory, const char *name)
{
    char path[PATH_MAX];
    return mkdir(inside(path, directory, name), 0777) == 0 || errno == EEXIST ? 0 : errno;
}

static int claim_rank(const char *directory, uint32_t rank)
{
    char name[64];
    snprintf(name, sizeof name, RUN_CLAIMS_FOLDER "/%u", rank);
    int error = create_folder(directory, RUN_CLAIMS_FOLDER);
    return error ? error : create_file(directory, name, "");
}

static bool is_refusal(int error)
{
    return error == EACCES || error == EPERM || error == EROFS || error == ENOSPC ||
           error == EDQUOT || error == EFBIG;
}

enum run_claim run_claim(const char *directory, const char *job, uint32_t rank, struct error *error)
{
    char manifest[MANIFEST_BYTES];
    snprintf(manifest, sizeof manifest, MANIFEST_TITLE "%d\njob %s\n", FORMAT_VERSION,
             *job ? job : "none");
    int failure = create_manifest(directory, manifest);
    if (failure == EEXIST && *job && manifest_equals(directory, manifest))
        failure = 0;
    if (!failure && *job)
        failure = claim_rank(directory, rank);
    if (!failure)
        failure = create_folder(directory, RUN_LOGS_FOLDER);
    if (!failure)
        failure = create_folder(directory, RUN_MODULES_FOLDER);
    if (!failure)
        return RUN_CLAIMED;
    if (failure != EEXIST) {
        error_set(error, "cannot write to %s: %s", directory, strerror(failure));
        return is_refusal(failure) ? RUN_NO_ROOM : RUN_FAILED;
    }
    error_set(error, "%s is in use: it %s; name a new directory with -o", directory,
              run_exists(directory) ? "already holds a run" : "is not empty");
    return RUN_IN_USE;
}

static int is_visible(const struct dirent *entry)
{
    return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

/* Its target would be the reader's own file, which must not get into a report. */
static bool is_link(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 && S_ISLNK(status.st_mode);
}

/* With no `tell`, it removes them. */
size_t run_list_unmeasured(const char *directory, void (*tell)(void *context, const char *sentence),
                           void *context)
{
    char folder[PATH_MAX], path[PATH_MAX];
    struct dirent **entries = NULL;
    if (is_link(inside(folder, directory, RUN_UNMEASURED_FOLDER)))
        return 0;
    int count = scandir(folder, &entries, is_visible, alphasort);
    for (int i = 0; i < count; i++) {
        char reason[64] = "", sentence[NAME_MAX + 200];
        struct error ignored;
        if (!is_link(inside(path, folder, entries[i]->d_name)))
            read_start(path, reason, sizeof reason, &ignored);
        snprintf(sentence, sizeof sentence,
                 "%s %s, so the recorder could not be loaded into it; it ran unmeasured.",
                 entries[i]->d_name, *reason ? reason : "is static or set-uid");
        if (tell)
            tell(context, sentence);
        else
            unlink(path);
        free(entries[i]);
    }
    free(entries);
    return count > 0 ? count : 0;
}

void run_remove_empty(const char *directory)
{
    char path[PATH_MAX];
    if (access(inside(path, directory, RUN_CLAIMS_FOLDER), F_OK) == 0 ||
        rmdir(inside(path, directory, RUN_LOGS_FOLDER)) != 0)
        return;
    run_list_unmeasured(directory, NULL, NULL);
    rmdir(inside(path, directory, RUN_UNMEASURED_FOLDER));
    rmdir(inside(path, directory, RUN_MODULES_FOLDER));
    unlink(inside(path, directory, RUN_MANIFEST));
}
