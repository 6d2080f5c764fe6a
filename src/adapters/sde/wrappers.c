/* Records the software-defined events that a program publishes. Its own libsde, whichever that is,
 * still gets every call and is never asked anything, so a tool in the program reads what it would
 * have read. Updates are charged to their call paths, registered variables are looked at from time
 * to time, and callbacks run only in a copy of the process.
 *
 * Each wrapper passes the call on, and takes note of it if it succeeded. */
#include "adapters/sde/looks.h"
#include "adapters/sde/real.h"
#include "adapters/sde/updates.h"
#include "record/recorder.h"

#include <dlfcn.h>
#include <string.h>

/* Like the MPI stubs, they carry a version that the loader binds to and dlsym passes over. */
#define EXPORT(name) __asm__(".symver sde_wrapper_" #name ", papi_sde_" #name "@NACRE_MPI");
SDE_FUNCTIONS(EXPORT)

static bool is_to_note(int status, const void *library)
{
    return status == SDE_OK && library && recorder_active();
}

static enum sde_form form_of(int mode)
{
    return mode & PAPI_SDE_INSTANT ? SDE_LEVEL : SDE_GAINS;
}

static bool is_type(int type)
{
    return type >= PAPI_SDE_long_long && type <= PAPI_SDE_float;
}

papi_handle_t sde_wrapper_init(const char *library_name)
{
    papi_handle_t library = REAL(init)(library_name);
    if (is_to_note(SDE_OK, library) && library_name) {
        struct table_visit visit = table_enter();
        published_add_library(library, library_name);
        table_leave(visit);
    }
    return library;
}

int sde_wrapper_shutdown(papi_handle_t library)
{
    if (is_to_note(SDE_OK, library)) {
        struct table_visit visit = table_enter();
        looks_end(visit, library, NULL);
        table_leave(visit);
    }
    return REAL(shutdown)(library);
}

int sde_wrapper_unregister_counter(papi_handle_t library, const char *name)
{
    if (is_to_note(SDE_OK, library)) {
        struct table_visit visit = table_enter();
        struct published *event = published_meant(library, name);
        if (event)
            looks_end(visit, library, event);
        table_leave(visit);
    }
    return REAL(unregister_counter)(library, name);
}

static void note_registered(papi_handle_t library, const char *name, int mode,
                            const struct published *model, struct unwind_caller caller)
{
    struct home home = looks_find_home(model->variable ?: (const void *)model->callback);
    struct table_visit visit = table_enter();
    struct published *event =
        is_type(model->type) ? published_add(library, name, "", form_of(mode)) : NULL;
    if (event) {
        /* A callback counts from zero, or from where it was if it has been registered before. */
        if (event->callback != model->callback || event->argument != model->argument)
            event->last_bits = 0;
        event->type = model->type;
        event->variable = model->variable;
        event->callback = model->callback;
        event->argument = model->argument;
        event->home = home;
        looks_begin(visit, event, caller);
    }
    table_leave(visit);
    looks_precede_exit_handlers(library);
}

int sde_wrapper_register_counter(papi_handle_t library, const char *name, int mode, int type,
                                 void *variable)
{
    int status = REAL(register_counter)(library, name, mode, type, variable);
    if (is_to_note(status, library))
        note_registered(library, name, mode,
                        &(struct published){.type = type, .variable = variable}, UNWIND_CALLER());
    return status;
}

int sde_wrapper_register_counter_cb(papi_handle_t library, const char *name, int mode, int type,
                                    papi_sde_fptr_t callback, void *argument)
{
    int status = REAL(register_counter_cb)(library, name, mode, type, callback, argument);
    if (is_to_note(status, library))
        note_registered(
            library, name, mode,
            &(struct published){.type = type, .callback = callback, .argument = argument},
            UNWIND_CALLER());
    return status;
}

/* `event` may be NULL. */
static void begin_updated(struct table_visit visit, struct published *event)
{
    if (!event)
        return;
    event->callback = NULL;
    looks_begin(visit, event, (struct unwind_caller){0});
}

int sde_wrapper_create_counter(papi_handle_t library, const char *name, int mode, void **counter)
{
    int status = REAL(create_counter)(library, name, mode, counter);
    if (is_to_note(status, library)) {
        struct table_visit visit = table_enter();
        begin_updated(visit, published_add(library, name, "", form_of(mode)));
        published_set_handle(published_meant(library, name), counter ? *counter : NULL);
        table_leave(visit);
    }
    return status;
}

/* Only the comparison says what a recorder's values are. */
static int type_of_values(int (*compare)(const void *, const void *), size_t size)
{
    static const char *const names[] = {[PAPI_SDE_long_long] = "papi_sde_compare_long_long",
                                        [PAPI_SDE_int] = "papi_sde_compare_int",
                                        [PAPI_SDE_double] = "papi_sde_compare_double",
                                        [PAPI_SDE_float] = "papi_sde_compare_float"};
    Dl_info where;
    if (compare && dladdr(compare, &where) && where.dli_sname)
        for (int type = 0; is_type(type); type++)
            if (strcmp(where.dli_sname, names[type]) == 0 && size >= size_of_type(type))
                return type;
    return NO_TYPE;
}

int sde_wrapper_create_recorder(papi_handle_t library, const char *name, size_t value_size,
                                int (*compare)(const void *, const void *), void **recorder)
{
    int status = REAL(create_recorder)(library, name, value_size, compare, recorder);
    if (is_to_note(status, library)) {
        int type = type_of_values(compare, value_size);
        struct table_visit visit = table_enter();
        struct published *count = published_add_recorder(library, name);
        if (count)
            count->companion->type = type;
        begin_updated(visit, count);
        published_set_handle(published_meant(library, name), recorder ? *recorder : NULL);
        table_leave(visit);
    }
    return status;
}

int sde_wrapper_create_counting_set(papi_handle_t library, const char *name, void **set)
{
    int status = REAL(create_counting_set)(library, name, set);
    if (is_to_note(status, library)) {
        struct table_visit visit = table_enter();
        struct published *inserted = published_add(library, name, SDE_INSERTED, SDE_GAINS);
        if (inserted) {
            inserted->companion = published_add(library, name, SDE_REMOVED, SDE_GAINS);
            begin_updated(visit, inserted);
            begin_updated(visit, inserted->companion);
        }
        published_set_handle(published_meant(library, name), set ? *set : NULL);
        table_leave(visit);
    }
    return status;
}

void *sde_wrapper_get_counter_handle(papi_handle_t library, const char *name)
{
    void *handle = REAL(get_counter_handle)(library, name);
    const struct published *known = handle ? published_of_handle(handle) : NULL;
    if (handle && !(known && known->is_live && known->handle == handle) && recorder_active()) {
        struct table_visit visit = table_enter();
        published_set_handle(published_meant(library, name), handle);
        table_leave(visit);
    }
    return handle;
}

int sde_wrapper_describe_counter(papi_handle_t library, const char *name, const char *description)
{
    int status = REAL(describe_counter)(library, name, description);
    if (is_to_note(status, library) && description) {
        struct table_visit visit = table_enter();
        const struct published *event =
            published_find(library, name, "") ?: published_meant(library, name);
        if (event)
            published_describe(event, description);
        table_leave(visit);
    }
    return status;
}

int sde_wrapper_add_counter_to_group(papi_handle_t library, const char *name,
                                     const char *group_name, uint32_t operation)
{
    _Static_assert(SDE_SUM == PAPI_SDE_SUM && SDE_MOST == PAPI_SDE_MAX && SDE_LEAST == PAPI_SDE_MIN,
                   "the log has PAPI's numbers");
    int status = REAL(add_counter_to_group)(library, name, group_name, operation);
    if (is_to_note(status, library)) {
        struct table_visit visit = table_enter();
        const struct published *member = published_find(library, name, "");
        const struct published *group = published_add(library, group_name, "", SDE_GROUP)
                                            ?: published_find(library, group_name, "");
        if (member && group)
            published_join(group, member, operation);
        table_leave(visit);
    }
    return status;
}

static inline struct published *updated(int status, const void *handle)
{
    struct published *event = status == SDE_OK && handle ? published_of_handle(handle) : NULL;
    return event && event->is_live ? event : NULL;
}

int sde_wrapper_inc_counter(void *counter, long long increment)
{
    int status = counter ? REAL(inc_counter)(counter, increment) : SDE_OK;
    struct published *event = updated(status, counter);
    if (event)
        update_count(event, increment, &UNWIND_CALLER());
    return status;
}

/* What a counter has gained stays gained. */
int sde_wrapper_reset_counter(void *counter)
{
    int status = counter ? REAL(reset_counter)(counter) : SDE_OK;
    struct published *event = updated(status, counter);
    if (event && event->form == SDE_LEVEL)
        __atomic_store_n(&event->spill, 0, __ATOMIC_RELAXED);
    return status;
}

int sde_wrapper_record(void *recorder, size_t value_size, const void *value)
{
    int status = recorder ? REAL(record)(recorder, value_size, value) : SDE_OK;
    struct published *event = updated(status, recorder);
    if (event)
        update_record(event, value, value_size, &UNWIND_CALLER());
    return status;
}

int sde_wrapper_counting_set_insert(void *set, size_t element_size, size_t key_size,
                                    const void *element, uint32_t type_id)
{
    int status =
        set ? REAL(counting_set_insert)(set, element_size, key_size, element, type_id) : SDE_OK;
    struct published *event = updated(status, set);
    if (event)
        update_count(event, 1, &UNWIND_CALLER());
    return status;
}

int sde_wrapper_counting_set_remove(void *set, size_t key_size, const void *element,
                                    uint32_t type_id)
{
    int status = set ? REAL(counting_set_remove)(set, key_size, element, type_id) : SDE_OK;
    struct published *event = updated(status, set);
    if (event && event->companion)
        update_count(event->companion, 1, &UNWIND_CALLER());
    return status;
}
