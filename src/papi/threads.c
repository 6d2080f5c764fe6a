/* The register of threads, their pointers, and the program's locks. Counting needs none of this. A
 * thread stays in the register after it has ended, so that another can collect its pointers. */
#include "papi/sets.h"

#include <pthread.h>
#include <stdlib.h>

struct papi_thread {
    struct papi_thread *next;
    pthread_t thread;
    PAPI_thread_id_t id;
    void *pointers[PAPI_NUM_TLS];
};

static unsigned long (*identify)(void);
static struct papi_thread *threads; /* with the library's lock */

/* A shutdown frees every entry, and cannot reach the other threads' `own`. So it begins an era. */
static unsigned era = 1;
static __thread struct papi_thread *own;
static __thread unsigned own_era;

static pthread_mutex_t user_locks[PAPI_NUM_LOCK] = {PTHREAD_MUTEX_INITIALIZER,
                                                    PTHREAD_MUTEX_INITIALIZER};

static struct papi_thread *registered_self(void)
{
    return own_era == __atomic_load_n(&era, __ATOMIC_RELAXED) ? own : NULL;
}

static PAPI_thread_id_t own_id(void)
{
    unsigned long (*function)(void) = __atomic_load_n(&identify, __ATOMIC_ACQUIRE);
    return function ? function() : kernel_thread_id();
}

struct papi_thread *thread_current(void)
{
    if (registered_self())
        return own;
    struct papi_thread self = {.thread = pthread_self(), .id = own_id()};
    library_lock();
    /* An entry that is just like ours is that of a thread that has ended. We take it over,
     * but not its sets, which others may be using. */
    struct papi_thread **link = &threads;
    for (; *link; link = &(*link)->next)
        if ((*link)->id == self.id && pthread_equal((*link)->thread, self.thread))
            break;
    if (*link) {
        sets_disown(*link);
        self.next = (*link)->next;
    } else {
        *link = malloc(sizeof self);
    }
    own = *link;
    own_era = era;
    if (own)
        *own = self;
    library_unlock();
    return own;
}

void threads_forget(void)
{
    library_lock();
    while (threads) {
        struct papi_thread *thread = threads;
        threads = thread->next;
        free(thread);
    }
    __atomic_store_n(&era, era + 1, __ATOMIC_RELAXED);
    __atomic_store_n(&identify, NULL, __ATOMIC_RELAXED);
    library_unlock();
}

int PAPI_thread_init(unsigned long (*function)(void))
{
    if (!PAPI_is_initialized() || !function)
        return reported(function ? PAPI_ENOINIT : PAPI_EINVAL);
    unsigned long (*none)(void) = NULL;
    if (__atomic_compare_exchange_n(&identify, &none, function, false, __ATOMIC_RELEASE,
                                    __ATOMIC_RELAXED) &&
        registered_self()) {
        PAPI_thread_id_t id = function();
        library_lock();
        own->id = id;
        library_unlock();
    }
    library_reach_level(PAPI_THREAD_LEVEL_INITED);
    return PAPI_OK;
}

unsigned long PAPI_thread_id(void)
{
    return __atomic_load_n(&identify, __ATOMIC_RELAXED) ? own_id() : (unsigned long)PAPI_EMISC;
}

static int register_self(void)
{
    return !PAPI_is_initialized() ? PAPI_ENOINIT : thread_current() ? PAPI_OK : PAPI_ENOMEM;
}

int PAPI_register_thread(void)
{
    return reported(register_self());
}

int PAPI_unregister_thread(void)
{
    if (!registered_self())
        return reported(PAPI_EMISC);
    sets_destroy_all(own);
    library_lock();
    struct papi_thread **link = &threads;
    while (*link && *link != own)
        link = &(*link)->next;
    if (*link) {
        *link = own->next;
        free(own);
    }
    own = NULL;
    library_unlock();
    return PAPI_OK;
}

static int gather(PAPI_all_thr_spec_t *all, int tag)
{
    bool fills = all->id || all->data;
    if (fills && all->num <= 0)
        return PAPI_EINVAL;
    int count = 0;
    library_lock();
    for (struct papi_thread *thread = threads; thread && (!fills || count < all->num);
         thread = thread->next, count++) {
        if (all->id)
            all->id[count] = thread->id;
        if (all->data)
            all->data[count] = thread->pointers[tag];
    }
    library_unlock();
    all->num = count;
    return PAPI_OK;
}

int PAPI_list_threads(unsigned long *ids, int *count)
{
    if (!count)
        return reported(PAPI_EINVAL);
    PAPI_all_thr_spec_t all = {.num = *count, .id = ids};
    int status = gather(&all, 0);
    *count = all.num;
    return reported(status);
}

int PAPI_set_thr_specific(int tag, void *pointer)
{
    int status = tag < 0 || tag >= PAPI_NUM_TLS ? PAPI_EINVAL : register_self();
    if (status != PAPI_OK)
        return reported(status);
    library_lock();
    own->pointers[tag] = pointer;
    library_unlock();
    return PAPI_OK;
}

int PAPI_get_thr_specific(int tag, void **pointer)
{
    int index = tag & ~PAPI_TLS_ALL_THREADS;
    if (index < 0 || index >= PAPI_NUM_TLS || !pointer)
        return reported(PAPI_EINVAL);
    if (tag & PAPI_TLS_ALL_THREADS)
        return reported(PAPI_is_initialized() ? gather((PAPI_all_thr_spec_t *)pointer, index)
                                              : PAPI_ENOINIT);
    int status = register_self();
    if (status == PAPI_OK)
        *pointer = own->pointers[index];
    return reported(status);
}

static int use_lock(int lock, int (*use)(pthread_mutex_t *))
{
    if (lock < 0 || lock >= PAPI_NUM_LOCK)
        return reported(PAPI_EINVAL);
    use(&user_locks[lock]);
    return PAPI_OK;
}

int PAPI_lock(int lock)
{
    return use_lock(lock, pthread_mutex_lock);
}

int PAPI_unlock(int lock)
{
    return use_lock(lock, pthread_mutex_unlock);
}
