#include "record/calls.h"

bool call_was_left(const struct thread *thread, uintptr_t sp)
{
    const struct unwind_caller *caller = &thread->caller;
    const uintptr_t *slot = processor_return_slot(caller->sp);
    if (!thread_stack_holds(thread, (uintptr_t)slot))
        return false;
    return (thread_stack_holds(thread, sp) && sp >= caller->sp) || *slot != caller->pc;
}

void call_abandon(struct thread *thread)
{
    if (call_enter(thread))
        call_leave(thread);
}

bool call_displaces(struct thread *thread, uintptr_t sp)
{
    /* A sleep calls nothing, so a signal has interrupted it, and it is over either way. */
    if (thread->site->family != CALL_FAMILY_SLEEP && !call_was_left(thread, sp))
        return false;
    call_abandon(thread);
    return true;
}
