#include "record/thread.h"

#include "format/spin_lock.h"
#include "record/calls.h"
#include "record/hooks.h"
#include "record/next.h"
#include "record/recorder.h"
#include "record/sampler.h"
#include "record/unseen.h"
#include "record/warning.h"

#include <errno.h>
#include <pthread.h>
#include <sys/mman.h>

enum {
    GUARD_BYTES = 4096,
    MAPPING_BYTES = GUARD_BYTES + SIGNAL_STACK_BYTES + sizeof(struct thread),
    MOST_SPARE = 32,
};

__thread struct thread *current_thread;
static __thread bool has_ended;

static pthread_key_t end_key;
static struct thread_pool {
    bool lock;
    struct thread *made, *free;
    uint32_t next_number, free_count;
    uint32_t visitors; /* of `made`; they may be in a signal handler, so they take no lock */
} pool;

/* ThreadSanitizer sees what libc writes to a state, but must be told that it goes from one thread
 * to the next, or it reports races. */
/* NOLINTBEGIN(*reserved-identifier) */
EXPORTED __attribute__((weak)) void __tsan_release(void *address);
EXPORTED __attribute__((weak)) void __tsan_acquire(void *address);
/* NOLINTEND(*reserved-identifier) */

/* One mapping holds a guard page, the signal stack and the state. Most of it is never touched. */
static struct thread *make_thread(void)
{
    char *pages = pages_take(MAPPING_BYTES);
    if (!pages)
        return NULL;
    mprotect(pages, GUARD_BYTES, PROT_NONE);
    struct thread *thread = (struct thread *)(pages + GUARD_BYTES + SIGNAL_STACK_BYTES);
    thread->signal_stack = pages + GUARD_BYTES;
    thread->writer.file = &recorder_log;
    spin_lock(&pool.lock);
    thread->next_made = pool.made;
    if (pool.made)
        pool.made->previous_made = thread;
    __atomic_store_n(&pool.made, thread, __ATOMIC_RELEASE);
    spin_unlock(&pool.lock);
    return thread;
}

struct thread *thread_prepare(void)
{
    spin_lock(&pool.lock);
    uint32_t number = pool.next_number++;
    struct thread *thread = pool.free;
    if (thread) {
        pool.free = thread->next_free;
        pool.free_count--;
    }
    spin_unlock(&pool.lock);
    if (thread || (thread = make_thread()))
        thread->number = number;
    else
        warn_of_error("record a thread", ENOMEM);
    /* Here, since a new thread may come to us before the sanitizer knows it. */
    if (__tsan_acquire)
        __tsan_acquire(&pool);
    return thread;
}

/* Under the pool's lock. */
static void unlist(struct thread *thread)
{
    struct thread *next = thread->next_made, *previous = thread->previous_made;
    __atomic_store_n(previous ? &previous->next_made : &pool.made, next, __ATOMIC_SEQ_CST);
    if (next)
        next->previous_made = previous;
}

static void destroy(struct thread *thread)
{
    pages_give_back(thread->writer.chunk, thread->writer.chunk ? thread->writer.chunk->size : 0);
    regions_release(&thread->regions);
    sde_release_thread(thread);
    logical_release(thread->logical);
    pair_map_clear(&thread->paths.children);
    pair_map_clear(&thread->files.texts);
    /* A visitor may still be reading the state, and the site that it names. */
    if (__atomic_load_n(&pool.visitors, __ATOMIC_SEQ_CST) > 0)
        return;
    sites_release(&thread->sites);
    pages_give_back(thread->signal_stack - GUARD_BYTES, MAPPING_BYTES);
}

void thread_discard(struct thread *thread)
{
    if (__tsan_release)
        __tsan_release(&pool);
    spin_lock(&pool.lock);
    bool is_kept = pool.free_count < MOST_SPARE;
    if (is_kept) {
        thread->next_free = pool.free;
        pool.free = thread;
        pool.free_count++;
    } else {
        unlist(thread);
    }
    spin_unlock(&pool.lock);
    if (!is_kept)
        destroy(thread);
}

static void find_stack(struct thread *thread)
{
    struct unwind_stack stack;
    unwind_stack_find(&stack);
    /* The cached sites point into the stack of the thread before. */
    if (stack.low != thread->stack.low || stack.high != thread->stack.high)
        sites_forget_stacks(&thread->sites);
    thread->stack = stack;
}

void thread_begin(struct thread *thread)
{
    int saved_errno = errno;
    find_stack(thread);
    thread->teams.stance = STANCE_IN_NO_TEAM;
    thread->teams.depth = thread->teams.unblamed_ticks = 0;
    thread->sde_place = 0;
    logical_begin_thread(thread->logical);
    pthread_getcpuclockid(pthread_self(), &thread->cpu_clock);
    uint64_t ticks = clock_ticks(), cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    if (log_write_thread_begin(&thread->writer, ticks, thread->number, cpu_ns)) {
        unseen_begin_thread(cpu_ns);
        placement_begin(thread);
        clock_keep_anchored(ticks);
        __atomic_store_n(&thread->is_alive, true, __ATOMIC_RELEASE);
        pthread_setspecific(end_key, thread);
        control_begin_thread(thread);
        current_thread = thread;
        counters_begin_thread(thread);
        sampler_begin_thread(thread);
    } else {
        has_ended = true;
        thread_discard(thread);
    }
    errno = saved_errno;
}

void thread_adopt(void)
{
    struct thread *thread = current_thread || has_ended ? NULL : thread_prepare();
    if (!thread)
        return;
    thread->serves_mpi = false;
    thread_begin(thread);
}

/* As a key's destructor, this runs however the thread ends. */
static void end_thread(void *unused)
{
    (void)unused;
    struct thread *thread = current_thread;
    if (!thread || !recorder_active())
        return;
    current_thread = NULL;
    has_ended = true;
    thread_hold(thread);
    counters_end_thread(thread);
    sampler_end_thread(thread);
    call_abandon(thread);
    control_end_thread(thread);
    polls_flush(thread);
    placement_end(thread);
    uint64_t ticks = clock_ticks(), cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    log_write_thread_end(&thread->writer, ticks, cpu_ns);
    unseen_end_thread(cpu_ns);
    clock_keep_anchored(ticks);
    __atomic_store_n(&thread->is_alive, false, __ATOMIC_RELEASE);
    thread_release_unsampled(thread);
    thread_discard(thread);
}

bool threads_start(void)
{
    return pthread_key_create(&end_key, end_thread) == 0;
}

void threads_forget(void)
{
    /* The fork may have come from inside a wrapper, which will go on using this state. */
    struct thread *thread = current_thread;
    current_thread = NULL;
    has_ended = false;
    if (thread) {
        log_writer_orphan(&thread->writer);
        thread->call_state = CALL_NONE;
    }
    for (thread = pool.made; counters_are_in_use() && thread; thread = thread->next_made)
        counters_forget(thread);
    pool = (struct thread_pool){0};
}

void threads_visit(void (*visit)(const struct thread *, void *context), void *context)
{
    __atomic_fetch_add(&pool.visitors, 1, __ATOMIC_SEQ_CST);
    for (const struct thread *thread = __atomic_load_n(&pool.made, __ATOMIC_ACQUIRE); thread;
         thread = thread->next_made)
        if (__atomic_load_n(&thread->is_alive, __ATOMIC_ACQUIRE))
            visit(thread, context);
    __atomic_fetch_sub(&pool.visitors, 1, __ATOMIC_SEQ_CST);
}

static void note_end(const struct thread *thread, void *is_in_mpi)
{
    uint64_t numbers[] = {thread->writer.stream, clock_ns(thread->cpu_clock), 0, 0};
    const struct site *site = thread->site;
    *(bool *)is_in_mpi |= thread != current_thread && thread->call_state == CALL_ENTERED && site &&
                          site->family == CALL_FAMILY_MPI;
    totals_peek_open_call(thread, &numbers[2], &numbers[3]);
    log_define(&recorder_log, &(struct definition){DEFINE_LAST_CPU, numbers, 4, {0}});
    if (thread != current_thread)
        counters_settle_other((struct thread *)thread);
}

bool threads_note_end(void)
{
    bool is_in_mpi = false;
    struct thread *thread = thread_hold_current();
    if (thread) {
        counters_settle(thread);
        control_end_thread(thread);
        polls_flush(thread);
        placement_end(thread);
        thread_release_unsampled(thread);
    }
    threads_visit(note_end, &is_in_mpi);
    return is_in_mpi;
}

void thread_write_deferred_samples(struct thread *thread)
{
    /* They hit the recorder's work on a call, so they go to that call or to its caller. */
    thread_hold(thread);
    for (uint32_t count = __atomic_exchange_n(&thread->deferred_samples, 0, __ATOMIC_RELAXED);
         count > 0; count--)
        sampler_write(thread, thread->site ? thread->site->path : LOG_PATH_PARTIAL);
    thread_let_go(thread);
}
