/* Many threads use all of the interface at once. It is built with ThreadSanitizer. */
#include <papi.h>
#include <pthread.h>
#include <sde_lib.h>
#include <stdio.h>
#include <stdlib.h>

enum { THREADS = 4, ROUNDS = 50 };

#define CHECK(condition) ((condition) ? (void)0 : failed(#condition))
#define OK(call) CHECK((call) == PAPI_OK)

static papi_handle_t library;
static int total; /* with PAPI_USR1_LOCK */
static pthread_barrier_t barrier;

static void failed(const char *condition)
{
    fprintf(stderr, "failed: %s\n", condition);
    abort();
}

static void count_once(const char *event, void *counter, int amount)
{
    int set = PAPI_NULL;
    long long values[2];
    OK(PAPI_create_eventset(&set));
    OK(PAPI_add_named_event(set, event));
    if (!PAPI_get_component_info(0)->disabled)
        OK(PAPI_add_named_event(set, "perf::TASK-CLOCK"));
    OK(PAPI_start(set));
    papi_sde_inc_counter(counter, amount);
    OK(PAPI_stop(set, values));
    CHECK(values[0] == amount);
    OK(PAPI_cleanup_eventset(set));
    int stale = set;
    OK(PAPI_destroy_eventset(&set));
    CHECK(PAPI_start(stale) == PAPI_ENOEVST);
}

static void *work(void *argument)
{
    char event[32];
    void *counter;
    int prefix = snprintf(event, sizeof event, "sde:::threads::");
    snprintf(event + prefix, sizeof event - prefix, "%d", *(int *)argument);
    OK(papi_sde_create_counter(library, event + prefix, PAPI_SDE_DELTA, &counter));
    pthread_barrier_wait(&barrier);
    CHECK(PAPI_library_init(PAPI_VER_CURRENT) == PAPI_VER_CURRENT);
    OK(PAPI_thread_init(pthread_self));
    for (int round = 0; round < ROUNDS; round++) {
        OK(PAPI_hl_region_begin("round"));
        count_once(event, counter, round);
        CHECK(PAPI_get_hardware_info()->totalcpus > 0 && PAPI_get_shared_lib_info()->count > 0);
        OK(PAPI_lock(PAPI_USR1_LOCK));
        total++;
        OK(PAPI_unlock(PAPI_USR1_LOCK));
        OK(PAPI_unregister_thread());
        OK(PAPI_set_thr_specific(PAPI_USR1_TLS, argument));
        OK(PAPI_hl_region_end("round"));
    }
    CHECK(PAPI_thread_id() == pthread_self());
    return NULL;
}

int main(void)
{
    pthread_t threads[THREADS];
    int numbers[THREADS];
    library = papi_sde_init("threads");
    pthread_barrier_init(&barrier, NULL, THREADS);
    for (int i = 0; i < THREADS; i++) {
        numbers[i] = i;
        pthread_create(&threads[i], NULL, work, &numbers[i]);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    CHECK(total == THREADS * ROUNDS);

    PAPI_thread_id_t ids[THREADS + 1];
    void *pointers[THREADS + 1];
    PAPI_all_thr_spec_t all = {THREADS + 1, ids, pointers};
    OK(PAPI_get_thr_specific(PAPI_USR1_TLS | PAPI_TLS_ALL_THREADS, (void **)&all));
    CHECK(all.num == THREADS);
    for (int i = 0; i < THREADS; i++)
        CHECK(ids[i] == threads[*(int *)pointers[i]]);
    PAPI_shutdown();
    return 0;
}
