/* Looks at the events that the program changes without a call: variables and callbacks. What a
 * variable has gained since the last look goes to the code that the thread was running. */
#pragma once

#include "adapters/sde/events.h"

/* Holds the calling thread if it is recorded, takes the table's lock and saves errno. */
struct table_visit {
    struct thread *thread; /* NULL if it cannot write */
    int saved_errno;
};

struct table_visit table_enter(void);
void table_leave(struct table_visit visit);

/* It takes the loader's lock, so it comes before the table's. */
struct home looks_find_home(const void *address);

/* For an event that has just been given its variable or callback, and its home. */
void looks_begin(struct table_visit visit, struct published *event, struct unwind_caller caller);

/* Takes the last readings of one event, or with NULL of all the library's, and ends them. */
void looks_end(struct table_visit visit, papi_handle_t library, struct published *event);

/* Without the lock, after something was registered: last readings come before the exit handlers
 * that the library has set up so far. */
void looks_precede_exit_handlers(papi_handle_t library);
