/* Publishes events whose values are known by construction. Its argument says which. */
#include "../cpu_time.h"

#include <float.h>
#include <pthread.h>
#include <sde_lib.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>
#include <xmmintrin.h>

#define APART __attribute__((noinline)) static

static papi_handle_t library;
static void *counter;
static volatile long long steps, depth;

static void add_variable(const char *name, int mode, volatile long long *variable)
{
    papi_sde_register_counter(library, name, mode, PAPI_SDE_long_long, (void *)variable);
}

static void add_callback(const char *name, papi_sde_fptr_t callback, void *argument)
{
    papi_sde_register_counter_cb(library, name, 0, PAPI_SDE_long_long, callback, argument);
}

/* A macro, so that its samples fall in the function that uses it. */
#define COMPUTE(milliseconds, count)                                                               \
    FOR_CPU_SECONDS ((milliseconds) / 1e3)                                                         \
        for (volatile int i = (++*(count), 0); i < 50000; i++)                                     \
    continue

APART void bump(int times)
{
    for (int i = 0; i < times; i++)
        papi_sde_inc_counter(counter, 3);
}

APART void first_phase(void)
{
    bump(1000);
    COMPUTE(100, &steps);
}

APART void second_phase(void)
{
    depth = 50;
    COMPUTE(100, &(long long){0});
    bump(10);
}

static void phases(void)
{
    add_variable("steps", PAPI_SDE_DELTA, &steps);
    depth = 5;
    add_variable("depth", PAPI_SDE_INSTANT, &depth);
    papi_sde_describe_counter(library, "bumps", "three \"at\" a time");
    papi_sde_add_counter_to_group(library, "bumps", "sum", PAPI_SDE_SUM);
    papi_sde_add_counter_to_group(library, "steps", "sum", PAPI_SDE_SUM);
    papi_sde_add_counter_to_group(library, "bumps", "least", PAPI_SDE_MIN);
    papi_sde_add_counter_to_group(library, "steps", "least", PAPI_SDE_MIN);
    first_phase();
    second_phase();
    printf("%lld\n", steps);
}

static void collect(int count)
{
    void *ten, *many, *opaque, *set, *level;
    papi_sde_create_recorder(library, "few", sizeof(int), papi_sde_compare_int, &ten);
    papi_sde_create_recorder(library, "many", sizeof(double), papi_sde_compare_double, &many);
    papi_sde_create_recorder(library, "opaque", 3, NULL, &opaque);
    papi_sde_create_counting_set(library, "set\t\033[0m", &set);
    papi_sde_create_counter(library, "level", PAPI_SDE_INSTANT, &level);
    for (int i = 1; i <= 10; i++) {
        papi_sde_record(ten, sizeof i, &i);
        papi_sde_record(opaque, 3, "abc");
        papi_sde_counting_set_insert(set, sizeof i, sizeof i, &i, 0);
    }
    papi_sde_counting_set_remove(set, sizeof(int), &(int){4}, 0);
    for (int i = 1; i <= count; i++)
        papi_sde_record(many, sizeof(double), &(double){i / 2.0});
    papi_sde_inc_counter(level, 100);
    papi_sde_reset_counter(level);
    papi_sde_inc_counter(level, -7);
    papi_sde_shutdown(library);
}

static void collections(void)
{
    collect(200000);
}

static void few(void)
{
    papi_sde_add_counter_to_group(library, "bumps", "inner", PAPI_SDE_MAX);
    papi_sde_add_counter_to_group(library, "inner", "outer", PAPI_SDE_SUM);
    bump(1);
    collect(1);
}

static void huge(void)
{
    void *recorder;
    papi_sde_create_recorder(library, "best", sizeof(double), papi_sde_compare_double, &recorder);
    _MM_SET_EXCEPTION_MASK(_MM_MASK_MASK & ~_MM_MASK_OVERFLOW);
    for (int i = 0; i < 100; i++)
        papi_sde_record(recorder, sizeof(double), &(double){DBL_MAX});
    exit(_MM_GET_EXCEPTION_STATE() & _MM_EXCEPT_OVERFLOW);
}

static void *bump_and_end(void *unused)
{
    bump(100000);
    return unused;
}

static void *bump_and_stay(void *barrier)
{
    bump(7);
    pthread_barrier_wait(barrier);
    pause();
    return NULL;
}

/* One child, threads that end and one that does not, and then a kill. */
static void family(void)
{
    add_variable("steps", PAPI_SDE_DELTA, &steps);
    steps += 40;
    bump(1);
    if (fork() == 0) {
        steps += 2;
        bump(20);
        exit(0);
    }
    wait(NULL);
    papi_sde_unregister_counter(library, "steps");
    pthread_barrier_t barrier;
    pthread_barrier_init(&barrier, NULL, 2);
    pthread_t threads[3];
    for (int i = 0; i < 3; i++)
        pthread_create(&threads[i], NULL, i < 2 ? bump_and_end : bump_and_stay, &barrier);
    pthread_join(threads[0], NULL);
    pthread_join(threads[1], NULL);
    pthread_barrier_wait(&barrier);
    raise(SIGKILL);
}

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int calls, children;

static long long noisily(void *value)
{
    calls++;
    puts("called");
    fflush(stdout);
    papi_sde_inc_counter(counter, 1);
    return *(long long *)value;
}

static long long under_lock(void *value)
{
    pthread_mutex_lock(&lock);
    pthread_mutex_unlock(&lock);
    return *(long long *)value;
}

static void on_child(int number)
{
    children += number == SIGCHLD;
}

static void callbacks(void)
{
    static long long value;
    signal(SIGCHLD, on_child);
    add_callback("crashes", noisily, NULL);
    add_callback("noisy", noisily, &value);
    add_callback("locked", under_lock, &value);
    value = 77;
    pthread_mutex_lock(&lock);
    papi_sde_unregister_counter(library, "locked");
    pthread_mutex_unlock(&lock);
    papi_sde_shutdown(library);
    printf("%d calls, %d signals, child %d\n", calls, children, (int)wait(NULL));
}

APART void use_stack(void)
{
    volatile long long local = 0;
    add_variable("local", PAPI_SDE_DELTA, &local);
}

APART void scribble(void)
{
    volatile char bytes[4096];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = 1;
    COMPUTE(20, &(long long){0});
}

/* None of them is unregistered. */
static void vanishing(void)
{
    long long *mapped =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    long long *freed = calloc(2, sizeof *freed), *kept = calloc(1, sizeof *kept);
    add_variable("mapped", PAPI_SDE_DELTA, mapped);
    add_variable("freed", PAPI_SDE_DELTA, freed);
    add_variable("freed too", PAPI_SDE_DELTA, freed + 1);
    add_variable("kept", PAPI_SDE_DELTA, kept);
    use_stack();
    mprotect(mapped, 4096, PROT_NONE);
    free(freed);
    scribble();
    *kept = 12;
}

static void naps(void)
{
    add_variable("steps", PAPI_SDE_DELTA, &steps);
    for (int i = 0; i < 5; i++) {
        steps++;
        bump(1);
        usleep(40000);
    }
}

int main(int count, char **words)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } parts[] = {{"phases", phases},       {"collections", collections},
                 {"family", family},       {"callbacks", callbacks},
                 {"vanishing", vanishing}, {"naps", naps},
                 {"huge", huge},           {"few", few}};
    library = papi_sde_init("pub");
    papi_sde_create_counter(library, "bumps", PAPI_SDE_DELTA, &counter);
    for (size_t i = 0; count == 2 && i < sizeof parts / sizeof *parts; i++)
        if (strcmp(words[1], parts[i].name) == 0)
            parts[i].run();
    return 0;
}
