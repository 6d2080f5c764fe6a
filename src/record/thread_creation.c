/* Interposes the creation of threads, so that each is recorded from its start. */
#include "record/blocking.h"
#include "record/signals.h"

#include <pthread.h>
#include <threads.h>

bool threads_are_several;

bool thread_works_for_mpi(const struct thread *thread)
{
    return thread && (thread->serves_mpi ||
                      (thread->call_state != CALL_NONE && thread->site->family == CALL_FAMILY_MPI));
}

static struct thread *prepare(void *routine, void *argument)
{
    threads_are_several = true;
    struct thread *thread = recorder_active() ? thread_prepare() : NULL;
    if (!thread)
        return NULL;
    thread->start = (struct thread_start){routine, argument, signals_seem_blocked(), false};
    thread->serves_mpi = thread_works_for_mpi(current_thread);
    return thread;
}

static struct thread_start begin(struct thread *thread)
{
    struct thread_start start = thread->start;
    signals_inherit_blocked(start.blocks_sampling_signal);
    thread_begin(thread);
    if (start.is_announced && current_thread) {
        thread_hold(thread);
        log_write_mark(&thread->writer, 0, MARK_THREAD_BEGIN, 2,
                       (uint64_t[]){thread->number, pthread_self()});
        thread_release(thread);
    }
    return start;
}

static void *run_pthread(void *thread)
{
    struct thread_start start = begin(thread);
    return ((void *(*)(void *))start.routine)(start.argument);
}

static int run_c11_thread(void *thread)
{
    struct thread_start start = begin(thread);
    return ((thrd_start_t)start.routine)(start.argument);
}

EXPORTED int pthread_create(pthread_t *handle, const pthread_attr_t *attributes,
                            void *(*routine)(void *), void *argument)
{
    struct thread *thread = prepare(routine, argument);
    if (!thread)
        return NEXT(pthread_create)(handle, attributes, routine, argument);
    struct thread *creator = BLOCKING_ENTER(pthread_create, PTHREAD);
    uint32_t number = thread->number;
    thread->start.is_announced = creator;
    int error = NEXT(pthread_create)(handle, attributes, run_pthread, thread);
    if (error)
        thread_discard(thread);
    else
        blocking_mark(creator, MARK_THREAD_CREATE, number);
    blocking_leave(creator);
    return error;
}

EXPORTED int thrd_create(thrd_t *handle, thrd_start_t routine, void *argument)
{
    struct thread *thread = prepare(routine, argument);
    if (!thread)
        return NEXT(thrd_create)(handle, routine, argument);
    int result = NEXT(thrd_create)(handle, run_c11_thread, thread);
    if (result != thrd_success)
        thread_discard(thread);
    return result;
}
