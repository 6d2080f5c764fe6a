/* Starts, reads and stops an event set, and passes on its overflows. A handler may read the set
 * that it interrupts, so all scratch space is on the stack. */
#include "counters/event_set_private.h"
#include "counters/identity.h"
#include "counters/overflow.h"
#include "counters/values.h"
#include "counters/x86_64.h"

#include <errno.h>
#include <string.h>

enum action { READ, TAKE, RESET, STOP };

static long long value_of(const struct entry *entry, const long long *members)
{
    const struct counter_event *event = entry->event;
    long long value = event_is_preset(event) ? 0 : members[entry->members[0]];
    for (size_t t = 0; t < event->term_count; t++)
        value = value_sum(event->type, value, members[entry->members[t]], event->terms[t].factor);
    return entry->offset ? value_sum(event->type, value, entry->offset, 1) : value;
}

static int ask_part(const struct part *part, enum action action, long long *values)
{
    const struct event_set *set = part->set;
    if (action == RESET && part->table->reset)
        return part->table->reset(part->group);
    long long members[part->member_count];
    int status = (action == READ   ? part->table->read
                  : action == STOP ? part->table->stop
                                   : part->table->take)(part->group, members);
    for (size_t i = 0; i < set->entry_count; i++)
        if (set->entries[i].event->component == part->component)
            values[i] = status == COUNTER_OK ? value_of(&set->entries[i], members) : 0;
    return status;
}

static bool set_busy(struct event_set *set, bool is_busy)
{
    bool was_busy = set->is_busy;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    set->is_busy = is_busy;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    return was_busy;
}

/* Asks every part, whatever the others answer. */
static int ask(struct event_set *set, enum action action, long long *values)
{
    bool was_busy = set_busy(set, true);
    int status = COUNTER_OK;
    for (int i = 0; i < set->part_count; i++) {
        int answer = set->parts[i].group ? ask_part(&set->parts[i], action, values) : COUNTER_OK;
        status = status ? status : answer;
    }
    set_busy(set, was_busy);
    return status;
}

static void call_handler(struct event_set *set, size_t position, void *context)
{
    const struct overflow *overflow = &set->entries[position].overflow;
    overflow->handler(set, position, context ? interrupted_address(context) : NULL, context,
                      overflow->data);
}

void part_overflowed(void *owner, size_t member, void *context)
{
    const struct part *part = owner;
    struct event_set *set = part->set;
    for (size_t i = 0; set->is_running && i < set->entry_count; i++) {
        const struct entry *entry = &set->entries[i];
        if (entry->event->component == part->component && entry->members[0] == member &&
            entry->overflow.threshold && !entry_needs_timer(set, entry))
            call_handler(set, i, context);
    }
}

static void on_timer(void *owner, size_t unused, void *context)
{
    (void)unused;
    struct event_set *set = owner;
    size_t count = set->entry_count;
    long long values[count];
    memset(values, 0, sizeof values);
    if (set->is_busy || !set->is_running || ask(set, READ, values) != COUNTER_OK)
        return;
    for (size_t i = 0; set->is_running && i < count; i++) {
        struct entry *entry = &set->entries[i];
        long long threshold = entry->overflow.threshold;
        long long value =
            entry->event->type == VALUE_DOUBLE ? (long long)value_as_double(values[i]) : values[i];
        if (entry_needs_timer(set, entry) && value >= entry->next_overflow) {
            entry->next_overflow = value_sum(VALUE_INT64, value - value % threshold, threshold, 1);
            call_handler(set, i, context);
        }
    }
}

static void count_from_zero(struct event_set *set)
{
    for (size_t i = 0; i < set->entry_count; i++) {
        struct entry *entry = &set->entries[i];
        entry->offset = entry->last_value = 0;
        entry->next_overflow = entry->overflow.threshold;
    }
}

static int get_ready(struct event_set *set)
{
    uint64_t thread = thread_identity();
    for (struct part *part = set->parts; part < set->parts + set->part_count; part++) {
        bool is_stale = part->member_count && (!part->group || part->thread != thread);
        int status = is_stale ? part_reopen(part) : COUNTER_OK;
        if (status != COUNTER_OK)
            return status;
    }
    count_from_zero(set);
    for (size_t i = 0; !set->timer && i < set->entry_count; i++)
        if (entry_needs_timer(set, &set->entries[i]) &&
            !(set->timer =
                  listen_to_timer(OVERFLOW_TIMER_NS, (struct overflow_sink){on_timer, set})))
            return counter_status_of_errno(errno);
    return COUNTER_OK;
}

static void end_timer(struct event_set *set)
{
    listener_end(set->timer);
    set->timer = NULL;
}

static const struct part *find_direct_part(const struct event_set *set)
{
    const struct part *part = set->parts;
    while (!part->group)
        part++;
    for (size_t i = 0; i < set->entry_count; i++) {
        const struct entry *entry = &set->entries[i];
        if (entry->event->component != part->component || event_is_preset(entry->event) ||
            entry->members[0] != i)
            return NULL;
    }
    return set->timer ? NULL : part;
}

int event_set_start(struct event_set *set)
{
    if (set->is_running)
        return COUNTER_RUNNING;
    if (!set->entry_count)
        return COUNTER_INVALID;
    int status = get_ready(set);
    if (status != COUNTER_OK)
        return status;
    /* perf_event starts last and stops first, so that it counts none of the others' work. */
    for (int i = set->part_count; i-- > 0;) {
        struct part *part = &set->parts[i];
        if (!part->group || (status = part->table->start(part->group)) == COUNTER_OK)
            continue;
        long long unwanted[set->entry_count];
        while (++i < set->part_count)
            if (set->parts[i].group)
                ask_part(&set->parts[i], STOP, unwanted);
        end_timer(set);
        return status;
    }
    set->direct = find_direct_part(set);
    set->is_running = true;
    return COUNTER_OK;
}

int event_set_stop(struct event_set *set, long long *values)
{
    if (!set->is_running)
        return COUNTER_NOT_RUNNING;
    set->is_running = false;
    set->direct = NULL;
    size_t count = set->entry_count;
    long long last[count];
    memset(last, 0, sizeof last);
    int status = ask(set, STOP, last);
    end_timer(set);
    for (size_t i = 0; i < count; i++)
        set->entries[i].last_value = last[i];
    if (values)
        memcpy(values, last, sizeof last);
    return status;
}

int event_set_read(struct event_set *set, long long *values)
{
    if (set->direct)
        return set->direct->table->read(set->direct->group, values);
    if (set->is_running)
        return ask(set, READ, values);
    for (size_t i = 0; i < set->entry_count; i++)
        values[i] = set->entries[i].last_value;
    return COUNTER_OK;
}

double event_set_coverage(const struct event_set *set)
{
    double least = 1;
    for (const struct part *part = set->parts; part < set->parts + set->part_count; part++)
        if (part->group && part->table->coverage && part->table->coverage(part->group) < least)
            least = part->table->coverage(part->group);
    return least;
}

/* `sums` may be NULL. */
static int take(struct event_set *set, long long *sums)
{
    size_t count = set->entry_count;
    long long values[count + 1];
    memset(values, 0, sizeof values);
    bool was_busy = set_busy(set, true);
    int status =
        set->is_running ? ask(set, sums ? TAKE : RESET, values) : event_set_read(set, values);
    count_from_zero(set);
    set_busy(set, was_busy);
    for (size_t i = 0; sums && i < count; i++)
        sums[i] = value_sum(event_present_type(set->entries[i].event), sums[i], values[i], 1);
    return status;
}

int event_set_reset(struct event_set *set)
{
    return take(set, NULL);
}

int event_set_accumulate(struct event_set *set, long long *values)
{
    return take(set, values);
}

static int write_part(const struct part *part, const long long *values)
{
    const struct event_set *set = part->set;
    long long members[part->member_count];
    bool is_written = part->table->write != NULL;
    int status = is_written ? COUNTER_OK : part->table->read(part->group, members);
    for (size_t i = 0; status == COUNTER_OK && i < set->entry_count; i++) {
        struct entry *entry = &set->entries[i];
        if (entry->event->component != part->component)
            continue;
        entry->offset = 0;
        if (is_written)
            members[entry->members[0]] = values[i];
        else
            entry->offset = value_sum(entry->event->type, values[i], value_of(entry, members), -1);
    }
    return is_written ? part->table->write(part->group, members) : status;
}

int event_set_write(struct event_set *set, const long long *values)
{
    for (size_t i = 0; i < set->entry_count; i++)
        set->entries[i].last_value = values[i];
    set->direct = NULL;
    bool was_busy = set_busy(set, true);
    int status = COUNTER_OK;
    /* Those that can refuse come first, so that a refusal leaves the others as they were. */
    for (int can_refuse = 1; can_refuse >= 0; can_refuse--)
        for (int i = 0; set->is_running && status == COUNTER_OK && i < set->part_count; i++)
            if (set->parts[i].group && (set->parts[i].table->write != NULL) == can_refuse)
                status = write_part(&set->parts[i], values);
    set_busy(set, was_busy);
    return status;
}
