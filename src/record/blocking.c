#include "record/blocking.h"

/* The linker's names for the ends of this library's code. */
extern const char __ehdr_start[] __attribute__((visibility("hidden")));
extern const char __etext[] __attribute__((visibility("hidden")));
extern const char __start_calls_program[] __attribute__((visibility("hidden")));
extern const char __stop_calls_program[] __attribute__((visibility("hidden")));

static bool is_own_code(uintptr_t address)
{
    return address >= (uintptr_t)__ehdr_start && address < (uintptr_t)__etext &&
           (address < (uintptr_t)__start_calls_program ||
            address >= (uintptr_t)__stop_calls_program);
}

/* A sample that falls here is put off, or it would show a getpid that the program never called. */
static bool is_own_process(struct thread *thread)
{
    thread_hold(thread);
    bool is_own = recorder_active();
    thread_let_go(thread);
    return is_own;
}

struct thread *blocking_begin(struct call_type *type, struct unwind_caller caller)
{
    struct thread *thread = current_thread;
    if (!thread || thread->busy || thread->serves_mpi || is_own_code(caller.pc))
        return NULL;
    /* MPI libraries lock and read a lot, so that case is spared the system call. */
    if (thread->call_state != CALL_NONE && thread->site->family == CALL_FAMILY_MPI &&
        !call_was_left(thread, caller.sp))
        return NULL;
    return is_own_process(thread) ? call_begin(type, caller) : NULL;
}

struct thread *blocking_enter(struct call_type *type, struct unwind_caller caller)
{
    struct thread *thread = blocking_begin(type, caller);
    if (!thread)
        return NULL;
    bool entered = call_enter(thread);
    thread_release(thread);
    return entered ? thread : NULL;
}

void blocking_leave(struct thread *thread)
{
    if (!thread || !call_resume(thread))
        return;
    call_leave(thread);
    thread_release(thread);
}

void blocking_mark(struct thread *thread, enum pthread_mark kind, uint64_t number)
{
    if (!thread || !call_resume(thread))
        return;
    log_write_mark(&thread->writer, 0, kind, 1, &number);
    thread_release(thread);
}
