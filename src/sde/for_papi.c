/* The functions through which PAPI's own library reads events, so that it works over this libsde
 * too. It has one view of each event, and takes a lock of its own around each use. */
#include "sde/created.h"
#include "sde/events.h"

#include <stdlib.h>

/* PAPI then looks at the counter from a timer. */
enum { NEEDS_TIMER = 0xff };

#pragma GCC visibility push(default)
int sde_ti_read_counter(uint32_t id, long long *value);
int sde_ti_write_counter(uint32_t id, long long value);
int sde_ti_reset_counter(uint32_t id);
int sde_ti_name_to_code(const char *name, uint32_t *id);
int sde_ti_is_simple_counter(uint32_t id);
int sde_ti_is_counter_set_to_overflow(uint32_t id);
int sde_ti_set_counter_overflow(uint32_t id, int threshold);
const char *sde_ti_get_event_name(int id);
const char *sde_ti_get_event_description(int id);
int sde_ti_get_num_reg_events(void);
int sde_ti_shutdown(void);
#pragma GCC visibility pop

static struct sde_view *view_of(uint32_t id)
{
    struct sde_event *event = event_at(id);
    if (event && !event->papi_view && (event->papi_view = calloc(1, sizeof *event->papi_view)))
        event->papi_view->event = event;
    return event ? event->papi_view : NULL;
}

int sde_ti_read_counter(uint32_t id, long long *value)
{
    struct sde_view *view = view_of(id);
    return view && value ? SDE_TOOLS.read(view, 1, value) : SDE_EINVAL;
}

int sde_ti_write_counter(uint32_t id, long long value)
{
    struct sde_view *view = view_of(id);
    return view ? SDE_TOOLS.write(view, value) : SDE_EINVAL;
}

int sde_ti_reset_counter(uint32_t id)
{
    struct sde_view *view = view_of(id);
    return view ? SDE_TOOLS.restart(view, NULL) : SDE_EINVAL;
}

int sde_ti_name_to_code(const char *name, uint32_t *id)
{
    return id ? SDE_TOOLS.find(name, id) : SDE_EINVAL;
}

static struct sde_facts facts_of(uint32_t id)
{
    struct sde_facts facts = {0};
    if (event_at(id))
        SDE_TOOLS.describe(event_at(id), &facts);
    return facts;
}

/* Whether its timer is to look at it. */
int sde_ti_is_simple_counter(uint32_t id)
{
    struct sde_facts facts = facts_of(id);
    return facts.is_registered && !facts.is_address && !facts.can_be_watched;
}

int sde_ti_is_counter_set_to_overflow(uint32_t id)
{
    return sde_ti_is_simple_counter(id) && event_at(id)->is_watched_by_papi;
}

int sde_ti_set_counter_overflow(uint32_t id, int threshold)
{
    if (!event_at(id) || (facts_of(id).is_address && threshold > 0))
        return SDE_EINVAL;
    created_watch_for_papi(event_at(id), threshold > 0);
    return sde_ti_is_simple_counter(id) ? NEEDS_TIMER : SDE_OK;
}

static const struct sde_event *listed_event(uint32_t id)
{
    const struct sde_event *event = event_at(id);
    return event && (event_source(event) || !__atomic_load_n(&event->is_gone, __ATOMIC_RELAXED))
               ? event
               : NULL;
}

const char *sde_ti_get_event_name(int id)
{
    const struct sde_event *event = listed_event(id);
    return event ? event->name : NULL;
}

const char *sde_ti_get_event_description(int id)
{
    const struct sde_event *event = listed_event(id);
    return event ? event_description(event) : NULL;
}

int sde_ti_get_num_reg_events(void)
{
    return (int)events_count();
}

int sde_ti_shutdown(void)
{
    return SDE_OK;
}
