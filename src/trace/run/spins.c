#include "trace/run/spins.h"

#include "format/counter_marks.h"
#include "format/mpi_marks.h"

/* What a loop may take for each turn, in any language, without doing anything. */
static const ticks idle_turn_ns = 500;

/* A loop may be busy for one part in so many, and for so long at a time: the CPU clock also counts
 * interrupts, and what a hypervisor takes. */
static const ticks parts_for_one_busy = 10, longest_busy_ns = 2000000;

/* A sample that comes later than this after a poll has hit something other than the loop. */
static const ticks longest_step_ns = 50000;

enum { LEAST_POLLS_A_RUN = 8, MOST_SITES_A_LOOP = 16 };

/* A loop that has left no record for longer is in something else. */
static const ticks longest_pause_ns = 1000000000;

static enum site_kind kind_of(const struct log_call *call)
{
    static const char *const polls[] = {"MPI_Test",     "MPI_Testall",  "MPI_Testany",
                                        "MPI_Testsome", "MPI_Iprobe",   "MPI_Improbe",
                                        "MPI_Win_test", "MPI_Parrived", "MPI_Request_get_status"};
    for (size_t i = 0; i < COUNT_OF(polls); i++)
        if (strcmp(call->name, polls[i]) == 0)
            return SITE_POLL;
    return call->family == CALL_FAMILY_SLEEP ? SITE_SLEEP : SITE_OTHER;
}

static ticks beyond_idling(ticks length, uint64_t turns)
{
    return turns > (uint64_t)length / idle_turn_ns ? 0 : length - (ticks)turns * idle_turn_ns;
}

/* A thread that was off the CPU between its polls did not compute then. */
static void read_cpu(struct spins *spins, ticks time, ticks cpu)
{
    double absent = (double)(time - spins->read_at) - ((double)cpu - (double)spins->cpu) -
                    (double)spins->blocked;
    double busy = 0;
    for (size_t i = spins->first_unread_turn; i < spins->turns.count; i++)
        busy += (double)spins->turns.at[i].busy;
    for (size_t i = spins->first_unread_turn; absent > 0 && i < spins->turns.count; i++) {
        struct turn *turn = &spins->turns.at[i];
        ticks share = absent < busy ? (ticks)((double)turn->busy * absent / busy) : turn->busy;
        turn->busy -= share;
        turn->absent += share;
    }
    spins->first_unread_turn = spins->turns.count - (spins->turns.count > 0);
    spins->read_at = time;
    spins->cpu = cpu;
    spins->blocked = 0;
}

static void pass_held(struct spins *spins, size_t end)
{
    for (size_t i = 0; i < end; i++)
        spins->pass(spins->reading, &spins->held.at[i]);
}

static void forget_held(struct spins *spins, bool was_answered)
{
    EACH (turn, spins->turns)
        habit_add_polls(&spins->sites.at[turn->site].habit, turn->count, was_answered);
    spins->held.count = spins->turns.count = spins->first_unread_turn = 0;
    spins->is_tight = false;
}

static void release_held(struct spins *spins)
{
    pass_held(spins, spins->held.count);
    forget_held(spins, false);
}

/* The turn at which the waiting began. The last is the poll that succeeded. */
static const struct turn *find_start(const struct spins *spins)
{
    const struct turn *start = &LAST(spins->turns);
    ticks busy = 0, absent = 0, best = 0;
    uint64_t polls = 0;
    bool has_slept = false;
    for (size_t i = spins->turns.count - 1; i-- > 0;) {
        const struct turn *turn = &spins->turns.at[i];
        if (turn->busy > longest_busy_ns)
            break;
        busy += turn->busy;
        absent += turn->absent;
        bool sleeps = spins->sites.at[turn->site].kind == SITE_SLEEP;
        has_slept |= sleeps;
        polls += sleeps ? 0 : turn->count;
        ticks idle = spins->enter - (ticks)spins->held.at[turn->enter].time_ns - absent -
                     parts_for_one_busy * busy;
        /* One poll and one sleep make no loop. */
        if (!sleeps && polls > has_slept && idle > best) {
            best = idle;
            start = turn;
        }
    }
    return start;
}

static void pass_visits(struct spins *spins, const struct turn *start, uint64_t time)
{
    TABLE(uint64_t) counts = {0};
    for (const struct turn *turn = start; turn < &LAST(spins->turns); turn++)
        *ENTRY(counts, turn->site, 0) += turn->count;
    EACH (count, counts.values) {
        const struct log_record call[] = {{LOG_ENTER, time, .enter.site = KEY_OF(counts, count).a},
                                          {LOG_POLLS, time, .polls.count = *count},
                                          {.kind = LOG_LEAVE, .time_ns = time}};
        for (size_t i = 0; i < COUNT_OF(call); i++)
            spins->pass(spins->reading, &call[i]);
    }
    TABLE_RELEASE(counts);
}

/* Whether the site of the last turn has failed in an earlier one, from `start` on. */
static bool has_failed_since(const struct spins *spins, const struct turn *start)
{
    const struct turn *last = &LAST(spins->turns);
    while (start < last && start->site != last->site)
        start++;
    return start < last;
}

static void succeed(struct spins *spins)
{
    const struct turn *start = find_start(spins), *last = &LAST(spins->turns);
    uint64_t time = spins->held.at[start->enter].time_ns;
    pass_held(spins, start->enter);
    pass_visits(spins, start, time);
    spins->pass(spins->reading, &(struct log_record){LOG_ENTER, time, .enter.site = last->site});
    spins->reading->was_polled = has_failed_since(spins, start);
    for (size_t i = start->enter; i < spins->held.count; i++) {
        struct log_record *record = &spins->held.at[i];
        if (record->kind == LOG_SAMPLE)
            record->sample.path = LOG_NONE;
        if (i > last->enter || record->kind == LOG_SAMPLE || record->kind == LOG_MARK)
            spins->pass(spins->reading, record);
    }
    spins->reading->was_polled = false;
    forget_held(spins, true);
}

/* Charges the last turn with the time since its call, or since this was last done. */
static void count_gap(struct spins *spins, ticks now)
{
    if (spins->turns.count && !spins->in_call)
        LAST(spins->turns).busy += beyond_idling(now - spins->leave, 1);
    spins->leave = now;
}

static void take_enter(struct spins *spins, const struct log_record *record)
{
    enum site_kind kind = spins->sites.at[record->enter.site].kind;
    count_gap(spins, record->time_ns);
    if (spins->held.count && (kind == SITE_OTHER || spins->in_call))
        release_held(spins);
    if (kind == SITE_POLL || spins->held.count)
        PUSH(spins->turns, (struct turn){spins->held.count, record->enter.site, .count = 1});
    spins->in_call = true;
    spins->has_failed = false;
    spins->work_thousandths = 0;
    spins->enter = record->time_ns;
}

/* Splits the time of a tight run, the last turn, between its polls and the program. */
static void split_by_samples(struct spins *spins, const struct habit *habit, ticks length)
{
    spins->inside = (ticks)((1 - habit_share_between(habit)) * (double)length);
    for (size_t i = LAST(spins->turns).enter; i < spins->held.count; i++)
        if (spins->held.at[i].kind == LOG_POLLS)
            spins->held.at[i].polls.inside_ns = spins->inside;
}

/* Returns whether the call was a poll that succeeded. */
static bool take_leave(struct spins *spins, ticks time)
{
    ticks length = time - spins->enter;
    struct turn *turn = spins->turns.count ? &LAST(spins->turns) : NULL;
    const struct spin_site *site = turn ? &spins->sites.at[turn->site] : NULL;
    if (turn && turn->count >= LEAST_POLLS_A_RUN) {
        spins->is_tight = !beyond_idling(length, turn->count);
        if (spins->is_tight && habit_is_known(&site->habit))
            split_by_samples(spins, &site->habit, length);
    }
    ticks inside = spins->has_failed ? smaller(spins->inside, length) : length;
    spins->blocked += beyond_idling(smaller(inside, time - spins->read_at), turn ? turn->count : 1);
    spins->in_call = false;
    spins->leave = time;
    if (!turn)
        return false;
    uint64_t idle_turns = habit_is_working(&site->habit) ? 0 : turn->count;
    turn->busy += larger(beyond_idling(length - inside, idle_turns),
                         length / 1000 * (ticks)spins->work_thousandths);
    return !spins->has_failed && site->kind == SITE_POLL;
}

static void take_reading(struct spins *spins, ticks time, ticks cpu)
{
    count_gap(spins, time);
    if (spins->in_call)
        spins->blocked += time - larger(spins->enter, spins->read_at);
    read_cpu(spins, time, cpu);
}

/* A sample in a tight loop speaks for all its sites. */
static void take_sample(struct spins *spins, const struct log_record *record)
{
    bool is_in_loop = spins->is_tight && (ticks)record->time_ns - spins->leave < longest_step_ns;
    size_t turns = is_in_loop ? smaller(spins->turns.count, (size_t)MOST_SITES_A_LOOP) : 0;
    for (size_t i = spins->turns.count - turns; i < spins->turns.count; i++)
        habit_add_sample(&spins->sites.at[spins->turns.at[i].site].habit, record->time_ns,
                         !spins->in_call);
    take_reading(spins, record->time_ns, record->sample.cpu_ns);
}

/* Whether it shows that the program did more than poll. */
static bool ends_loop(const struct spins *spins, const struct log_record *record)
{
    if (record->kind == LOG_MARK)
        return !spins->in_call && record->mark.kind != MARK_KERNEL_TICKS &&
               record->mark.kind != MARK_COUNTER_GROWTH &&
               record->mark.kind / MARKS_A_FAMILY != MARKS_OF_PLACEMENT / MARKS_A_FAMILY;
    return record->kind == LOG_THREAD_BEGIN || record->kind == LOG_THREAD_END;
}

void spins_take(struct spins *spins, const struct log_record *record)
{
    bool has_succeeded = false;
    if (record->kind == LOG_ENTER) {
        take_enter(spins, record);
    } else if (record->kind == LOG_LEAVE) {
        has_succeeded = take_leave(spins, record->time_ns);
    } else if (record->kind == LOG_POLLS && spins->turns.count) {
        spins->has_failed = true;
        spins->inside = smaller(record->polls.inside_ns, (uint64_t)INT64_MAX);
        LAST(spins->turns).count = record->polls.count;
    } else if (record->kind == LOG_SAMPLE) {
        take_sample(spins, record);
    } else if (record->kind == LOG_MARK && record->mark.kind == MARK_POLL_CPU) {
        take_reading(spins, record->time_ns, record->mark.numbers[0]);
        return;
    } else if (record->kind == LOG_MARK && record->mark.kind == MARK_POLL_WORK) {
        spins->work_thousandths = smaller(record->mark.numbers[0], UINT64_C(1000));
        return;
    } else if (record->kind == LOG_SITE) {
        PUSH(spins->sites,
             (struct spin_site){
                 .kind = kind_of(&spins->reading->image->facts->calls[record->site.call])});
    } else if (ends_loop(spins, record)) {
        release_held(spins);
        spins->in_call = false;
        if (record->kind == LOG_THREAD_BEGIN)
            read_cpu(spins, record->time_ns, record->thread.cpu_ns);
    }

    if (spins->turns.count && record->kind != LOG_PATH && record->kind != LOG_SITE)
        PUSH(spins->held, *record);
    else
        spins->pass(spins->reading, record);
    /* What is there at the first asking has not been waited for. */
    if (has_succeeded && spins->turns.count > 1 && !has_failed_since(spins, spins->turns.at))
        release_held(spins);
    else if (has_succeeded)
        succeed(spins);
}

/* A loop in which a log stops becomes one call that has not returned. */
static void leave_unanswered(struct spins *spins)
{
    ticks time = (ticks)LAST(spins->held).time_ns;
    if (spins->reading->image->end_ns - time > longest_pause_ns)
        return;
    spins->has_failed |= spins->in_call;
    if (spins->in_call)
        spins_take(spins, &(struct log_record){.kind = LOG_LEAVE, .time_ns = time});
    const struct turn *poll = &LAST(spins->turns);
    while (spins->sites.at[poll->site].kind != SITE_POLL)
        poll--;
    spins_take(spins, &(struct log_record){LOG_ENTER, time, .enter.site = poll->site});
    if (find_start(spins) != &LAST(spins->turns))
        succeed(spins);
    else
        spins->held.count--;
}

void spins_end(struct spins *spins)
{
    if (spins->turns.count && spins->reading->image->fate != FATE_ENDED)
        leave_unanswered(spins);
    release_held(spins);
    RELEASE(spins->sites);
    RELEASE(spins->held);
    RELEASE(spins->turns);
}
