#include "adapters/sde/events.h"

#include "record/hooks.h"
#include "record/map.h"
#include "record/memory.h"
#include "record/recorder.h"
#include "record/warning.h"
#include "sde/hash.h"

#include <errno.h>
#include <stdio.h>

enum { MOST_NAME_BYTES = 2048, FIRST_HANDLE_SLOTS = 128, NAME_BUCKETS = 4096 };

struct library {
    struct library *next;
    papi_handle_t handle;
    const char *name;
};

struct named {
    struct named *next_alike;
    struct published event;
};

struct fact {
    struct fact *next;
    uint64_t numbers[4];
    const char *text;
};

bool sde_is_in_use, published_lock;
struct published *published_first;
struct handle_table *published_handles;

static struct {
    struct arena arena;
    struct library *libraries;
    struct named **buckets;
    struct published *last;
    struct pair_map known_facts;
    struct fact *first_fact, *last_fact;
    uint32_t epoch; /* of the log that has the facts */
} table;

static void *take(size_t size)
{
    void *memory = arena_take(&table.arena, size);
    if (!memory)
        warn_of_error("record a software-defined event", ENOMEM);
    return memory;
}

static const char *copy_text(const char *text)
{
    size_t length = strnlen(text, MOST_NAME_BYTES - 1);
    char *copy = take(length + 1);
    return copy ? memcpy(copy, text, length) : "";
}

static void define(const struct fact *fact)
{
    log_define(&recorder_log, &(struct definition){DEFINE_SDE, fact->numbers, 4, {fact->text}});
}

void published_define_all(void)
{
    if (__atomic_load_n(&table.epoch, __ATOMIC_RELAXED) == recorder_epoch ||
        __atomic_exchange_n(&table.epoch, recorder_epoch, __ATOMIC_RELAXED) == recorder_epoch)
        return;
    recorder_log.header->has_totals = true;
    for (const struct fact *fact = __atomic_load_n(&table.first_fact, __ATOMIC_ACQUIRE); fact;
         fact = __atomic_load_n(&fact->next, __ATOMIC_ACQUIRE))
        define(fact);
}

/* Libraries say the same things each time that they start, and the log hears them once. */
static void add_fact(struct fact model)
{
    uint64_t hash = hash_bytes(model.numbers, sizeof model.numbers, 0) ^
                    hash_bytes(model.text, strlen(model.text), 0);
    uint32_t *is_known = pair_map_place(&table.known_facts, model.numbers[1], hash);
    struct fact *fact = is_known && *is_known ? NULL : take(sizeof *fact);
    if (!fact)
        return;
    if (is_known)
        *is_known = true;
    published_define_all();
    *fact = model;
    fact->text = copy_text(model.text);
    define(fact);
    __atomic_store_n(table.last_fact ? &table.last_fact->next : &table.first_fact, fact,
                     __ATOMIC_RELEASE);
    table.last_fact = fact;
}

void published_describe(const struct published *event, const char *text)
{
    add_fact((struct fact){.numbers = {SDE_FACT_DESCRIPTION, event->number}, text});
}

void published_join(const struct published *group, const struct published *member,
                    uint32_t operation)
{
    add_fact(
        (struct fact){.numbers = {SDE_FACT_MEMBER, group->number, member->number, operation}, ""});
}

void published_add_library(papi_handle_t handle, const char *name)
{
    struct library *own = NULL;
    for (struct library *library = table.libraries; library; library = library->next)
        if (strcmp(library->name, name) == 0)
            own = library;
        else if (library->handle == handle)
            library->handle = NULL;
    if (!own && (own = take(sizeof *own))) {
        *own = (struct library){table.libraries, .name = copy_text(name)};
        table.libraries = own;
    }
    if (own)
        own->handle = handle;
}

/* Returns the bucket of the whole name, which is left in a buffer, or NULL. */
static struct named **look_up(papi_handle_t handle, const char *name, const char *suffix,
                              const char **whole)
{
    static char buffer[MOST_NAME_BYTES];
    const struct library *library = table.libraries;
    while (library && library->handle != handle)
        library = library->next;
    if (!library || !handle || !name ||
        (!table.buckets && !(table.buckets = take(NAME_BUCKETS * sizeof *table.buckets))))
        return NULL;
    snprintf(buffer, sizeof buffer, "%s::%s%s", library->name, name, suffix);
    *whole = buffer;
    return &table.buckets[hash_bytes(buffer, strlen(buffer), 0) % NAME_BUCKETS];
}

/* A live one if `form` is SDE_FORMS. */
static struct published *search(struct named **bucket, const char *whole, enum sde_form form)
{
    for (struct named *named = bucket ? *bucket : NULL; named; named = named->next_alike)
        if ((form == SDE_FORMS ? named->event.is_live : named->event.form == form) &&
            strcmp(named->event.name, whole) == 0)
            return &named->event;
    return NULL;
}

struct published *published_find(papi_handle_t library, const char *name, const char *suffix)
{
    const char *whole = NULL;
    struct named **bucket = look_up(library, name, suffix, &whole);
    return search(bucket, whole, SDE_FORMS);
}

static struct published *create(struct named **bucket, const char *whole, enum sde_form form)
{
    struct named *named = take(sizeof *named);
    if (!named)
        return NULL;
    *named = (struct named){
        *bucket, {.name = copy_text(whole), table.last ? table.last->number + 1 : 0, .form = form}};
    *bucket = named;
    struct published *event = &named->event;
    *(table.last ? &table.last->next : &published_first) = event;
    table.last = event;
    add_fact((struct fact){.numbers = {SDE_FACT_EVENT, event->number, form}, event->name});
    __atomic_store_n(&sde_is_in_use, true, __ATOMIC_RELEASE);
    return event;
}

static void revive(struct published *event, papi_handle_t library)
{
    event->is_live = true;
    event->library = library;
    event->type = PAPI_SDE_long_long;
    event->handle = NULL;
    event->home.kind = HOME_LASTING;
    event->has_reading = event->is_stale = false;
    event->companion = NULL;
    event->guard.slot = NULL;
    event->variable = event->form == SDE_GAINS || event->form == SDE_LEVEL ? &event->spill : NULL;
    event->spill = 0;
}

static struct published *add(papi_handle_t library, const char *name, const char *suffix,
                             enum sde_form form, bool is_new)
{
    const char *whole = NULL;
    struct named **bucket = look_up(library, name, suffix, &whole);
    if (!bucket || (!is_new && search(bucket, whole, SDE_FORMS)))
        return NULL;
    struct published *event = is_new ? NULL : search(bucket, whole, form);
    if (event || (event = create(bucket, whole, form)))
        revive(event, library);
    return event;
}

struct published *published_add(papi_handle_t library, const char *name, const char *suffix,
                                enum sde_form form)
{
    return add(library, name, suffix, form, false);
}

struct published *published_add_recorder(papi_handle_t library, const char *name)
{
    struct published *values = add(library, name, "", SDE_VALUES, false);
    if (values && !values->next && add(library, name, ":CNT", SDE_GAINS, true))
        add(library, name, ":SUM", SDE_GAINS, true);
    struct published *count = values ? values->next : NULL;
    if (!count)
        return NULL;
    revive(count, library);
    count->companion = values;
    if (count->next)
        count->next->is_live =
            false; /* the sum is not looked at, and the program has no name for it */
    return count;
}

struct published *published_meant(papi_handle_t library, const char *name)
{
    struct published *event = published_find(library, name, "");
    if (!event)
        return published_find(library, name, SDE_INSERTED);
    return event->form == SDE_VALUES ? event->next : event;
}

static void put_handle(struct handle_table *handles, struct published *event)
{
    struct handle_slot *slot = handle_slot(handles, event->handle);
    handles->count += !slot->handle;
    __atomic_store_n(&slot->event, event, __ATOMIC_RELAXED);
    __atomic_store_n(&slot->handle, event->handle, __ATOMIC_RELEASE);
}

/* A full table is left to those who may be reading it. */
void published_set_handle(struct published *event, const void *handle)
{
    if (!event || !handle || event->handle == handle)
        return;
    event->handle = handle;
    struct handle_table *handles = published_handles;
    if (handles && 2 * handles->count < handles->mask) {
        put_handle(handles, event);
        return;
    }
    size_t count = FIRST_HANDLE_SLOTS;
    while (count < 4 * (table.last->number + (size_t)1))
        count *= 2;
    if (!(handles = take(sizeof *handles + count * sizeof *handles->slots)))
        return;
    handles->mask = count - 1;
    for (event = published_first; event; event = event->next)
        if (event->is_live && event->handle)
            put_handle(handles, event);
    __atomic_store_n(&published_handles, handles, __ATOMIC_RELEASE);
}
