#include "base/parallel.h"

#include "base/memory.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

struct job {
    void (*task)(void *, size_t);
    void *context;
    struct heap *heap;
    size_t count;
    atomic_size_t next;
};

struct runner {
    struct job *job;
    unsigned number;
    pthread_t thread;
    bool failed;
    size_t index;
    struct error error;
};

static _Thread_local unsigned thread_number;

unsigned parallel_processors(void)
{
    cpu_set_t set;
    return sched_getaffinity(0, sizeof set, &set) == 0 ? CPU_COUNT(&set) : 1;
}

unsigned parallel_thread(void)
{
    return thread_number;
}

static void take_tasks(void *context)
{
    struct runner *runner = context;
    struct job *job = runner->job;
    while ((runner->index = job->next++) < job->count)
        job->task(job->context, runner->index);
}

static void *run(void *context)
{
    struct runner *runner = context;
    thread_number = runner->number;
    runner->failed = !heap_guard(runner->job->heap, take_tasks, runner, &runner->error);
    runner->job->next = runner->job->count;
    return NULL;
}

void parallel_for(unsigned threads, size_t count, void (*task)(void *context, size_t index),
                  void *context)
{
    struct job job = {task, context, heap_current(), count, 0};
    unsigned wanted = larger(1, smaller(threads, count)), started = 1;
    struct runner *runners = NEW(struct runner, wanted);
    for (unsigned i = 0; i < wanted; i++)
        runners[i] = (struct runner){.job = &job, .number = i};
    while (started < wanted &&
           pthread_create(&runners[started].thread, NULL, run, &runners[started]) == 0)
        started++;
    run(&runners[0]);

    /* The failure of the lowest task is the one that a single thread would have met. */
    const struct runner *first = NULL;
    for (struct runner *runner = runners; runner < runners + started; runner++) {
        if (runner != runners)
            pthread_join(runner->thread, NULL);
        if (runner->failed && (!first || runner->index < first->index))
            first = runner;
    }
    if (first)
        fail("%s", first->error.text);
    heap_free(runners);
}
