/* What the files of the PAPI interface share. The interface is a thin layer on src/counters, whose
 * statuses are PAPI's error codes. It adds handles, defaults, and the calls that count nothing. */
#pragma once

#include "counters/event_set.h"

#include <papi.h>
#include <stdio.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define COPY_TEXT(array, text) snprintf(array, sizeof(array), "%.*s", (int)sizeof(array) - 1, text)

/* library.c */

/* The one lock of the interface's tables. It is never held while counting, nor while the program's
 * code is called. */
void library_lock(void);
void library_unlock(void);
/* Adds a bit to PAPI_is_initialized. */
void library_reach_level(int level);
unsigned long kernel_thread_id(void);
/* For the rate and region calls, which need no PAPI_library_init. */
void library_start_implicitly(void);

/* errors.c */

int report_error(int error);
int set_debug_option(PAPI_option_t *argument);
int get_debug_option(PAPI_option_t *argument);

/* Public calls return through this, once, so that PAPI_perror and the debug handler see errors. */
static inline int reported(int status)
{
    return __builtin_expect(status < 0, 0) ? report_error(status) : status;
}

/* components.c */

/* Whether the program has not disabled the component. */
bool component_is_wanted(int component);
/* What the program has chosen for the sets to come; 0 where it has not. */
struct component_defaults {
    int domain, granularity;
};
struct component_defaults component_chosen_defaults(int component);
/* Fields that are 0 stay as they are. */
void component_choose_defaults(int component, struct component_defaults chosen);
void components_forget_defaults(void);

/* events.c */

int event_by_name(const char *name, const struct counter_event **event);
int event_by_code(int code, const struct counter_event **event);

/* threads.c */

struct papi_thread;
/* The caller, who is registered if need be. NULL if there is no memory. */
struct papi_thread *thread_current(void);
void threads_forget(void);

/* rates.c and regions.c: each makes way for the other, since hardware counters are few. */

void rates_make_way(void);
void regions_make_way(void);
