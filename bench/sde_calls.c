/* Prints the nanoseconds of CPU time that each operation on software-defined events takes. It is
 * built once for Nacre and once for PAPI. With an argument it only updates, for `nacre record`. */
#include <papi.h>
#include <pthread.h>
#include <sde_lib.h>
#include <stdbool.h>
#include <stdlib.h>
#include <time.h>

enum { UPDATES = 1000000, KEYS = 16000, INSERTS = 20000 };

static papi_handle_t library;
static void *counter;
static pthread_barrier_t barrier;

static double now_ns(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return 1e9 * (double)time.tv_sec + (double)time.tv_nsec;
}

static void require(int holds)
{
    if (!holds)
        abort();
}

static long long next_random(void)
{
    static uint64_t state;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (long long)(state >> 24);
}

static int start(const char *name)
{
    int set = PAPI_NULL;
    require(PAPI_create_eventset(&set) == PAPI_OK && PAPI_add_named_event(set, name) == PAPI_OK &&
            PAPI_start(set) == PAPI_OK);
    return set;
}

static double increment_ns(void)
{
    double begin_ns = now_ns();
    for (int i = 0; i < UPDATES; i++)
        papi_sde_inc_counter(counter, 1);
    return (now_ns() - begin_ns) / UPDATES;
}

static void *increment_beside(void *result_ns)
{
    pthread_barrier_wait(&barrier);
    for (int i = 0; i < 4; i++)
        *(double *)result_ns += increment_ns() / 4;
    return NULL;
}

static double increment_on_two_threads_ns(void)
{
    double results_ns[2] = {0};
    pthread_t other;
    pthread_barrier_init(&barrier, NULL, 2);
    require(pthread_create(&other, NULL, increment_beside, &results_ns[0]) == 0);
    increment_beside(&results_ns[1]);
    pthread_join(other, NULL);
    return (results_ns[0] + results_ns[1]) / 2;
}

static double record_ns(const char *name, int (*compare)(const void *, const void *))
{
    void *recorder;
    papi_sde_create_recorder(library, name, sizeof(long long), compare, &recorder);
    double begin_ns = now_ns();
    for (int i = 0; i < UPDATES; i++)
        papi_sde_record(recorder, sizeof(long long), &(long long){next_random()});
    return (now_ns() - begin_ns) / UPDATES;
}

static double read_ns(int set, int count)
{
    long long value;
    double begin_ns = now_ns();
    for (int i = 0; i < count; i++)
        PAPI_read(set, &value);
    double spent_ns = now_ns() - begin_ns;
    require(PAPI_stop(set, &value) == PAPI_OK);
    return spent_ns / count;
}

static int compare_own(const void *a, const void *b)
{
    return (*(const long long *)a > *(const long long *)b) -
           (*(const long long *)a < *(const long long *)b);
}

static double insert_ns(void)
{
    void *set;
    papi_sde_create_counting_set(library, "set", &set);
    for (long long key = 0; key < KEYS; key++)
        papi_sde_counting_set_insert(set, sizeof key, sizeof key, &key, 0);
    double begin_ns = now_ns();
    for (int i = 0; i < INSERTS; i++)
        papi_sde_counting_set_insert(set, 8, 8, &(long long){next_random() % KEYS}, 0);
    return (now_ns() - begin_ns) / INSERTS;
}

int main(int count, char **words)
{
    (void)words;
    library = papi_sde_init("bench");
    papi_sde_create_counter(library, "counter", PAPI_SDE_DELTA, &counter);
    printf("increment %f\n", increment_ns());
    /* The sets start first, since PAPI sorts a recorder's values at a start too. */
    bool reads = count == 1;
    require(!reads || PAPI_library_init(PAPI_VER_CURRENT) == PAPI_VER_CURRENT);
    int median = reads ? start("sde:::bench::values:MED") : PAPI_NULL;
    printf("record %f\n", record_ns("values", papi_sde_compare_long_long));
    if (!reads)
        return 0;
    printf("median %f\n", read_ns(median, 1));
    median = start("sde:::bench::own:MED");
    record_ns("own", compare_own);
    printf("own-median %f\n", read_ns(median, 1));
    static long long variable;
    papi_sde_register_counter(library, "variable", PAPI_SDE_DELTA, PAPI_SDE_long_long, &variable);
    printf("read %f\n", read_ns(start("sde:::bench::counter"), UPDATES));
    printf("read-variable %f\n", read_ns(start("sde:::bench::variable"), UPDATES));
    printf("insert %f\n", insert_ns());
    /* Last, since locks are cheaper in a process that has never had a second thread. */
    printf("threads %f\n", increment_on_two_threads_ns());
    return 0;
}
