#include "record/recorder.h"

#include "format/run_directory.h"
#include "launch/daemons.h"
#include "launch/job.h"
#include "launch/plug_ins.h"
#include "launch/process.h"
#include "record/agents.h"
#include "record/clock.h"
#include "record/hooks.h"
#include "record/next.h"
#include "record/paths.h"
#include "record/sampler.h"
#include "record/thread.h"
#include "record/unseen.h"
#include "record/warning.h"

#include <dlfcn.h>
#include <errno.h>
#include <inttypes.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/utsname.h>
#include <unistd.h>

#define PROCESS_LIMIT_BYTES UINT64_C(1000000000)
#define JOB_LIMIT_BYTES UINT64_C(100000000000)

struct log_file recorder_log;
uint32_t recorder_epoch;

static struct {
    bool started;
    pid_t pid; /* of the process that owns the log, or 0 */
    struct injection injection;
    struct job job;
    struct utsname system;
    struct settings settings;
    uint64_t limit_bytes;
    char run[PATH_MAX], program[PATH_MAX], courier[PATH_MAX];
} recorder;

static void warn_about_log(int error)
{
    warn_of_file_error("write the log", error);
}

static void define_process(uint64_t begin_ns, uint64_t realtime_ns)
{
    struct process_status status;
    process_status(0, &status);
    uint64_t numbers[] = {getpid(), getppid(), status.birth, begin_ns, realtime_ns};
    log_define(&recorder_log, &(struct definition){
                                  DEFINE_PROCESS,
                                  numbers,
                                  sizeof numbers / sizeof *numbers,
                                  {recorder.system.nodename, recorder.program, recorder.job.key}});
    recorder_log.header->rank = recorder.job.rank;
    recorder_log.header->world_size = recorder.job.size;
}

static int create_log(void)
{
    static char path[PATH_MAX];
    uint64_t begin_ns = clock_ns(CLOCK_MONOTONIC), realtime_ns = clock_ns(CLOCK_REALTIME);
    char rank[32] = "process";
    if (*recorder.job.key)
        snprintf(rank, sizeof rank, RUN_RANK_PREFIX "%u", recorder.job.rank);
    if (snprintf(path, sizeof path, "%s/" RUN_LOGS_FOLDER "/%s.%s.%d.%" PRIu64 LOG_SUFFIX,
                 recorder.run, rank, recorder.system.nodename, getpid(), begin_ns) >= PATH_MAX)
        return ENAMETOOLONG;
    int error = log_file_create(&recorder_log, path, recorder.limit_bytes, recorder.courier);
    if (error)
        return error;
    define_process(begin_ns, realtime_ns);
    clock_start();
    error = recorder_log.header->write_errno;
    recorder_log.on_failure = warn_about_log;
    return error ? error : log_file_publish(&recorder_log);
}

static bool open_log(void)
{
    recorder_epoch++;
    int error = create_log();
    if (error) {
        warn_about_log(error);
        return false;
    }
    recorder.pid = getpid();
    paths_start();
    counters_start();
    unseen_start();
    return true;
}

/* The child gets a log of its own, with the thread that forked as its first. */
static void restart_in_child(void)
{
    if (!recorder.pid)
        return;
    int saved_errno = errno;
    recorder.pid = 0;
    threads_forget();
    sde_restart();
    if (open_log()) {
        agents_restart();
        thread_adopt();
    }
    errno = saved_errno;
}

static uint64_t choose_limit_bytes(uint64_t bytes, uint32_t job_size)
{
    if (bytes)
        return bytes;
    if (job_size != UINT32_MAX && job_size > JOB_LIMIT_BYTES / PROCESS_LIMIT_BYTES)
        return JOB_LIMIT_BYTES / job_size;
    return PROCESS_LIMIT_BYTES;
}

/* Returns whether this process is one to record. */
static bool read_settings(void)
{
    const char *run = getenv(RUN_VARIABLE), *settings = getenv(SETTINGS_VARIABLE);
    const struct link_map *self = _r_debug.r_map;
    while (self && self->l_ld != _DYNAMIC)
        self = self->l_next;
    if (!run || !self)
        return false;
    snprintf(recorder.run, sizeof recorder.run, "%s", run);
    snprintf(recorder.courier, sizeof recorder.courier, "%.*snacre-courier",
             (int)(basename(self->l_name) - self->l_name), self->l_name);
    injection_init(&recorder.injection, self->l_name, run, settings);
    injection_add(&recorder.injection, AGENTS_VARIABLE, getenv(AGENTS_VARIABLE));
    recorder.settings = settings_read(settings);

    const char *started_as = (const char *)getauxval(AT_EXECFN);
    if (readlink("/proc/self/exe", recorder.program, sizeof recorder.program - 1) < 0 && started_as)
        snprintf(recorder.program, sizeof recorder.program, "%s", started_as);
    if (job_is_launcher(recorder.program))
        daemons_prepare(&recorder.injection, recorder.program);
    job_find(&recorder.job);
    /* A launcher may be a script, and then only the name that it was started by gives it away. */
    if (job_is_launcher(recorder.program) || (started_as && job_is_launcher(started_as)) ||
        job_is_errand(recorder.program, &recorder.job))
        return false;
    uname(&recorder.system);
    recorder.limit_bytes =
        choose_limit_bytes(recorder.settings.size_limit_bytes, recorder.job.size);
    return true;
}

static void start_recording(void)
{
    warning_start(recorder.run);
    clock_choose();
    control_start(&recorder.settings);
    if (!unwind_start() || !threads_start() || !sampler_install(&recorder.settings) ||
        pthread_atfork(NULL, NULL, restart_in_child) != 0) {
        warn_of_error("start recording", ENOMEM);
    } else if (open_log()) {
        agents_start(getenv(AGENTS_VARIABLE));
        thread_adopt();
    }
    if (recorder.pid && *recorder.job.key)
        paths_name_libraries();
}

__attribute__((constructor)) static void start(void)
{
    if (recorder.started)
        return;
    recorder.started = true;
    int saved_errno = errno;
    next_find_all();
    if (read_settings())
        start_recording();
    errno = saved_errno;
}

bool recorder_active(void)
{
    start();
    return recorder.pid == getpid();
}

const struct injection *recorder_injection(void)
{
    start();
    return &recorder.injection;
}

const char *recorder_run(void)
{
    start();
    return recorder.run;
}

void recorder_note(const char *sentence)
{
    log_define(&recorder_log, &(struct definition){DEFINE_NOTE, .strings = {sentence}});
}

void recorder_end(enum log_ending ending)
{
    if (recorder.pid != getpid())
        return;
    sde_at_end();
    unseen_note();
    /* An MPI whose launcher has gone ends the rank from a thread of its own. That is no normal end,
     * and the report should show where the rank stood. */
    if (threads_note_end() && ending == LOG_EXITED)
        ending = LOG_UNFINISHED;
    clock_anchor();
    __atomic_store_n(&recorder_log.header->ending, ending, __ATOMIC_RELEASE);
    log_file_flush(&recorder_log);
}

void recorder_resume(void)
{
    if (recorder.pid == getpid())
        __atomic_store_n(&recorder_log.header->ending, LOG_UNFINISHED, __ATOMIC_RELEASE);
}

__attribute__((destructor)) static void finish(void)
{
    recorder_end(LOG_EXITED);
}

EXPORTED void _exit(int status)
{
    finish();
    NEXT(_exit)(status);
    __builtin_unreachable();
}

EXPORTED void _Exit(int status)
{
    _exit(status);
}

EXPORTED void quick_exit(int status)
{
    finish();
    NEXT(quick_exit)(status);
    __builtin_unreachable();
}

EXPORTED int dlclose(void *handle)
{
    bool is_active = recorder_active(), pauses_sde = is_active && sde_unload_begin();
    if (is_active)
        unwind_unload_begin();
    int result = NEXT(dlclose)(handle);
    if (is_active)
        unwind_unload_end();
    sde_unload_end(pauses_sde);
    return result;
}

/* AddressSanitizer would refuse to run behind a preloaded library. */
EXPORTED const char *__asan_default_options(void);
const char *__asan_default_options(void)
{
    return "verify_asan_link_order=0";
}
