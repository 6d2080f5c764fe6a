/* Components as PAPI describes them, with what the program has changed about each. */
#include "papi/library.h"

enum { MOST_COMPONENTS = 16 };

static struct component_view {
    bool unwanted;
    struct component_defaults chosen;
    PAPI_component_info_t info; /* the program keeps pointers to it */
} views[MOST_COMPONENTS];

static bool exists(int component)
{
    return component >= 0 && component < PAPI_num_components();
}

int PAPI_num_components(void)
{
    return component_count() < MOST_COMPONENTS ? component_count() : MOST_COMPONENTS;
}

int PAPI_get_component_index(const char *name)
{
    return name ? component_find(name) : reported(PAPI_EINVAL);
}

bool component_is_wanted(int component)
{
    return exists(component) && !__atomic_load_n(&views[component].unwanted, __ATOMIC_RELAXED);
}

static void translate(const struct component_info *from, PAPI_component_info_t *to)
{
#define TEXT(field) COPY_TEXT(to->field, from->field)
#define VALUE(field) (to->field = from->field)
    TEXT(name), TEXT(short_name), TEXT(description);
    TEXT(version), TEXT(support_version), TEXT(kernel_version);
    TEXT(disabled_reason), TEXT(partially_disabled_reason);
    VALUE(disabled), VALUE(num_cntrs), VALUE(num_mpx_cntrs);
    VALUE(num_preset_events), VALUE(num_native_events);
    VALUE(default_domain), VALUE(available_domains);
    VALUE(default_granularity), VALUE(available_granularities);
    VALUE(hardware_intr_sig), VALUE(component_type);
    VALUE(hardware_intr), VALUE(precise_intr), VALUE(posix1b_timers);
    VALUE(kernel_profile), VALUE(kernel_multiplex);
    VALUE(fast_counter_read), VALUE(fast_real_timer), VALUE(fast_virtual_timer);
    VALUE(attach), VALUE(attach_must_ptrace), VALUE(cntr_umasks), VALUE(cpu), VALUE(inherit);
#undef TEXT
#undef VALUE
    to->partially_disabled = *from->partially_disabled_reason != '\0';
    to->initialized = 1;
    to->CmpIdx = from->index;
    for (size_t i = 0; i < COMPONENT_PMUS && from->pmu_names[i]; i++)
        to->pmu_names[i] = (char *)from->pmu_names[i];
}

/* Other threads may be reading the description, so what has not changed is not written. */
static void update(int *field, int value)
{
    if (*field != value)
        *field = value;
}

static void show_choices(struct component_view *view, const struct component_info *own)
{
    PAPI_component_info_t *info = &view->info;
    struct component_defaults chosen = view->chosen;
    update(&info->default_domain, chosen.domain ? chosen.domain : own->default_domain);
    update(&info->default_granularity,
           chosen.granularity ? chosen.granularity : own->default_granularity);
    if (view->unwanted && !info->disabled) {
        info->disabled = PAPI_ECMP_DISABLED;
        COPY_TEXT(info->disabled_reason, "The program has called PAPI_disable_component");
    }
}

const PAPI_component_info_t *PAPI_get_component_info(int component)
{
    if (!exists(component))
        return NULL;
    struct component_view *view = &views[component];
    library_lock();
    /* The processor's events take long to count, and never change. */
    bool is_final = component == PERF_EVENT_COMPONENT && view->info.initialized;
    library_unlock();
    if (is_final)
        return &view->info;
    struct component_info now;
    if (component_census(component, &now) != COUNTER_OK)
        return NULL;
    library_lock();
    if (!view->info.initialized)
        translate(&now, &view->info);
    update(&view->info.num_native_events, now.num_native_events);
    show_choices(view, &now);
    library_unlock();
    return &view->info;
}

struct component_defaults component_chosen_defaults(int component)
{
    library_lock();
    struct component_defaults chosen = views[component].chosen;
    library_unlock();
    return chosen;
}

/* With the lock. A component that has been shown has been probed, so this does not probe. */
static void refresh(int component)
{
    if (views[component].info.initialized)
        show_choices(&views[component], component_describe(component));
}

void component_choose_defaults(int component, struct component_defaults chosen)
{
    library_lock();
    if (chosen.domain)
        views[component].chosen.domain = chosen.domain;
    if (chosen.granularity)
        views[component].chosen.granularity = chosen.granularity;
    refresh(component);
    library_unlock();
}

void components_forget_defaults(void)
{
    library_lock();
    for (int component = 0; exists(component); component++) {
        views[component].chosen = (struct component_defaults){0};
        refresh(component);
    }
    library_unlock();
}

int PAPI_disable_component(int component)
{
    if (PAPI_is_initialized())
        return PAPI_ENOINIT; /* odd, but documented */
    if (!exists(component))
        return reported(PAPI_ENOCMP);
    library_lock();
    __atomic_store_n(&views[component].unwanted, true, __ATOMIC_RELAXED);
    refresh(component);
    library_unlock();
    return PAPI_OK;
}

int PAPI_disable_component_by_name(const char *name)
{
    return PAPI_disable_component(name ? component_find(name) : PAPI_ENOCMP);
}
