/* The calls by which a library makes, describes, groups and removes its events. */
#include "sde/groups.h"
#include "sde/lanes.h"
#include "sde/series.h"
#include "sde/sets.h"
#include "sde/tools.h"

#include <stdlib.h>
#include <string.h>

int _sde_be_verbose, _sde_debug;

/* The component's reference is weak, which would not fetch the table out of libsde.a. */
__attribute__((used)) static const void *const tools = &SDE_TOOLS;

struct library {
    struct library *next;
    void *handle;
    char name[];
};

static struct library *libraries;

/* What is read of a recorder, besides its values. */
static const struct {
    const char *suffix, *description;
    enum source_kind kind;
    unsigned percent;
} modifiers[] = {
    {":CNT", "how many values were recorded", SOURCE_COUNT, 0},
    {":MIN", "the least value", SOURCE_QUANTILE, 0},
    {":Q1", "the first quartile", SOURCE_QUANTILE, 25},
    {":MED", "the median", SOURCE_QUANTILE, 50},
    {":Q3", "the third quartile", SOURCE_QUANTILE, 75},
    {":MAX", "the greatest value", SOURCE_QUANTILE, 100},
};

enum { MODIFIER_COUNT = sizeof modifiers / sizeof *modifiers };

/* The rest of a call, under the lock, for a good library and name. */
struct call {
    struct library *library;
    const char *name;
    struct source *retired; /* to be freed at its end */
};

static struct library **place_of_library(const void *handle)
{
    struct library **place = &libraries;
    while (*place && (*place)->handle != handle)
        place = &(*place)->next;
    return place;
}

static bool begin(struct call *call, papi_handle_t library, const char *name)
{
    sde_lock();
    *call = (struct call){*place_of_library(library), name, NULL};
    return call->library && name;
}

static int end(struct call *call, papi_handle_t library, int status)
{
    sde_unlock();
    sources_free(call->retired);
    return library ? status : SDE_OK;
}

static struct sde_event *find(const struct call *call, const char *name, const char *suffix,
                              bool create)
{
    char *full = malloc(strlen(call->library->name) + strlen(name) + strlen(suffix) + sizeof "::");
    if (!full)
        return NULL;
    stpcpy(stpcpy(stpcpy(stpcpy(full, call->library->name), "::"), name), suffix);
    struct sde_event *event = event_named(full, create);
    free(full);
    return event;
}

static struct sde_event *find_registered(const struct call *call)
{
    struct sde_event *event = find(call, call->name, "", false);
    return event && event->source ? event : NULL;
}

static bool attach(const struct call *call, struct sde_event *event, struct source model)
{
    struct source *source = malloc(sizeof *source);
    if (!source)
        return false;
    *source = model;
    if (!source->owner) {
        source->owner = event;
        source->serial = events_next_serial();
        __atomic_store_n(&event->zero, 0, __ATOMIC_RELAXED);
    }
    event->library = call->library;
    __atomic_store_n(&event->source, source, __ATOMIC_RELEASE);
    return true;
}

static void retire(struct call *call, struct sde_event *event)
{
    struct source *source = event->source;
    __atomic_store_n(&event->is_gone, true, __ATOMIC_RELAXED);
    __atomic_store_n(&event->source, NULL, __ATOMIC_SEQ_CST);
    shards_recall_handles(event);
    if (source->kind == SOURCE_SET)
        set_read(event, NULL, true);
    event_describe(event, NULL);
    source->next_retired = call->retired;
    call->retired = source;
}

/* Gives the call's event a source, unless it has one. */
static int define(const struct call *call, struct source model, void **handle)
{
    if (model.type < PAPI_SDE_long_long || model.type > PAPI_SDE_float)
        return SDE_EINVAL;
    struct sde_event *event = find(call, call->name, "", true);
    if (!event || (!event->source && !attach(call, event, model)))
        return SDE_ENOMEM;
    if (model.kind < UPDATED_KINDS && event->source->kind != model.kind)
        return SDE_EINVAL;
    if (handle)
        *handle = handle_of(event->source->serial, event->id);
    return SDE_OK;
}

static int define_simply(papi_handle_t library, const char *name, struct source model,
                         void **handle)
{
    struct call call;
    return end(&call, library,
               begin(&call, library, name) ? define(&call, model, handle) : SDE_EINVAL);
}

papi_handle_t papi_sde_init(const char *library_name)
{
    if (!library_name)
        return NULL;
    sde_lock();
    if (!libraries) {
        const char *debug = getenv("PAPI_DEBUG");
        _sde_be_verbose = getenv("PAPI_VERBOSE") != NULL;
        _sde_debug = debug && (strstr(debug, "SUBSTRATE") || strstr(debug, "ALL"));
    }
    struct library *library = libraries;
    while (library && strcmp(library->name, library_name) != 0)
        library = library->next;
    size_t size = strlen(library_name) + 1;
    if (!library && (library = malloc(sizeof *library + size))) {
        *library = (struct library){libraries, handle_of(events_next_serial(), UINT32_MAX)};
        memcpy(library->name, library_name, size);
        libraries = library;
    }
    papi_handle_t handle = library ? library->handle : NULL;
    sde_unlock();
    return handle;
}

int papi_sde_shutdown(papi_handle_t library)
{
    struct call call;
    if (!begin(&call, library, ""))
        return end(&call, library, SDE_EINVAL);
    for (uint32_t id = 0; id < events_count(); id++)
        if (event_at(id)->source && event_at(id)->library == call.library)
            retire(&call, event_at(id));
    *place_of_library(library) = call.library->next;
    free(call.library);
    return end(&call, library, SDE_OK);
}

/* A hook that only lists its events may give no variable or callback. */
int papi_sde_register_counter(papi_handle_t library, const char *name, int mode, int type,
                              void *variable)
{
    return define_simply(library, name,
                         (struct source){SOURCE_VARIABLE, mode, type, .variable = variable}, NULL);
}

int papi_sde_register_counter_cb(papi_handle_t library, const char *name, int mode, int type,
                                 papi_sde_fptr_t callback, void *argument)
{
    struct source model = {SOURCE_CALLBACK, mode, type, .callback = callback, .argument = argument};
    return define_simply(library, name, model, NULL);
}

int papi_sde_create_counter(papi_handle_t library, const char *name, int mode, void **counter)
{
    return define_simply(library, name, (struct source){SOURCE_CREATED, .mode = mode}, counter);
}

int papi_sde_create_counting_set(papi_handle_t library, const char *name, void **set)
{
    return define_simply(library, name, (struct source){.kind = SOURCE_SET}, set);
}

static int add_modifiers(const struct call *call, const struct source *recorder)
{
    for (int i = 0; i < (recorder->series->compare ? MODIFIER_COUNT : 1); i++) {
        struct sde_event *event = find(call, call->name, modifiers[i].suffix, true);
        struct source model = {modifiers[i].kind, PAPI_SDE_INSTANT, .serial = recorder->serial,
                               .owner = recorder->owner, .percent = modifiers[i].percent};
        if (event && event->source)
            continue;
        if (!event || !attach(call, event, model))
            return SDE_ENOMEM;
        event_describe(event, modifiers[i].description);
    }
    return SDE_OK;
}

static int create_recorder(const struct call *call, struct series model, void **handle)
{
    struct sde_event *event = find(call, call->name, "", true);
    if (!event)
        return SDE_ENOMEM;
    if (!event->source) {
        struct series *series = malloc(sizeof *series);
        if (!series || !attach(call, event, (struct source){SOURCE_RECORDER, .series = series})) {
            free(series);
            return SDE_ENOMEM;
        }
        *series = model;
    }
    const struct source *source = event->source;
    if (source->kind != SOURCE_RECORDER || source->series->value_size != model.value_size)
        return SDE_EINVAL;
    if (handle)
        *handle = handle_of(source->serial, event->id);
    return add_modifiers(call, source);
}

static size_t least_value_size(sde_comparison *compare)
{
    if (compare == papi_sde_compare_long_long || compare == papi_sde_compare_double)
        return sizeof(long long);
    return compare == papi_sde_compare_int || compare == papi_sde_compare_float ? sizeof(int) : 1;
}

int papi_sde_create_recorder(papi_handle_t library, const char *name, size_t value_size,
                             int (*compare)(const void *, const void *), void **recorder)
{
    struct call call;
    struct series model = {value_size, .compare = compare};
    bool is_good = begin(&call, library, name) && value_size >= least_value_size(compare) &&
                   value_size <= PTRDIFF_MAX;
    return end(&call, library, is_good ? create_recorder(&call, model, recorder) : SDE_EINVAL);
}

int papi_sde_unregister_counter(papi_handle_t library, const char *name)
{
    struct call call;
    struct sde_event *event = begin(&call, library, name) ? find_registered(&call) : NULL;
    for (int i = 0; event && event->source->kind == SOURCE_RECORDER && i < MODIFIER_COUNT; i++) {
        struct sde_event *modifier = find(&call, name, modifiers[i].suffix, false);
        if (modifier && modifier->source && modifier->source->owner == event)
            retire(&call, modifier);
    }
    if (event)
        retire(&call, event);
    return end(&call, library, event ? SDE_OK : SDE_EINVAL);
}

int papi_sde_describe_counter(papi_handle_t library, const char *name, const char *description)
{
    struct call call;
    struct sde_event *event = begin(&call, library, name) ? find_registered(&call) : NULL;
    if (!event || !description)
        return end(&call, library, SDE_EINVAL);
    return end(&call, library, event_describe(event, description) ? SDE_OK : SDE_ENOMEM);
}

void *papi_sde_get_counter_handle(papi_handle_t library, const char *name)
{
    struct call call;
    const struct sde_event *event = begin(&call, library, name) ? find_registered(&call) : NULL;
    void *handle = event ? handle_of(event->source->serial, event->id) : NULL;
    end(&call, library, SDE_OK);
    return handle;
}

static int join(const struct call *call, struct sde_event *event, const char *group_name,
                uint32_t operation)
{
    enum source_kind kind = event->source->kind;
    if (kind == SOURCE_RECORDER || kind == SOURCE_SET || kind == SOURCE_QUANTILE)
        return SDE_EINVAL;
    struct sde_event *group = find(call, group_name, "", true);
    if (!group || (!group->source &&
                   !attach(call, group, (struct source){SOURCE_GROUP, .operation = operation})))
        return SDE_ENOMEM;
    return group_add(group, event, operation);
}

int papi_sde_add_counter_to_group(papi_handle_t library, const char *name, const char *group_name,
                                  uint32_t operation)
{
    struct call call;
    struct sde_event *event = begin(&call, library, name) ? find_registered(&call) : NULL;
    bool is_good = event && group_name && operation <= PAPI_SDE_MIN;
    return end(&call, library, is_good ? join(&call, event, group_name, operation) : SDE_EINVAL);
}
