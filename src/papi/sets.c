/* Creating and destroying event sets, and changing their members. */
#include "papi/sets.h"

#include <stdlib.h>

struct papi_set *set_slots[SET_SLOTS];

/* With the library's lock. */
static int used_slots;
static struct papi_set *first_free, **end_of_free = &first_free;

/* Some programs index small arrays by handle, so the first handles are 0, 1, 2 and so on. */
static struct papi_set *claim_slot(int *handle)
{
    struct papi_set *set = first_free;
    if (set && used_slots >= PAPI_INIT_SLOTS) {
        if (!(first_free = set->next_free))
            end_of_free = &first_free;
        *handle = (int)(((unsigned)~set->handle + SET_SLOTS) & INT_MAX);
        return set;
    }
    if (used_slots == SET_SLOTS || !(set = calloc(1, sizeof *set)))
        return NULL;
    *handle = used_slots++;
    set->handle = ~*handle;
    __atomic_store_n(&set_slots[*handle], set, __ATOMIC_RELEASE);
    return set;
}

int PAPI_create_eventset(int *handle)
{
    if (!PAPI_is_initialized())
        return reported(PAPI_ENOINIT);
    if (!handle || *handle != PAPI_NULL)
        return reported(PAPI_EINVAL);
    struct papi_thread *creator = thread_current();
    struct event_set *events = creator ? event_set_create() : NULL;
    if (!events)
        return reported(PAPI_ENOMEM);
    library_lock();
    struct papi_set *set = claim_slot(handle);
    if (set) {
        set->events = events;
        set->component = PAPI_ENOCMP;
        set->creator = creator;
        __atomic_store_n(&set->handle, *handle, __ATOMIC_RELEASE);
    }
    library_unlock();
    if (set)
        return PAPI_OK;
    event_set_destroy(events);
    return reported(PAPI_ENOMEM);
}

/* Returns false if another thread was first. */
static bool destroy(struct papi_set *set, int handle)
{
    if (!__atomic_compare_exchange_n(&set->handle, &handle, ~handle, false, __ATOMIC_ACQ_REL,
                                     __ATOMIC_RELAXED))
        return false;
    event_set_destroy(set->events);
    watches_drop(set, NULL);
    library_lock();
    set->next_free = NULL;
    *end_of_free = set;
    end_of_free = &set->next_free;
    library_unlock();
    return true;
}

void sets_destroy_all(const struct papi_thread *creator)
{
    library_lock();
    for (int slot = 0; slot < used_slots; slot++) {
        struct papi_set *set = set_slots[slot];
        int handle = __atomic_load_n(&set->handle, __ATOMIC_RELAXED);
        if (handle < 0 || (creator && set->creator != creator))
            continue;
        library_unlock();
        destroy(set, handle);
        library_lock();
    }
    library_unlock();
}

void sets_disown(const struct papi_thread *creator)
{
    for (int slot = 0; slot < used_slots; slot++)
        if (set_slots[slot]->creator == creator)
            set_slots[slot]->creator = NULL;
}

int PAPI_destroy_eventset(int *handle)
{
    if (!handle)
        return reported(PAPI_EINVAL);
    struct papi_set *set = set_of(*handle);
    if (set && event_set_size(set->events) > 0)
        return reported(event_set_is_running(set->events) ? PAPI_EISRUN : PAPI_EINVAL);
    if (!set || !destroy(set, *handle))
        return reported(PAPI_ENOEVST);
    *handle = PAPI_NULL;
    return PAPI_OK;
}

static int bind_component(struct papi_set *set, int component)
{
    struct component_defaults chosen = component_chosen_defaults(component);
    struct counter_options options = {
        .domain = chosen.domain, .granularity = chosen.granularity, .cpu = -1};
    int status = event_set_configure(set->events, &options);
    if (status == PAPI_OK)
        set->component = component;
    return status;
}

int PAPI_cleanup_eventset(int handle)
{
    struct papi_set *set = set_of(handle);
    int status = set ? event_set_clear(set->events) : PAPI_ENOEVST;
    if (status != PAPI_OK)
        return reported(status);
    watches_drop(set, NULL);
    set->component = PAPI_ENOCMP;
    return reported(event_set_configure(set->events, &(struct counter_options){.cpu = -1}));
}

int PAPI_assign_eventset_component(int handle, int component)
{
    struct papi_set *set = set_of(handle);
    if (!set)
        return reported(PAPI_ENOEVST);
    if (component < 0 || component >= PAPI_num_components())
        return reported(PAPI_ENOCMP);
    return reported(set->component >= 0 ? PAPI_EINVAL : bind_component(set, component));
}

int PAPI_get_eventset_component(int handle)
{
    struct papi_set *set = set_of(handle);
    return reported(set ? set->component : PAPI_ENOEVST);
}

int PAPI_state(int handle, int *state)
{
    struct papi_set *set = set_of(handle);
    if (!state || !set)
        return reported(state ? PAPI_ENOEVST : PAPI_EINVAL);
    const struct counter_options *options = event_set_options(set->events);
    *state = (event_set_is_running(set->events) ? PAPI_RUNNING : PAPI_STOPPED) |
             (options->multiplex ? PAPI_MULTIPLEXING : 0) | (options->attach ? PAPI_ATTACHED : 0) |
             (options->cpu >= 0 ? PAPI_CPU_ATTACHED : 0) | watches_state(set);
    return PAPI_OK;
}

int set_position(const struct papi_set *set, int code)
{
    for (size_t position = 0; position < event_set_size(set->events); position++)
        if (event_set_event(set->events, position)->code == (uint32_t)code)
            return (int)position;
    return PAPI_ENOEVNT;
}

typedef int member_change(struct papi_set *set, const struct counter_event *event);

static int add_member(struct papi_set *set, const struct counter_event *event)
{
    if (!component_is_wanted(event->component))
        return PAPI_ECMP_DISABLED;
    int before = set->component;
    int status = before < 0 ? bind_component(set, event->component) : PAPI_OK;
    if (status == PAPI_OK)
        status = event_set_add(set->events, event);
    if (status != PAPI_OK)
        set->component = before;
    return status;
}

static int remove_member(struct papi_set *set, const struct counter_event *event)
{
    int status = event_set_remove(set->events, event);
    if (status == PAPI_OK)
        watches_drop(set, event);
    return status;
}

static int change_by_name(int handle, const char *name, member_change *change)
{
    const struct counter_event *event;
    int status = event_by_name(name, &event);
    if (status != PAPI_OK)
        return status;
    struct papi_set *set = set_of(handle);
    return set ? change(set, event) : PAPI_ENOEVST;
}

static int change_by_codes(int handle, const int *codes, int count, member_change *change)
{
    if (!codes || count <= 0)
        return PAPI_EINVAL;
    struct papi_set *set = set_of(handle);
    if (!set)
        return PAPI_ENOEVST;
    for (int i = 0; i < count; i++) {
        const struct counter_event *event;
        int status = codes[i] & PAPI_UE_MASK ? event_by_code(codes[i], &event) : PAPI_EINVAL;
        if (status == PAPI_OK)
            status = change(set, event);
        if (status != PAPI_OK)
            return i > 0 ? i : status;
    }
    return PAPI_OK;
}

int PAPI_add_event(int handle, int code)
{
    return PAPI_add_events(handle, &code, 1);
}

int PAPI_add_events(int handle, int *codes, int count)
{
    return reported(change_by_codes(handle, codes, count, add_member));
}

int PAPI_add_named_event(int handle, const char *name)
{
    return reported(change_by_name(handle, name, add_member));
}

int PAPI_remove_event(int handle, int code)
{
    return PAPI_remove_events(handle, &code, 1);
}

int PAPI_remove_events(int handle, int *codes, int count)
{
    return reported(change_by_codes(handle, codes, count, remove_member));
}

int PAPI_remove_named_event(int handle, const char *name)
{
    return reported(change_by_name(handle, name, remove_member));
}

int PAPI_num_events(int handle)
{
    struct papi_set *set = set_of(handle);
    return set ? (int)event_set_size(set->events) : reported(PAPI_ENOEVST);
}

int PAPI_list_events(int handle, int *codes, int *count)
{
    if (!count || *count < 0 || (*count > 0 && !codes))
        return reported(PAPI_EINVAL);
    struct papi_set *set = set_of(handle);
    if (!set)
        return reported(PAPI_ENOEVST);
    int room = *count, size = (int)event_set_size(set->events);
    *count = room > 0 && room < size ? room : size;
    for (int i = 0; i < room && i < size; i++)
        codes[i] = (int)event_set_event(set->events, i)->code;
    return PAPI_OK;
}
