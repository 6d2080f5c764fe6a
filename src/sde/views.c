/* Reads and writes events for tools. */
#include "sde/created.h"
#include "sde/lanes.h"
#include "sde/series.h"
#include "sde/sets.h"

#include <stdlib.h>
#include <string.h>

struct number {
    bool is_real;
    union {
        long long integer; /* or the bits of the other */
        double real;
    };
};

static bool is_real(const struct source *source)
{
    return source->type == PAPI_SDE_double || source->type == PAPI_SDE_float;
}

static bool is_address(const struct source *source)
{
    return source->kind == SOURCE_RECORDER || source->kind == SOURCE_SET ||
           source->kind == SOURCE_QUANTILE;
}

static double real_of(struct number number)
{
    return number.is_real ? number.real : (double)number.integer;
}

/* Another thread may be changing it, and nothing is promised of its alignment. */
__attribute__((no_sanitize("thread"))) static inline struct number load(const void *from, int type)
{
    struct number number = {type == PAPI_SDE_double || type == PAPI_SDE_float, .integer = 0};
    if (type == PAPI_SDE_int) {
        int integer;
        memcpy(&integer, from, sizeof integer);
        number.integer = integer;
    } else if (type == PAPI_SDE_float) {
        float real;
        memcpy(&real, from, sizeof real);
        number.real = real;
    } else {
        memcpy(&number.integer, from, sizeof number.integer);
    }
    return number;
}

static void store(void *to, int type, struct number number)
{
    if (type == PAPI_SDE_int)
        memcpy(to, &(int){(int)number.integer}, sizeof(int));
    else if (type == PAPI_SDE_float)
        memcpy(to, &(float){(float)number.real}, sizeof(float));
    else
        memcpy(to, &number.integer, sizeof number.integer);
}

static inline struct number read_plain(const struct source *source)
{
    return source->kind == SOURCE_VARIABLE
               ? load(source->variable, source->type)
               : (struct number){false, .integer = (long long)shards_total(source)};
}

/* As it stands. False if its library gave nothing to read. */
static inline bool read_counter(const struct source *source, struct number *number)
{
    if ((source->kind == SOURCE_VARIABLE && !source->variable) ||
        (source->kind == SOURCE_CALLBACK && !source->callback))
        return false;
    *number = source->kind == SOURCE_CALLBACK
                  ? load(&(long long){source->callback(source->argument)}, source->type)
                  : read_plain(source);
    return true;
}

static inline struct number since(const struct sde_origin *origin, const struct source *source,
                                  struct number now)
{
    if (source->mode & PAPI_SDE_INSTANT || !origin || origin->serial != source->serial)
        return now;
    struct number then = {.integer = origin->bits};
    uint64_t gain = (uint64_t)now.integer - (uint64_t)then.integer;
    if (now.is_real)
        now.real -= then.real;
    else
        now.integer = source->type == PAPI_SDE_int ? (int)gain : (long long)gain;
    return now;
}

/* A reading of a group. One that restarts adds the new origins after the old. */
struct walk {
    struct sde_view *view;
    size_t origin_count, next;
    bool restarts;
    int status;
};

/* Members come in the order in which their origins were taken, unless the group has changed. */
static const struct sde_origin *find_origin(struct walk *walk, const struct sde_event *event)
{
    for (size_t i = 0; i < walk->origin_count; i++) {
        const struct sde_origin *origin = &walk->view->members[walk->next++ % walk->origin_count];
        if (origin->event == event)
            return origin;
    }
    return NULL;
}

static bool add_origin(struct sde_view *view, struct sde_origin origin)
{
    if (view->member_count == view->member_capacity) {
        size_t capacity = 2 * view->member_capacity + 8;
        struct sde_origin *members = reallocarray(view->members, capacity, sizeof origin);
        if (!members)
            return false;
        view->members = members;
        view->member_capacity = capacity;
    }
    view->members[view->member_count++] = origin;
    return true;
}

static struct number combine(uint32_t operation, struct number a, struct number b)
{
    if (a.is_real || b.is_real) {
        double x = real_of(a), y = real_of(b);
        return (struct number){true, .real = operation == PAPI_SDE_SUM                ? x + y
                                             : (x < y) == (operation == PAPI_SDE_MIN) ? x
                                                                                      : y};
    }
    if (operation == PAPI_SDE_SUM)
        return (struct number){false, .integer = (long long)((uint64_t)a.integer + b.integer)};
    return (a.integer < b.integer) == (operation == PAPI_SDE_MIN) ? a : b;
}

static bool read_group(struct walk *walk, const struct source *group, struct number *result);

static bool read_member(struct walk *walk, const struct sde_event *event,
                        const struct source *source, struct number *number)
{
    struct number now;
    if (source->kind == SOURCE_GROUP)
        return read_group(walk, source, number);
    if (!read_counter(source, &now))
        return false;
    *number = since(find_origin(walk, event), source, now);
    if (walk->restarts &&
        !add_origin(walk->view, (struct sde_origin){event, source->serial, now.integer}))
        walk->status = SDE_ENOMEM;
    return true;
}

/* False, with a result of 0, if no member is left. */
static bool read_group(struct walk *walk, const struct source *group, struct number *result)
{
    bool has_any = false;
    *result = (struct number){0};
    for (const struct member *member = __atomic_load_n(&group->members, __ATOMIC_ACQUIRE); member;
         member = member->next) {
        const struct source *source;
        struct number number;
        if (!lane_hold(member->event, &source)) {
            walk->status = SDE_EMISC;
            break;
        }
        if (source && source->serial == __atomic_load_n(&member->serial, __ATOMIC_RELAXED) &&
            read_member(walk, member->event, source, &number)) {
            *result = has_any ? combine(group->operation, *result, number) : number;
            has_any = true;
        }
        lane_let_go();
    }
    return has_any;
}

static int visit_group(struct sde_view *view, const struct source *group, bool restarts,
                       long long *value)
{
    struct walk walk = {view, view->member_count, .restarts = restarts};
    struct number number;
    read_group(&walk, group, &number);
    *value = number.integer;
    if (restarts && walk.origin_count) {
        view->member_count -= walk.origin_count;
        memmove(view->members, view->members + walk.origin_count,
                view->member_count * sizeof *view->members);
    }
    return walk.status;
}

/* `value` may be NULL. */
static int visit_memory(const struct source *source, bool restarts, long long *value)
{
    void *copy = NULL;
    sde_lock();
    const struct source *owner = source->owner->source;
    int status = owner && owner->serial == source->serial ? SDE_OK : SDE_EINVAL;
    if (status == SDE_OK && source->kind == SOURCE_SET)
        status = set_read(source->owner, value ? (cset_list_object_t **)&copy : NULL, restarts);
    else if (status == SDE_OK && value)
        status = source->kind == SOURCE_RECORDER ? series_copy(owner, &copy)
                                                 : series_quantile(owner, source->percent, &copy);
    sde_unlock();
    if (value)
        *value = (long long)copy;
    return status;
}

__attribute__((noinline)) static int visit_other(struct sde_view *view, const struct source *source,
                                                 bool restarts, long long *value)
{
    long long unwanted;
    if (restarts)
        view->is_recorder = source && source->kind == SOURCE_RECORDER;
    if (source && source->kind == SOURCE_GROUP)
        return visit_group(view, source, restarts, value ? value : &unwanted);
    if (source && is_address(source))
        return visit_memory(source, restarts, value);
    if (!value)
        return SDE_OK;
    *value = -1;
    return source || __atomic_load_n(&view->event->is_gone, __ATOMIC_RELAXED) ? SDE_EINVAL : SDE_OK;
}

__attribute__((always_inline)) static inline int visit(struct sde_view *view, bool restarts,
                                                       long long *value)
{
    const struct source *source;
    if (!lane_hold(view->event, &source))
        return SDE_EMISC;
    int status = SDE_OK;
    struct number now;
    if (source && source->kind != SOURCE_GROUP && !is_address(source) &&
        read_counter(source, &now)) {
        if (value)
            *value = since(&view->origin, source, now).integer;
        if (restarts)
            view->origin = (struct sde_origin){view->event, source->serial, now.integer};
    } else {
        status = visit_other(view, source, restarts, value);
    }
    lane_let_go();
    return status;
}

static int restart_view(struct sde_view *view, long long *value)
{
    return visit(view, true, value);
}

/* A recorder's values are read after its count, so there are never fewer than that says. */
__attribute__((noinline)) static int read_any(struct sde_view *views, size_t count,
                                              long long *values)
{
    int status = SDE_OK;
    for (int is_late = 0; is_late < 2; is_late++)
        for (size_t i = 0; i < count; i++) {
            int own =
                views[i].is_recorder == is_late ? visit(&views[i], false, &values[i]) : SDE_OK;
            status = own != SDE_OK ? own : status;
        }
    return status;
}

/* Plain counters are read with no call, and so with no register to save. */
static int read_views(struct sde_view *views, size_t count, long long *values)
{
    for (; count > 0 && own_lane->hold_count < LANE_MOST_HOLDS; count--, views++, values++) {
        const struct source *source = lane_hold_at_once(views->event);
        bool is_plain = source && (source->kind == SOURCE_CREATED ||
                                   (source->kind == SOURCE_VARIABLE && source->variable));
        if (is_plain)
            *values = since(&views->origin, source, read_plain(source)).integer;
        lane_let_go();
        if (!is_plain)
            break;
    }
    return count ? read_any(views, count, values) : SDE_OK;
}

static bool is_writable(const struct source *source)
{
    return source->mode & PAPI_SDE_RW && (source->kind == SOURCE_CREATED ||
                                          (source->kind == SOURCE_VARIABLE && source->variable));
}

static int write_view(struct sde_view *view, long long value)
{
    sde_lock();
    const struct source *source = view->event->source;
    bool can_write = source && is_writable(source);
    if (can_write && source->kind == SOURCE_CREATED)
        shards_set_total(source, value);
    else if (can_write)
        store(source->variable, source->type, (struct number){.integer = value});
    sde_unlock();
    if (can_write)
        view->origin.bits = 0;
    return can_write ? SDE_OK : SDE_EINVAL;
}

static void release_view(struct sde_view *view)
{
    free(view->members);
}

/* A group is real if any member is, and instant if all are. */
static void add_traits(const struct source *source, struct sde_facts *facts)
{
    if (source->kind != SOURCE_GROUP) {
        facts->is_real |= is_real(source);
        facts->is_instant &= source->mode & PAPI_SDE_INSTANT || is_address(source);
        return;
    }
    for (const struct member *member = source->members; member; member = member->next)
        if (member_is_present(member))
            add_traits(member->event->source, facts);
}

static void describe(const struct sde_event *event, struct sde_facts *facts)
{
    sde_lock();
    const struct source *source = event->source;
    *facts = (struct sde_facts){event->name, event_description(event), .is_registered = source};
    if (source) {
        facts->is_instant = true;
        add_traits(source, facts);
        facts->is_address = is_address(source);
        facts->is_writable = is_writable(source);
        facts->can_be_watched = source->kind == SOURCE_CREATED;
    }
    sde_unlock();
}

static int find(const char *name, uint32_t *id)
{
    const char *joint = name ? strstr(name, "::") : NULL;
    if (!joint || joint == name || !joint[2])
        return SDE_ENOEVNT;
    sde_lock();
    struct sde_event *event = event_named(name, true);
    if (event) {
        __atomic_store_n(&event->is_gone, false, __ATOMIC_RELAXED);
        *id = event->id;
    }
    sde_unlock();
    return event ? SDE_OK : SDE_ENOMEM;
}

const struct sde_tools SDE_TOOLS = {
    .count = events_count,
    .find = find,
    .event_at = event_at,
    .describe = describe,
    .restart = restart_view,
    .read = read_views,
    .write = write_view,
    .release = release_view,
    .watch = created_watch,
    .unwatch = created_unwatch,
};
