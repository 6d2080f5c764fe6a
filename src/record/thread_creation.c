/* Interposes the creation of threads, so that each is recorded from its start. */
#include "record/next.h"
#include "record/recorder.h"
#include "record/signals.h"
#include "record/thread.h"

#include <pthread.h>
#include <threads.h>

static struct thread *prepare(void *routine, void *argument)
{
    struct thread *thread = recorder_active() ? thread_prepare() : NULL;
    if (thread)
        thread->start = (struct thread_start){routine, argument, signals_seem_blocked()};
    return thread;
}

static struct thread_start begin(struct thread *thread)
{
    struct thread_start start = thread->start;
    signals_inherit_blocked(start.blocks_sampling_signal);
    thread_begin(thread);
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
    int error = NEXT(pthread_create)(handle, attributes, run_pthread, thread);
    if (error)
        thread_discard(thread);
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
