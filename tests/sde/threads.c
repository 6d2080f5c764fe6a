/* Threads update, read and unregister events at once. It is built with ThreadSanitizer. */
#include "sde/tools.h"

#include <pthread.h>
#include <sched.h>
#include <sde_lib.h>
#include <stdlib.h>

#define CHECK(condition)                                                                           \
    ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), exit(1)))

enum { WRITERS = 3, WAVES = 3, STEPS = 4000, KEYS = 100 };

static papi_handle_t library;
static void *counter, *recorder, *elements, *fickle_counter, *fickle_recorder, *fickle_set;
static int is_over, next_writer;

static struct sde_view view_of(const char *name)
{
    uint32_t id;
    CHECK(SDE_TOOLS.find(name, &id) == SDE_OK);
    return (struct sde_view){.event = SDE_TOOLS.event_at(id)};
}

static long long read_once(const char *name)
{
    struct sde_view view = view_of(name);
    long long value;
    CHECK(SDE_TOOLS.read(&view, 1, &value) == SDE_OK);
    return value;
}

static long long count_and_free(long long list)
{
    long long count = 0;
    for (cset_list_object_t *node = (void *)list, *next; node; node = next) {
        count += node->count;
        next = node->next;
        free(node->ptr);
        free(node);
    }
    return count;
}

static void *handle_at(void **place)
{
    return __atomic_load_n(place, __ATOMIC_RELAXED);
}

/* Each takes out, once a step, what the main thread put in. */
static void *write_steps(void *unused)
{
    long long writer = __atomic_fetch_add(&next_writer, 1, __ATOMIC_RELAXED);
    for (long long step = 0; step < STEPS; step++) {
        long long key = step % KEYS, given = -1;
        CHECK(papi_sde_inc_counter(counter, 2) == SDE_OK);
        CHECK(papi_sde_record(recorder, 8, &(long long){writer * STEPS + step}) == SDE_OK);
        CHECK(papi_sde_counting_set_insert(elements, 8, 8, &key, 0) == SDE_OK);
        CHECK(papi_sde_counting_set_remove(elements, 8, &given, 0) == SDE_OK);
        papi_sde_inc_counter(handle_at(&fickle_counter), 1);
        papi_sde_record(handle_at(&fickle_recorder), 8, &step);
        papi_sde_counting_set_insert(handle_at(&fickle_set), 8, 8, &key, 0);
    }
    return unused;
}

static void *read_until_over(void *unused)
{
    struct sde_view group = view_of("t::all"),
                    fickle[] = {view_of("f::variable"), view_of("f::callback"), view_of("f::group"),
                                view_of("f::values:CNT")};
    struct sde_view median = view_of("f::values:MED");
    for (long long last = 0, value; !__atomic_load_n(&is_over, __ATOMIC_RELAXED); sched_yield()) {
        CHECK(SDE_TOOLS.read(&group, 1, &value) == SDE_OK && value >= last);
        last = value;
        SDE_TOOLS.read(fickle, 4, (long long[4]){0});
        SDE_TOOLS.restart(&fickle[2], NULL);
        if (SDE_TOOLS.read(&median, 1, &value) == SDE_OK && value != -1)
            free((void *)value);
        count_and_free(read_once("t::set"));
    }
    SDE_TOOLS.release(&fickle[2]);
    return unused;
}

static long long follow(void *pointer)
{
    sched_yield();
    return *(long long *)pointer;
}

/* What it registers is freed as soon as the library is shut down. */
static void *come_and_go(void *unused)
{
    while (!__atomic_load_n(&is_over, __ATOMIC_RELAXED)) {
        papi_handle_t own = papi_sde_init("f");
        long long *variable = calloc(1, sizeof *variable);
        void *handles[3];
        papi_sde_register_counter(own, "variable", 0, PAPI_SDE_long_long, variable);
        papi_sde_register_counter_cb(own, "callback", 0, PAPI_SDE_long_long, follow, variable);
        papi_sde_add_counter_to_group(own, "callback", "group", PAPI_SDE_SUM);
        papi_sde_create_counter(own, "counter", 0, &handles[0]);
        papi_sde_create_recorder(own, "values", 8, papi_sde_compare_long_long, &handles[1]);
        papi_sde_create_counting_set(own, "set", &handles[2]);
        __atomic_store_n(&fickle_counter, handles[0], __ATOMIC_RELAXED);
        __atomic_store_n(&fickle_recorder, handles[1], __ATOMIC_RELAXED);
        __atomic_store_n(&fickle_set, handles[2], __ATOMIC_RELAXED);
        sched_yield();
        papi_sde_reset_recorder(handles[1]);
        papi_sde_reset_counter(handles[0]);
        CHECK(papi_sde_shutdown(own) == SDE_OK);
        free(variable);
    }
    return unused;
}

static void check_values(long long count)
{
    long long *values = (long long *)read_once("t::values"), next_step[WRITERS * WAVES] = {0};
    for (long long i = 0; i < count; i++)
        CHECK(values[i] % STEPS == next_step[values[i] / STEPS]++);
    free(values);
    long long *median = (long long *)read_once("t::values:MED");
    CHECK(*median == count / 2);
    free(median);
}

int main(void)
{
    const long long steps = WRITERS * WAVES * STEPS;
    library = papi_sde_init("t");
    papi_sde_create_counter(library, "counter", PAPI_SDE_DELTA, &counter);
    papi_sde_create_recorder(library, "values", 8, papi_sde_compare_long_long, &recorder);
    papi_sde_create_counting_set(library, "set", &elements);
    papi_sde_add_counter_to_group(library, "counter", "all", PAPI_SDE_SUM);
    papi_sde_add_counter_to_group(library, "values:CNT", "all", PAPI_SDE_SUM);
    for (long long i = 0; i < steps; i++)
        papi_sde_counting_set_insert(elements, 8, 8, &(long long){-1}, 0);

    pthread_t reader, fickle, writers[WRITERS];
    pthread_create(&reader, NULL, read_until_over, NULL);
    pthread_create(&fickle, NULL, come_and_go, NULL);
    for (int wave = 0; wave < WAVES; wave++) {
        for (int i = 0; i < WRITERS; i++)
            pthread_create(&writers[i], NULL, write_steps, NULL);
        for (int i = 0; i < WRITERS; i++)
            pthread_join(writers[i], NULL);
    }
    __atomic_store_n(&is_over, 1, __ATOMIC_RELAXED);
    pthread_join(reader, NULL);
    pthread_join(fickle, NULL);

    CHECK(read_once("t::counter") == 2 * steps);
    CHECK(read_once("t::values:CNT") == steps);
    CHECK(count_and_free(read_once("t::set")) == steps);
    check_values(steps);
    return 0;
}
