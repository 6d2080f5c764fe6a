/* What the wrappers of libc's blocking functions share. Unlike MPI's, these may be called by
 * anyone: by signal handlers, by children that share our memory, and by the recorder itself. */
#pragma once

#include "format/posix_marks.h"
#include "record/calls.h"
#include "record/next.h"

/* Like call_begin. */
struct thread *blocking_begin(struct call_type *type, struct unwind_caller caller);

/* The same, but the enter is written and the thread released. */
struct thread *blocking_enter(struct call_type *type, struct unwind_caller caller);

/* Ends such a call. The thread may be NULL. */
void blocking_leave(struct thread *thread);

/* Puts a mark of one number in the thread's call, unless the thread is NULL. */
void blocking_mark(struct thread *thread, enum pthread_mark kind, uint64_t number);

/* These two are for the exported function itself, whose caller they note. */
#define CALL_TYPE(function, of_family)                                                             \
    ({                                                                                             \
        static struct call_type type_ = {.name = #function, .family = CALL_FAMILY_##of_family};    \
        &type_;                                                                                    \
    })
#define BLOCKING_ENTER(function, family)                                                           \
    blocking_enter(CALL_TYPE(function, family), UNWIND_CALLER())
