#include "record/regions.h"

#include "nacre/nacre.h"
#include "record/calls.h"
#include "record/next.h"
#include "record/texts.h"

void regions_write_scope(struct thread *thread, uint64_t ticks, bool is_visit)
{
    struct regions *regions = &thread->regions;
    uint64_t numbers[] = {regions_scope(regions), true};
    if (numbers[0] == regions->written_scope)
        return;
    polls_flush(thread);
    if (log_write_mark(&thread->writer, ticks, MARK_SCOPE, 1 + is_visit, numbers))
        regions->written_scope = numbers[0];
}

void regions_release(struct regions *regions)
{
    pair_map_clear(&regions->texts);
    pair_map_clear(&regions->scopes);
    pair_map_clear(&regions->ended);
}

/* The sites serve for their paths alone: none is ever entered. */
static struct site *find_site(struct thread *thread)
{
    static struct call_type type = {.name = "nacre_region", .family = CALL_FAMILY_SLEEP};
    return call_find_site(thread, &type) ? thread->site : NULL;
}

static uint32_t find_scope(struct thread *thread, const struct site *site, const char *name)
{
    struct regions *regions = &thread->regions;
    uint32_t around = regions_scope(regions), text = text_number(&regions->texts, name);
    if (text == LOG_WRITE_FAILED)
        return NO_SCOPE;
    uint32_t *place = pair_map_place(&regions->scopes, around, (uint64_t)site->number << 32 | text);
    if (place && !*place &&
        log_write_mark(&thread->writer, 0, MARK_SCOPE_DEFINE, 4,
                       (uint64_t[]){regions->scope_count + 1, around, site->number, text}))
        *place = ++regions->scope_count;
    return place ? *place : NO_SCOPE;
}

static void change_depth(struct thread *thread, int step)
{
    uint64_t ticks = clock_ticks();
    enum thread_mode mode = thread->control.mode;
    if (mode == MODE_PROFILING)
        totals_add_outside(thread, ticks, 0);
    thread->regions.depth += step;
    if (mode == MODE_PROFILING && step > 0)
        totals_add_outside(thread, ticks, 1);
    if (mode == MODE_TRACING)
        regions_write_scope(thread, ticks, step > 0);
    clock_keep_anchored(ticks);
}

static void begin_region(struct thread *thread, bool can_record, const char *name)
{
    struct regions *regions = &thread->regions;
    bool fits = can_record && !regions->ignored && regions->depth < SCOPE_MOST_DEPTH;
    struct site *site = fits ? find_site(thread) : NULL;
    uint32_t scope = site ? find_scope(thread, site, name && *name ? name : "[unnamed]") : NO_SCOPE;
    if (scope == NO_SCOPE) {
        regions->ignored++;
        if (!fits || site)
            recorder_drop_call();
        return;
    }
    regions->open[regions->depth] = (struct open_region){scope, site};
    change_depth(thread, 1);
}

/* A region belongs to the function that holds both of its ends. */
static void note_end_site(struct thread *thread)
{
    struct regions *regions = &thread->regions;
    uint64_t scope = regions_scope(regions);
    uint32_t *is_known = pair_map_place(&regions->ended, scope, 0);
    const struct site *site = is_known && !*is_known ? find_site(thread) : NULL;
    if (site)
        *is_known = log_write_mark(&thread->writer, 0, MARK_SCOPE_ENDS_AT, 2,
                                   (uint64_t[]){scope, site->number});
    /* A sample that has been put off goes to this site. */
    thread->site = regions->open[regions->depth - 1].site;
}

static void end_region(struct thread *thread, bool can_record)
{
    struct regions *regions = &thread->regions;
    if (regions->ignored) {
        regions->ignored--;
    } else if (regions->depth && can_record) {
        note_end_site(thread);
        change_depth(thread, -1);
    } else if (regions->depth) {
        regions->depth--;
    }
}

__attribute__((noinline)) static void serve(int request, const char *name)
{
    if (request == NACRE_STOP_ || request == NACRE_START_)
        control_set_stopped(request == NACRE_STOP_);
    struct thread *thread = thread_hold_current();
    if (!thread)
        return;
    struct unwind_caller caller = UNWIND_CALLER();
    /* Nothing can lie inside a call, such as a callback of MPI's. */
    bool can_record = (thread->call_state == CALL_NONE || call_displaces(thread, caller.sp)) &&
                      control_catch_up(thread);
    if (can_record)
        thread->caller = caller;
    if (request == NACRE_BEGIN_)
        begin_region(thread, can_record, name);
    else if (request == NACRE_END_)
        end_region(thread, can_record);
    thread_release(thread);
}

EXPORTED long fpathconf(int descriptor, int name)
{
    if (name == NACRE_QUESTION_ && recorder_active())
        return (long)(nacre_entry_ *){serve};
    return NEXT(fpathconf)(descriptor, name);
}
