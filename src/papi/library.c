/* Initialisation and shutdown. Components, names and the hardware are looked at only when a call
 * needs them, so there is next to nothing to initialise. */
#include "papi/sets.h"

#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int level;
static bool is_inherited; /* the state is that of the parent of a fork */

static void note_fork(void)
{
    is_inherited = true;
    library_unlock();
}

static void watch_forks(void)
{
    pthread_atfork(library_lock, library_unlock, note_fork);
}

void library_lock(void)
{
    pthread_mutex_lock(&lock);
}

void library_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

void library_reach_level(int reached)
{
    __atomic_fetch_or(&level, reached, __ATOMIC_RELEASE);
}

int PAPI_is_initialized(void)
{
    return __atomic_load_n(&level, __ATOMIC_ACQUIRE);
}

void PAPI_shutdown(void)
{
    __atomic_store_n(&level, PAPI_NOT_INITED, __ATOMIC_RELEASE);
    rates_make_way();
    sets_destroy_all(NULL);
    threads_forget();
    components_forget_defaults();
}

int PAPI_library_init(int version)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (version != (int)PAPI_VER_CURRENT)
        return reported(PAPI_EINVAL);
    pthread_once(&once, watch_forks);
    if (__atomic_exchange_n(&is_inherited, false, __ATOMIC_RELAXED))
        PAPI_shutdown();
    if (!thread_current())
        return reported(PAPI_ENOMEM);
    library_reach_level(PAPI_LOW_LEVEL_INITED);
    return version;
}

unsigned long kernel_thread_id(void)
{
    return syscall(SYS_gettid);
}

void library_start_implicitly(void)
{
    if (!PAPI_is_initialized())
        PAPI_library_init(PAPI_VER_CURRENT);
    PAPI_thread_init(kernel_thread_id);
    PAPI_register_thread();
}
