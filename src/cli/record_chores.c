/* What may be rebuilt or edited is saved soon. The rest waits for a time when it costs little. */
#include "cli/record.h"
#include "loops/saver.h"
#include "symbols/snapshot.h"
#include "symbols/source_hashes.h"
#include "symbols/symbols.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* Reading line tables takes long, so a module's sources wait until that is little beside the run.
 */
enum { LEAST_HASH_DELAY_US = 500000, HASH_DELAY_US_PER_BYTE = 5 };

/* Only the package manager changes these. */
static const char *const system_folders[] = {"/usr/lib", "/usr/bin/", "/lib/", "/lib64/", "/bin/"};

struct chore {
    struct chore *next;
    struct source_times times;
    int64_t due_us; /* from the start */
    char *key;      /* NULL for a script */
    char path[];
};

static bool is_of_system(const char *path)
{
    for (size_t i = 0; i < sizeof system_folders / sizeof *system_folders; i++)
        if (strncmp(path, system_folders[i], strlen(system_folders[i])) == 0)
            return true;
    return false;
}

static void plan(struct chore **list, const char *key, const char *path, struct source_times times,
                 int64_t due_us)
{
    struct chore *chore = malloc(sizeof *chore + strlen(path) + 1);
    if (!chore)
        return;
    *chore = (struct chore){*list, times, due_us, key ? strdup(key) : NULL};
    memcpy(chore->path, path, strlen(path) + 1);
    *list = chore;
}

static void strike_off(struct chore **link)
{
    struct chore *chore = *link;
    *link = chore->next;
    free(chore->key);
    free(chore);
}

/* A module that is gone is no news yet: the report says so if it lacks one. */
static void save_module(struct chores *chores, const char *key, const char *path, time_t started)
{
    struct error error;
    struct stat module, saved;
    char snapshot[PATH_MAX];
    errno = 0;
    if (!symbols_save(chores->folder, key, path, &error)) {
        if (errno == ENOSPC || errno == EDQUOT || errno == EFBIG)
            chores->full_errno = errno;
    } else if (stat(path, &module) == 0 && snapshot_path(snapshot, chores->folder, key) &&
               stat(snapshot, &saved) == 0) {
        plan(&chores->hashes, key, path, (struct source_times){module.st_mtime, started},
             LEAST_HASH_DELAY_US + HASH_DELAY_US_PER_BYTE * saved.st_size);
    }
}

void chores_add_module(struct chores *chores, const char *key, const char *path, time_t started)
{
    if (is_of_system(path))
        plan(&chores->postponed, key, path, (struct source_times){started, started}, 0);
    else
        save_module(chores, key, path, started);
}

void chores_add_script(struct chores *chores, const char *path, time_t started)
{
    plan(is_of_system(path) ? &chores->postponed : &chores->hashes, NULL, path,
         (struct source_times){started, started}, LEAST_HASH_DELAY_US);
}

static void take_hashes(struct chores *chores, int64_t run_us)
{
    for (struct chore **link = &chores->hashes, *chore; (chore = *link);) {
        if (chore->due_us > run_us) {
            link = &chore->next;
            continue;
        }
        if (chore->key)
            source_hashes_save_module(chores->run, chore->key, chore->path, chore->times);
        else
            source_hashes_save_file(chores->run, chore->path, chore->times);
        strike_off(link);
    }
}

static void do_postponed(struct chores *chores, bool (*may_go_on)(void *))
{
    for (struct chore *chore; (chore = chores->postponed) && may_go_on(&chores->allowance);) {
        if (chore->key)
            save_module(chores, chore->key, chore->path, chore->times.started);
        else
            source_hashes_save_file(chores->run, chore->path, chore->times);
        strike_off(&chores->postponed);
    }
}

void chores_do_some(struct chores *chores, int64_t run_us)
{
    take_hashes(chores, run_us);
    allowance_resume(&chores->allowance, run_us * 1000);
    loop_saver_save(chores->loops, allowance_remains, &chores->allowance);
    do_postponed(chores, allowance_remains);
    allowance_remains(&chores->allowance); /* which counts the last step */
}

static bool always(void *unused)
{
    (void)unused;
    return true;
}

void chores_finish(struct chores *chores)
{
    /* A launcher may be about to kill us, and the program's own loops are what a rebuild loses. */
    loop_saver_save(chores->loops, always, NULL);
    do_postponed(chores, always);
    loop_saver_save(chores->loops, always, NULL);
    loop_saver_free(chores->loops);
    take_hashes(chores, INT64_MAX);
}
