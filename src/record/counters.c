/* Reading a perf event takes a descriptor, which the recorder otherwise never keeps. These lie far
 * above the program's, are checked before each use, and are opened again if the program has closed
 * them. All calls are bare system calls, safe in a signal handler. */
#include "record/counters.h"

#include "counters/perf_open.h"
#include "format/counter_marks.h"
#include "format/mappings.h"
#include "record/calls.h"
#include "record/signals.h"
#include "record/warning.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/utsname.h>

enum {
    OVERFLOWS_A_SECOND = 500,
    HIGH_DESCRIPTOR = 1024,
    MOST_DOUBLINGS = 24,
    LONG_CALL_TICKS = 40 * ROUGH_TICKS_PER_US,
};

bool counters_watch_calls;

static struct counter_plan plan;
static struct {
    uint32_t source_count; /* 0 unless the plan is sound */
    uint32_t definitions[PLAN_COUNTERS];
    bool has_overflows;
    int lowest_descriptor;
    /* The last reading, plus 1, of each source that counts the whole machine. All processes of the
     * run on this host share it, so that no growth is charged twice. */
    uint64_t *host_readings;
} counters;

bool counters_choose(const char *text)
{
    if (!text || !plan_read(text, &plan))
        return false;
    counters.source_count = plan.source_count;
    for (uint32_t i = 0; i < plan.source_count; i++) {
        counters.has_overflows |= plan.sources[i].trigger == ON_OVERFLOW;
        counters_watch_calls |= plan.sources[i].trigger == ON_SAMPLES_AND_CALLS;
    }
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    counters.lowest_descriptor =
        limit.rlim_cur / 2 < HIGH_DESCRIPTOR ? (int)(limit.rlim_cur / 2) : HIGH_DESCRIPTOR;
    return counters.has_overflows;
}

bool counters_are_in_use(void)
{
    return counters.source_count > 0;
}

static uint64_t *share_host_readings(void)
{
    static char path[PATH_MAX];
    enum { BYTES = PLAN_SOURCES * sizeof(uint64_t) };
    struct utsname system;
    uname(&system);
    void *shared = MAP_FAILED;
    long file = -1;
    if (snprintf(path, sizeof path, "%s/counters.%s", recorder_run(), system.nodename) < PATH_MAX)
        file = syscall(SYS_openat, AT_FDCWD, path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    /* A byte past the readings, so that a full disk shows here, and not as SIGBUS. */
    if (file >= 0 && own_write(syscall(SYS_pwrite64, file, "", 1, BYTES)) == 1)
        shared = kernel_mmap(NULL, BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, (int)file, 0);
    if (shared == MAP_FAILED)
        warn_of_file_error("count for the whole host", errno);
    if (file >= 0)
        syscall(SYS_close, file);
    return shared == MAP_FAILED ? NULL : shared;
}

void counters_start(void)
{
    for (uint32_t i = 0; counters.source_count && i < plan.counter_count; i++) {
        const struct planned_counter *counter = &plan.counters[i];
        counters.definitions[i] = log_define(
            &recorder_log,
            &(struct definition){DEFINE_COUNTER,
                                 .strings = {counter->name, counter->units, counter->description}});
    }
    for (uint32_t i = 0; i < counters.source_count; i++)
        if (plan.sources[i].is_machine_wide && !counters.host_readings)
            counters.host_readings = share_host_readings();
}

/* The event stops at each overflow until this is done again. So signals cannot pile up, however
 * short the period, and the handler's work is not counted. */
static bool arm(int descriptor)
{
    return perf_control(descriptor, PERF_EVENT_IOC_REFRESH, 1);
}

/* Once in each log. */
static void note(uint32_t *noted_epoch, const char *sentence)
{
    if (__atomic_exchange_n(noted_epoch, recorder_epoch, __ATOMIC_RELAXED) != recorder_epoch)
        recorder_note(sentence);
}

static void note_refusal(void)
{
    static uint32_t noted_epoch;
    bool lacks_descriptor = errno == EMFILE;
    warn_of_error("open a counter", errno);
    note(&noted_epoch,
         lacks_descriptor
             ? "Some threads could not open their counters, so the totals are too low. Each takes "
               "a descriptor: raise 'ulimit -n'."
             : "The kernel refused some threads their counters, so the totals are too low.");
}

static void open_event(const struct planned_source *source, struct source_state *state)
{
    struct perf_event_attr attributes = perf_attributes(&source->perf, DOMAIN_USER);
    attributes.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    bool overflows = source->trigger == ON_OVERFLOW;
    attributes.disabled = overflows;
    if (overflows) {
        attributes.freq = !source->period;
        attributes.sample_period = source->period ? source->period : OVERFLOWS_A_SECOND;
        attributes.precise_ip = source->perf.precise;
    }
    *state = (struct source_state){.descriptor = -1};
    int low = perf_open(&attributes, 0, -1, -1);
    int high =
        low < 0 ? -1 : (int)syscall(SYS_fcntl, low, F_DUPFD_CLOEXEC, counters.lowest_descriptor);
    if (high >= 0 && perf_control(high, PERF_EVENT_IOC_ID, (uintptr_t)&state->id) &&
        (!overflows || (perf_send_signals(high, SAMPLING_SIGNAL) && arm(high))))
        state->descriptor = high;
    else
        note_refusal();
    if (low >= 0)
        syscall(SYS_close, low);
    if (high >= 0 && state->descriptor < 0)
        syscall(SYS_close, high);
}

static bool is_still_ours(const struct source_state *state)
{
    uint64_t id;
    return state->descriptor >= 0 &&
           perf_control(state->descriptor, PERF_EVENT_IOC_ID, (uintptr_t)&id) && id == state->id;
}

struct event_reading {
    uint64_t count, enabled_ns, running_ns;
};

static bool read_event(const struct source_state *state, struct event_reading *now)
{
    return is_still_ours(state) && read_own(state->descriptor, now, sizeof *now, -1) == sizeof *now;
}

static void reopen_if_closed(const struct planned_source *source, struct source_state *state)
{
    if (state->descriptor >= 0 && !is_still_ours(state))
        open_event(source, state);
}

/* From any thread: whoever replaces the count has the growth. False if it cannot be read. */
static bool take_event_growth(const struct planned_source *source, struct source_state *state,
                              uint64_t *growth)
{
    static uint32_t noted_epoch;
    uint64_t before = __atomic_load_n(&state->count, __ATOMIC_SEQ_CST);
    struct event_reading now;
    *growth = 0;
    if (!read_event(state, &now))
        return false;
    uint64_t enabled_ns = now.enabled_ns - state->enabled_ns;
    uint64_t running_ns = now.running_ns - state->running_ns;
    bool took_turns = !source->is_of_one_core_kind && running_ns < enabled_ns;
    if (took_turns && now.running_ns < now.enabled_ns - now.enabled_ns / 100)
        note(&noted_epoch, "Some hardware events counted for only part of the time, so their "
                           "values are estimates. Record fewer at once.");
    if (!running_ns || now.count < before ||
        !__atomic_compare_exchange_n(&state->count, &before, now.count, false, __ATOMIC_SEQ_CST,
                                     __ATOMIC_SEQ_CST))
        return true;
    state->enabled_ns = now.enabled_ns;
    state->running_ns = now.running_ns;
    double scale = took_turns ? (double)enabled_ns / (double)running_ns : 1;
    *growth = (uint64_t)((double)(now.count - before) * scale + 0.5);
    return true;
}

/* `last` is a reading plus 1, or 0. Whoever replaces it has the growth. */
static uint64_t file_growth(const struct file_counter *file, uint64_t own, uint64_t *last)
{
    uint64_t before = __atomic_load_n(last, __ATOMIC_SEQ_CST), now;
    if (!file_counter_peek(file, &now))
        return 0;
    now -= own;
    bool is_ours = __atomic_compare_exchange_n(last, &before, now + 1, false, __ATOMIC_SEQ_CST,
                                               __ATOMIC_SEQ_CST);
    return is_ours && before ? file_counter_growth(file, before - 1, now) : 0;
}

static uint64_t growth_of(struct thread *thread, size_t index)
{
    const struct planned_source *source = &plan.sources[index];
    struct source_state *state = &thread->counters.sources[index];
    uint64_t growth = 0;
    if (!*source->file.path) {
        if (!take_event_growth(source, state, &growth))
            reopen_if_closed(source, state);
    } else if (!source->is_machine_wide) {
        growth = file_growth(&source->file, own_io[source->file.own], &state->count);
    } else if (counters.host_readings) {
        growth = file_growth(&source->file, 0, &counters.host_readings[index]);
    }
    return growth;
}

static void publish_own_io(struct thread *thread)
{
    memcpy(thread->counters.own_io, own_io, sizeof own_io);
}

struct target {
    uint32_t path, site; /* each plus 1, or 0 */
};

static struct target target_of(const struct thread *thread, uint32_t path)
{
    if (thread->call_state != CALL_NONE && thread->control.mode != MODE_STOPPED)
        return (struct target){0, thread->site->number + 1};
    return (struct target){path == LOG_NONE ? 0 : path + 1, 0};
}

static void charge(struct thread *thread, size_t index, struct target target)
{
    int saved_errno = errno;
    const struct planned_source *source = &plan.sources[index];
    uint64_t growth = growth_of(thread, index);
    if (growth && thread->control.mode != MODE_STOPPED)
        log_write_mark(&thread->writer, 0, MARK_COUNTER_GROWTH, 4,
                       (uint64_t[]){counters.definitions[source->counter],
                                    fold_sign((int64_t)growth * source->factor), target.path,
                                    target.site});
    publish_own_io(thread);
    errno = saved_errno;
}

void counters_begin_thread(struct thread *thread)
{
    if (!counters.source_count)
        return;
    int saved_errno = errno;
    thread_hold(thread);
    thread->counters.overflowed = NULL;
    thread->counters.id = (pid_t)syscall(SYS_gettid);
    for (size_t i = 0; i < counters.source_count; i++) {
        struct source_state *state = &thread->counters.sources[i];
        *state = (struct source_state){.descriptor = -1};
        if (*plan.sources[i].file.path)
            charge(thread, i, (struct target){0});
        else
            open_event(&plan.sources[i], state);
    }
    thread->counters.is_open = true;
    thread_release(thread);
    errno = saved_errno;
}

void counters_forget(struct thread *thread)
{
    int saved_errno = errno;
    bool was_open = __atomic_exchange_n(&thread->counters.is_open, false, __ATOMIC_SEQ_CST);
    for (size_t i = 0; was_open && i < counters.source_count; i++)
        if (is_still_ours(&thread->counters.sources[i]))
            syscall(SYS_close, thread->counters.sources[i].descriptor);
    errno = saved_errno;
}

void counters_settle(struct thread *thread)
{
    for (size_t i = 0; thread->counters.is_open && i < counters.source_count; i++)
        charge(thread, i, (struct target){0});
}

static uint64_t growth_of_other(struct thread_counters *other, size_t index)
{
    const struct planned_source *source = &plan.sources[index];
    uint64_t growth = 0;
    if (!*source->file.path) {
        take_event_growth(source, &other->sources[index], &growth);
    } else if (!source->is_machine_wide) {
        struct file_counter file = source->file;
        snprintf(file.path, sizeof file.path, "/proc/self/task/%d%s", other->id,
                 strrchr(source->file.path, '/') ?: "");
        growth = file_growth(&file, other->own_io[file.own], &other->sources[index].count);
    }
    return growth;
}

void counters_settle_other(struct thread *thread)
{
    int saved_errno = errno;
    for (size_t i = 0; thread->counters.is_open && i < counters.source_count; i++) {
        const struct planned_source *source = &plan.sources[i];
        uint64_t growth = growth_of_other(&thread->counters, i);
        uint64_t numbers[] = {thread->number, counters.definitions[source->counter],
                              fold_sign((int64_t)growth * source->factor)};
        if (growth && thread->control.mode != MODE_STOPPED)
            log_define(&recorder_log, &(struct definition){DEFINE_LAST_GROWTH, numbers, 3, {0}});
    }
    errno = saved_errno;
}

void counters_end_thread(struct thread *thread)
{
    counters_settle(thread);
    counters_forget(thread);
}

bool counters_have_sent(const siginfo_t *info)
{
    return counters.has_overflows && (info->si_code == POLL_HUP || info->si_code == POLL_IN) &&
           info->si_fd >= counters.lowest_descriptor;
}

/* A fault that a signal has cut short is taken again, and one handler's work may overflow another
 * event. So while overflows find the program where it was, their period grows. */
static void keep_program_going(struct thread *thread, size_t index, const ucontext_t *context)
{
    struct source_state *state = &thread->counters.sources[index];
    uint64_t fingerprint = processor_fingerprint(context), period = plan.sources[index].period;
    uint32_t before = state->doublings;
    state->doublings = fingerprint != state->fingerprint ? 0 : before + (before < MOST_DOUBLINGS);
    state->fingerprint = fingerprint;
    if (period && period < UINT32_MAX && state->doublings != before && is_still_ours(state)) {
        period <<= state->doublings;
        perf_control(state->descriptor, PERF_EVENT_IOC_PERIOD, (uintptr_t)&period);
    }
}

static void arm_if_stopped(struct source_state *state)
{
    if (state->has_stopped && is_still_ours(state))
        arm(state->descriptor);
    state->has_stopped = false;
}

bool counters_note_overflow(struct thread *thread, const siginfo_t *info, const void *context)
{
    int saved_errno = errno;
    struct thread_counters *own = &thread->counters;
    for (size_t i = 0; i < counters.source_count; i++) {
        struct source_state *state = &own->sources[i];
        if (state->descriptor != info->si_fd || plan.sources[i].trigger != ON_OVERFLOW)
            continue;
        /* Any other code means that the event still runs, and arming it would add to its signals.
         */
        state->has_stopped = info->si_code == POLL_HUP;
        keep_program_going(thread, i, context);
        /* What the recorder is in the middle of is left for the next overflow to charge. */
        if (thread->busy || !own->is_open)
            arm_if_stopped(state);
        else
            own->overflowed = state;
    }
    errno = saved_errno;
    return own->overflowed && !thread->busy;
}

void counters_charge_overflow(struct thread *thread, uint32_t path)
{
    struct source_state *state = thread->counters.overflowed;
    thread->counters.overflowed = NULL;
    int saved_errno = errno;
    charge(thread, state - thread->counters.sources, target_of(thread, path));
    arm_if_stopped(state);
    errno = saved_errno;
}

/* An event never overflows again if the program has closed it, or has taken its signal. */
static void keep_overflowing(const struct planned_source *source, struct source_state *state)
{
    struct event_reading now;
    if (!read_event(state, &now)) {
        reopen_if_closed(source, state);
        return;
    }
    if (now.enabled_ns == state->watched_ns)
        arm(state->descriptor);
    state->watched_ns = now.enabled_ns;
}

void counters_charge_sample(struct thread *thread, uint32_t path)
{
    if (!thread->counters.is_open)
        return;
    int saved_errno = errno;
    for (size_t i = 0; i < counters.source_count; i++) {
        if (plan.sources[i].trigger == ON_OVERFLOW)
            keep_overflowing(&plan.sources[i], &thread->counters.sources[i]);
        else
            charge(thread, i, target_of(thread, path));
    }
    publish_own_io(thread);
    errno = saved_errno;
}

void counters_leave_call(struct thread *thread)
{
    if (!thread->counters.is_open || clock_ticks() - thread->enter_ticks < LONG_CALL_TICKS)
        return;
    for (size_t i = 0; i < counters.source_count; i++)
        if (plan.sources[i].trigger == ON_SAMPLES_AND_CALLS)
            charge(thread, i, target_of(thread, LOG_NONE));
}
