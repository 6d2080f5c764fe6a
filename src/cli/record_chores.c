/* What may be rebuilt or edited is saved soon. The rest waits for a time when it costs little. */
#include "cli/record.h"
#include "loops/module_code.h"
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

/* The time of what is done when the allowance has room for it, or else at the end. */
static const int64_t postponed_us = INT64_MAX;

enum chore_kind { SAVE_MODULE, HASH_MODULE, HASH_SCRIPT };

struct chore {
    struct chore *next;
    enum chore_kind kind;
    int64_t due_us; /* from the start */
    struct source_times times;
    char *key; /* it follows the path, and is empty for a script */
    char path[];
};

static void plan(struct chores *chores, enum chore_kind kind, int64_t due_us, const char *key,
                 const char *path, struct source_times times)
{
    struct chore *chore = malloc(sizeof *chore + strlen(path) + 1 + strlen(key) + 1);
    if (!chore)
        return;
    *chore = (struct chore){chores->list, kind, due_us, times, NULL};
    chore->key = stpcpy(chore->path, path) + 1;
    stpcpy(chore->key, key);
    chores->list = chore;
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
        plan(chores, HASH_MODULE, LEAST_HASH_DELAY_US + HASH_DELAY_US_PER_BYTE * saved.st_size, key,
             path, (struct source_times){module.st_mtime, started});
    }
}

void chores_add_module(struct chores *chores, const char *key, const char *path, time_t started)
{
    if (module_is_of_system(path))
        plan(chores, SAVE_MODULE, postponed_us, key, path, (struct source_times){started, started});
    else
        save_module(chores, key, path, started);
}

void chores_add_script(struct chores *chores, const char *path, time_t started)
{
    plan(chores, HASH_SCRIPT, module_is_of_system(path) ? postponed_us : LEAST_HASH_DELAY_US, "",
         path, (struct source_times){started, started});
}

static void do_chore(struct chores *chores, const struct chore *chore)
{
    switch (chore->kind) {
    case SAVE_MODULE:
        save_module(chores, chore->key, chore->path, chore->times.started);
        break;
    case HASH_MODULE:
        source_hashes_save_module(chores->run, chore->key, chore->path, chore->times);
        break;
    case HASH_SCRIPT:
        source_hashes_save_file(chores->run, chore->path, chore->times);
        break;
    }
}

/* Does those that are due between two times, both included, asking before each. */
static void work_off(struct chores *chores, int64_t first_us, int64_t last_us,
                     bool (*may_go_on)(void *))
{
    for (struct chore **link = &chores->list, *chore; (chore = *link);) {
        if (chore->due_us < first_us || chore->due_us > last_us) {
            link = &chore->next;
            continue;
        }
        if (!may_go_on(&chores->allowance))
            return;
        *link = chore->next; /* first, since it may plan another */
        do_chore(chores, chore);
        free(chore);
    }
}

static bool always(void *unused)
{
    (void)unused;
    return true;
}

void chores_do_some(struct chores *chores, int64_t run_us)
{
    work_off(chores, 0, run_us, always);
    allowance_resume(&chores->allowance, run_us * 1000);
    loop_saver_save(chores->loops, allowance_remains, &chores->allowance);
    work_off(chores, postponed_us, postponed_us, allowance_remains);
    allowance_remains(&chores->allowance); /* which counts the last step */
}

void chores_finish(struct chores *chores)
{
    /* A launcher may be about to kill us, and the program's own loops are what a rebuild loses. */
    loop_saver_save(chores->loops, always, NULL);
    work_off(chores, postponed_us, postponed_us, always);
    loop_saver_save(chores->loops, always, NULL);
    loop_saver_free(chores->loops);
    work_off(chores, 0, postponed_us, always);
}
