#include "base/now.h"
#include "cli/commands.h"
#include "cli/record.h"
#include "format/log_reader.h"
#include "format/run_directory.h"
#include "loops/saver.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* The pause grows, since most modules show up early, and a look takes longer with each log. */
enum { FIRST_PAUSE_US = 20000, LONGEST_PAUSE_US = 1500000, PAUSE_PER_LOG_US = 5000 };

enum { COURIER_PAUSE_US = 1000000 };

struct module_saver {
    struct chores chores;
    char prefix[32];     /* of the names of the logs to look at */
    void *tried_keys;    /* a tsearch tree */
    void *ended_logs;    /* another, of paths */
    size_t log_count;    /* at the last look */
    bool awaits_courier; /* then, one had yet to deliver the end of a log */

    bool has_thread, is_stopping;
    pthread_t thread;
    pthread_mutex_t mutex;
    pthread_cond_t stop;
};

static int compare_text(const void *left, const void *right)
{
    return strcmp(left, right);
}

static bool contains(void **tree, const char *text)
{
    return tfind(text, tree, compare_text);
}

static void add(void **tree, const char *text)
{
    char *copy = strdup(text);
    if (copy && !tsearch(copy, tree, compare_text))
        free(copy);
}

static void read_log(struct module_saver *saver, const char *path)
{
    struct error error;
    struct log *log = log_open(path, &error);
    if (!log)
        return;
    const struct log_process *process = log_process(log);
    loop_saver_look(saver->chores.loops, process); /* first, as it is much the quickest */
    time_t started = (time_t)(process->realtime_ns / 1000000000);
    for (uint32_t i = 0; i < process->module_count; i++) {
        const struct log_module *module = &process->modules[i];
        if (!module->is_recorder && !contains(&saver->tried_keys, module->key)) {
            add(&saver->tried_keys, module->key);
            chores_add_module(&saver->chores, module->key, module->path, started);
        }
    }
    for (uint32_t i = 0; i < process->logical_frame_count; i++) {
        const char *script = process->logical_frames[i].file;
        if (*script == '/' && !contains(&saver->tried_keys, script)) {
            add(&saver->tried_keys, script);
            chores_add_script(&saver->chores, script, started);
        }
    }
    saver->awaits_courier |= process->seen_realtime_ns && process->ending == LOG_UNFINISHED &&
                             !process->is_gone && !process->write_errno;
    if (process->ending == LOG_EXITED)
        add(&saver->ended_logs, path);
    log_close(log);
}

static void look(struct module_saver *saver)
{
    struct error error;
    struct run_listing listing;
    if (!run_list(saver->chores.run, &listing, &error))
        return;
    saver->log_count = 0;
    saver->awaits_courier = false;
    for (size_t i = 0; i < listing.log_count; i++) {
        const char *path = listing.logs[i];
        if (strncmp(strrchr(path, '/') + 1, saver->prefix, strlen(saver->prefix)) != 0)
            continue;
        saver->log_count++;
        if (!contains(&saver->ended_logs, path))
            read_log(saver, path);
    }
    run_listing_free(&listing);
}

/* Returns false when it is time to stop. */
static bool pause_for(struct module_saver *saver, int64_t pause_us)
{
    int64_t until_us = (int64_t)(now_ns(CLOCK_REALTIME) / 1000) + pause_us;
    struct timespec until = {until_us / 1000000, until_us % 1000000 * 1000};
    pthread_mutex_lock(&saver->mutex);
    while (!saver->is_stopping && pthread_cond_timedwait(&saver->stop, &saver->mutex, &until) == 0)
        continue;
    bool goes_on = !saver->is_stopping;
    pthread_mutex_unlock(&saver->mutex);
    return goes_on;
}

static void *keep_looking(void *argument)
{
    struct module_saver *saver = argument;
    for (int64_t pause_us = FIRST_PAUSE_US, elapsed_us = 0; pause_for(saver, pause_us);) {
        look(saver);
        elapsed_us += pause_us;
        chores_do_some(&saver->chores, elapsed_us);
        if (pause_us < LONGEST_PAUSE_US + PAUSE_PER_LOG_US * (int64_t)saver->log_count)
            pause_us += pause_us / 2;
    }
    return NULL;
}

struct module_saver *module_saver_start(const char *run, const struct job *job)
{
    struct module_saver *saver = malloc(sizeof *saver);
    if (!saver)
        return NULL;
    *saver = (struct module_saver){
        .chores.run = run, .mutex = PTHREAD_MUTEX_INITIALIZER, .stop = PTHREAD_COND_INITIALIZER};
    if (asprintf(&saver->chores.folder, "%s/" RUN_MODULES_FOLDER, run) < 0) {
        free(saver);
        return NULL;
    }
    saver->chores.loops = loop_saver_new(run);
    if (*job->key)
        snprintf(saver->prefix, sizeof saver->prefix, RUN_RANK_PREFIX "%u.", job->rank);
    saver->has_thread = pthread_create(&saver->thread, NULL, keep_looking, saver) == 0;
    return saver;
}

bool module_saver_finish(struct module_saver *saver)
{
    if (!saver)
        return true;
    if (saver->has_thread) {
        pthread_mutex_lock(&saver->mutex);
        saver->is_stopping = true;
        pthread_cond_signal(&saver->stop);
        pthread_mutex_unlock(&saver->mutex);
        pthread_join(saver->thread, NULL);
    }
    /* A sample in a library's destructor may have come after its log was seen to end. */
    tdestroy(saver->ended_logs, free);
    saver->ended_logs = NULL;
    look(saver);
    /* A batch system clears the node when we end. A process that lives on must not keep us. */
    for (int pause_us = FIRST_PAUSE_US; saver->awaits_courier && pause_us < COURIER_PAUSE_US;
         pause_us *= 2) {
        usleep(pause_us);
        look(saver);
    }
    chores_finish(&saver->chores);
    if (saver->chores.full_errno &&
        (!*saver->prefix || strcmp(saver->prefix, RUN_RANK_PREFIX "0.") == 0))
        complain(
            0, "cannot save all symbols in %s: %s; keep the program and its libraries as they are",
            saver->chores.folder, strerror(saver->chores.full_errno));
    bool has_seen_log = saver->log_count > 0;
    tdestroy(saver->ended_logs, free);
    tdestroy(saver->tried_keys, free);
    free(saver->chores.folder);
    free(saver);
    return has_seen_log;
}
