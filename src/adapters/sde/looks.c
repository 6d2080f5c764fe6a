#include "adapters/sde/looks.h"

#include "adapters/sde/real.h"
#include "adapters/sde/snapshot.h"
#include "adapters/sde/updates.h"
#include "format/spin_lock.h"
#include "record/calls.h"
#include "record/hooks.h"
#include "unwind/loader.h"
#include "unwind/memory.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>

enum {
    LEAST_PAUSE_TICKS = 500 * ROUGH_TICKS_PER_US,
    PAUSE_TICKS_A_MARK = 100 * ROUGH_TICKS_PER_US,
    /* Calls are for threads that compute too little to be sampled. */
    CALL_DELAY_TICKS = 15000 * ROUGH_TICKS_PER_US,
    COST_SHARE = 100, /* looks take at most one part in so many of the time */
    PATIENCE_US = 10000,
    LAST_PATIENCE_US = 250000,
    LAST_READINGS_GRACE_TICKS = 500000 * ROUGH_TICKS_PER_US,
    MOST_EXIT_HANDLERS = 16,
    MOST_TRIES_AT_END = 1000,
};

static struct {
    uint64_t due_ticks, snapshot_due_ticks; /* the second is 0 while there is no callback */
    uint64_t last_readings_ticks;           /* the time that their snapshots have taken */
    uint32_t unloads;                       /* under way, during which nothing is looked at */
} looks;

/* Which events a look is for, and where their gains go. */
struct look {
    struct thread *thread; /* NULL if nothing is to be written */
    uint32_t place;
    bool is_sample, is_last;
    bool (*chooses)(const struct published *, const void *); /* NULL for all */
    const void *choice;
    uint32_t marks;
};

static void write_mark(struct look *look, enum sde_mark kind, const struct published *event,
                       uint32_t place, double value)
{
    if (!look->thread || !update_prepare_mark(look->thread))
        return;
    look->marks++;
    uint64_t ticks = look->is_sample ? 0
                     : look->is_last ? clock_ticks()
                                     : look->thread->enter_ticks;
    log_write_mark(&look->thread->writer, ticks, kind, kind == MARK_SDE_VALUE ? 4 : 3,
                   (uint64_t[]){event->number, place, bits_of_real(value), 1});
}

static double gain_of(const struct published *event, uint64_t bits)
{
    if (event->type == PAPI_SDE_long_long || event->type == PAPI_SDE_int)
        return real_of_type(bits - event->last_bits, event->type);
    return real_of_type(bits, event->type) - real_of_type(event->last_bits, event->type);
}

/* A level is written at each sample, so that its mean on a call path is over time. */
static void take_reading(struct look *look, struct published *event, uint64_t bits, uint32_t place)
{
    if (size_of_type(event->type) < sizeof bits)
        bits = (uint32_t)bits;
    if (!is_finite_in_type(bits, event->type))
        return;
    bool has_changed = bits != event->last_bits;
    if (event->form == SDE_LEVEL && (has_changed || look->is_sample || !event->has_reading))
        write_mark(look, MARK_SDE_VALUE, event, place, real_of_type(bits, event->type));
    else if (event->form == SDE_GAINS && has_changed)
        write_mark(look, MARK_SDE_GAIN, event, place, gain_of(event, bits));
    event->last_bits = bits;
    event->has_reading = look->thread;
}

static void lose(struct look *look, struct published *event)
{
    write_mark(look, MARK_SDE_LOST, event, 0, 0);
    event->variable = NULL;
    event->callback = NULL;
    event->is_stale = false;
}

static bool frame_has_gone(const struct published *event)
{
    uintptr_t word;
    return event->guard.slot && (!memory_copy(&word, (uintptr_t)event->guard.slot, sizeof word) ||
                                 word != event->guard.value);
}

/* free() writes to the start of a block: an address, plain or mixed with the block's page, and then
 * a random word. No counter leaps so. */
static bool seems_freed(const struct published *event, uint64_t bits)
{
    enum { PAGE_BITS = 12, NEAR_BITS = 32, LEAP_BITS = 56 };
    uint64_t address = (uintptr_t)event->variable, unmixed = bits ^ address >> PAGE_BITS;
    if (event->home.kind != HOME_HEAP_OR_STACK || size_of_type(event->type) < sizeof bits)
        return false;
    uint64_t area = address >> NEAR_BITS;
    if (area && (unmixed == 0 || unmixed >> NEAR_BITS == area || bits >> NEAR_BITS == area))
        return true;
    return event->type == PAPI_SDE_long_long &&
           fold_sign((int64_t)(bits - event->last_bits)) >> LEAP_BITS;
}

static bool read_variable(const struct published *event, uint64_t *bits)
{
    *bits = 0;
    if (event->home.kind != HOME_LASTING)
        return memory_copy(bits, (uintptr_t)event->variable, size_of_type(event->type)) &&
               !frame_has_gone(event);
    if (size_of_type(event->type) < sizeof *bits)
        *bits = *(const volatile uint32_t *)event->variable;
    else
        *bits = *(const volatile uint64_t *)event->variable;
    return true;
}

static bool is_chosen(const struct look *look, const struct published *event)
{
    return event->is_live && (!look->chooses || look->chooses(event, look->choice));
}

static void look_at_variables(struct look *look)
{
    for (struct published *event = published_first; event; event = event->next) {
        uint64_t bits;
        if (!event->variable || !is_chosen(look, event))
            continue;
        if (read_variable(event, &bits) && !seems_freed(event, bits))
            take_reading(look, event, bits, look->place);
        else
            lose(look, event);
    }
}

static bool has_chosen_callback(const struct look *look, const struct published *event)
{
    return event->callback && !event->variable && is_chosen(look, event);
}

/* They are read too seldom to say what code a gain belongs to. */
static void look_at_callbacks(struct look *look, bool can_afford)
{
    size_t count = 0;
    for (struct published *event = published_first; event; event = event->next) {
        if (has_chosen_callback(look, event) && frame_has_gone(event))
            lose(look, event);
        if (has_chosen_callback(look, event)) {
            event->is_stale = true;
            count++;
        }
    }
    struct callback_reading *readings = count && can_afford ? snapshot_prepare(count) : NULL;
    if (!readings)
        return;
    count = 0;
    for (struct published *event = published_first; event; event = event->next)
        if (has_chosen_callback(look, event))
            readings[count++].event = event;
    snapshot_take(readings, count, look->is_last ? LAST_PATIENCE_US : PATIENCE_US);
    for (size_t i = 0; i < count; i++)
        if (readings[i].is_read) {
            readings[i].event->is_stale = false;
            take_reading(look, readings[i].event, readings[i].bits, 0);
        }
    snapshot_release(readings, count);
}

static void put_off_snapshot(uint64_t spent_ticks)
{
    looks.snapshot_due_ticks =
        clock_ticks() + COST_SHARE * (spent_ticks + snapshot_cost_us() * ROUGH_TICKS_PER_US);
}

static bool try_lock(void)
{
    return !__atomic_test_and_set(&published_lock, __ATOMIC_ACQUIRE);
}

static struct thread *if_recording(struct thread *thread)
{
    return thread && thread->control.mode != MODE_STOPPED ? thread : NULL;
}

static void look_if_due(struct look look, uint64_t ticks)
{
    if (ticks < __atomic_load_n(&looks.due_ticks, __ATOMIC_RELAXED) +
                    (look.is_sample ? 0 : CALL_DELAY_TICKS) ||
        !try_lock())
        return;
    int saved_errno = errno;
    uint64_t begin_ticks = clock_ticks();
    if (!looks.unloads)
        look_at_variables(&look);
    uint64_t end_ticks = clock_ticks(), pause = COST_SHARE * (end_ticks - begin_ticks);
    /* A look that was interrupted says nothing of the next one's cost. */
    pause = (pause < CALL_DELAY_TICKS ? pause : CALL_DELAY_TICKS) + look.marks * PAUSE_TICKS_A_MARK;
    __atomic_store_n(&looks.due_ticks, end_ticks + LEAST_PAUSE_TICKS + pause, __ATOMIC_RELAXED);
    if (looks.snapshot_due_ticks && ticks >= looks.snapshot_due_ticks && !looks.unloads) {
        if (snapshot_is_safe_while_communicating())
            look_at_callbacks(&look, true);
        put_off_snapshot(clock_ticks() - end_ticks);
    }
    errno = saved_errno;
    spin_unlock(&published_lock);
}

/* A call is seldom what changed a variable, so its samples pass gains to the last computation. */
void sde_at_sample(struct thread *thread, uint32_t path, uint64_t ticks)
{
    if (path != LOG_NONE)
        thread->sde_place = 2 * path;
    uint32_t place =
        thread->sde_place || path != LOG_NONE ? thread->sde_place : 2 * thread->site->path;
    look_if_due((struct look){if_recording(thread), place, .is_sample = true}, ticks);
}

void sde_before_call(struct thread *thread)
{
    look_if_due((struct look){thread, .place = 2 * thread->site->path}, thread->enter_ticks);
}

static struct table_visit hold_thread(void)
{
    return (struct table_visit){thread_hold_current(), errno};
}

static void release_thread(struct table_visit visit)
{
    if (visit.thread)
        thread_release(visit.thread);
    errno = visit.saved_errno;
}

struct table_visit table_enter(void)
{
    struct table_visit visit = hold_thread();
    spin_lock(&published_lock);
    return visit;
}

void table_leave(struct table_visit visit)
{
    spin_unlock(&published_lock);
    release_thread(visit);
}

static struct look last_look(struct table_visit visit,
                             bool (*chooses)(const struct published *, const void *),
                             const void *choice)
{
    struct thread *thread = visit.thread;
    if (thread && thread->call_state == CALL_NONE)
        control_catch_up(thread);
    return (struct look){if_recording(thread), thread ? thread->sde_place : 0, .is_last = true,
                         .chooses = chooses, .choice = choice};
}

/* A large program that unregisters callbacks all the time cannot be copied for each. */
static void take_last_readings(struct look *look)
{
    look_at_variables(look);
    uint64_t begin_ticks = clock_ticks();
    uint64_t allowance =
        LAST_READINGS_GRACE_TICKS + (begin_ticks - clock_state.first_ticks) / COST_SHARE;
    look_at_callbacks(look, !look->chooses || looks.last_readings_ticks < allowance);
    looks.last_readings_ticks += clock_ticks() - begin_ticks;
}

static void end_chosen(struct look *look)
{
    for (struct published *event = published_first; event; event = event->next)
        if (is_chosen(look, event)) {
            if (event->is_stale)
                lose(look, event);
            event->is_live = false;
        }
}

/* For a variable on the thread's stack, the nearest return address above it. */
static struct unwind_check find_guard(struct thread *thread, uintptr_t address,
                                      struct unwind_caller caller)
{
    struct unwind_check guard = {0};
    if (!thread || !caller.pc || !thread_stack_holds(thread, address))
        return guard;
    struct unwind_walk walk = paths_new_walk(&thread->paths);
    walk.checks = thread->sites.checks;
    unwind_from_caller(&walk, &thread->stack, caller);
    for (const struct unwind_check *check = walk.checks; check < walk.checks + walk.check_count;
         check++)
        if ((uintptr_t)check->slot > address && (!guard.slot || check->slot < guard.slot) &&
            !thread_stack_holds(thread, check->value))
            guard = *check;
    return guard;
}

struct home looks_find_home(const void *address)
{
    Dl_info where;
    struct loaded_object object;
    if (!address || !dladdr(address, &where) || !loader_find((uintptr_t)address, &object))
        return (struct home){.kind = HOME_HEAP_OR_STACK};
    return (struct home){object.stays ? HOME_LASTING : HOME_PLUGIN, object.header};
}

void looks_begin(struct table_visit visit, struct published *event, struct unwind_caller caller)
{
    event->guard =
        find_guard(visit.thread, (uintptr_t)(event->variable ?: event->argument), caller);
    if (event->variable && !read_variable(event, &event->last_bits))
        event->variable = NULL;
    if (event->callback && !looks.snapshot_due_ticks)
        put_off_snapshot(0);
    /* Calls then pass through control_begin_call. */
    if (event->variable != &event->spill || event->form == SDE_LEVEL)
        __atomic_store_n(&control_is_in_use, true, __ATOMIC_RELAXED);
}

static bool is_of_library(const struct published *event, const void *library)
{
    return event->library == library;
}

static bool is_part_of(const struct published *event, const void *whole)
{
    return event == whole || event == ((const struct published *)whole)->companion;
}

void looks_end(struct table_visit visit, papi_handle_t library, struct published *event)
{
    struct look look =
        event ? last_look(visit, is_part_of, event) : last_look(visit, is_of_library, library);
    take_last_readings(&look);
    end_chosen(&look);
}

/* The end may come in a signal handler of the program's, which has interrupted the lock's owner. */
static void look_at_end(bool is_exit)
{
    if (!sde_is_in_use || !recorder_active())
        return;
    struct table_visit visit = hold_thread();
    int tries = 0;
    while (!try_lock() && ++tries < MOST_TRIES_AT_END)
        sched_yield();
    if (tries == MOST_TRIES_AT_END) {
        release_thread(visit);
        return;
    }
    struct look look = last_look(visit, NULL, NULL);
    if (!looks.unloads)
        take_last_readings(&look);
    for (struct published *event = published_first; event; event = event->next) {
        if (event->is_live && event->is_stale)
            lose(&look, event);
        /* Destructors are about to free what these refer to. */
        if (is_exit)
            event->callback = NULL;
        if (is_exit && event->home.kind == HOME_HEAP_OR_STACK)
            event->variable = NULL;
    }
    table_leave(visit);
}

void sde_at_end(void)
{
    look_at_end(false);
}

static void before_exit_handlers(void)
{
    look_at_end(true);
}

void looks_precede_exit_handlers(papi_handle_t library)
{
    static papi_handle_t last;
    static int count;
    if (__atomic_exchange_n(&last, library, __ATOMIC_RELAXED) != library &&
        __atomic_fetch_add(&count, 1, __ATOMIC_RELAXED) < MOST_EXIT_HANDLERS)
        atexit(before_exit_handlers);
}

/* What was gained before the fork is the parent's. For a callback that is not known. */
void sde_restart(void)
{
    published_lock = false;
    if (!sde_is_in_use)
        return;
    looks = (typeof(looks)){0};
    for (struct published *event = published_first; event; event = event->next)
        event->callback = NULL;
    look_at_variables(&(struct look){0});
}

static bool is_in_plugin(const struct published *event, const void *unused)
{
    (void)unused;
    return event->home.kind == HOME_PLUGIN;
}

bool sde_unload_begin(void)
{
    if (!sde_is_in_use || real_is_searching)
        return false;
    struct table_visit visit = table_enter();
    struct look look = last_look(visit, is_in_plugin, NULL);
    if (looks.unloads++ == 0)
        take_last_readings(&look);
    table_leave(visit);
    return true;
}

static bool was_unloaded(const struct published *event, const void *unused)
{
    struct loaded_object object;
    return is_in_plugin(event, unused) &&
           !(loader_find(event->home.header, &object) && object.header == event->home.header);
}

void sde_unload_end(bool has_begun)
{
    real_forget_unloaded();
    if (!has_begun)
        return;
    struct table_visit visit = table_enter();
    struct look look = last_look(visit, was_unloaded, NULL);
    end_chosen(&look);
    for (struct published *event = published_first; event; event = event->next)
        if (was_unloaded(event, NULL))
            event->callback = NULL;
    looks.unloads -= looks.unloads > 0;
    table_leave(visit);
}
