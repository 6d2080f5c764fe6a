/* The PAPI_hl calls. A thread counts from its first region on, and keeps every visit of each. */
#include "papi/regions.h"

#include "counters/timers.h"
#include "counters/values.h"
#include "format/spin_lock.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static struct columns columns;
static int preparation; /* its status */
static pthread_key_t ending_key;

/* With the library's lock. Those that are set aside are not to be written, or not again. */
static struct region_thread *threads, **end_of_threads = &threads, *volatile set_aside;
static __thread struct region_thread *own;

static void release_counters(void *argument)
{
    struct region_thread *thread = argument;
    event_set_destroy(thread->events);
    thread->events = NULL;
    thread->is_counting = false;
}

/* A thread may go on using its regions, so they are never freed. */
static void set_threads_aside(void)
{
    *end_of_threads = set_aside;
    set_aside = threads;
    threads = NULL;
    end_of_threads = &threads;
}

static void write_file(void)
{
    library_lock();
    if (threads)
        regions_file_write(&columns, threads);
    for (size_t i = 0; threads && i < columns.count; i++)
        if (__atomic_load_n(&columns.at[i].is_awaited, __ATOMIC_RELAXED))
            fprintf(stderr, "PAPI: no library had registered %s, so it reads 0 in all regions\n",
                    columns.at[i].name);
    set_threads_aside();
    library_unlock();
}

/* The parent's regions are the parent's to report. */
static void begin_child(void)
{
    if (own)
        release_counters(own);
    pthread_setspecific(ending_key, NULL);
    own = NULL;
    set_threads_aside();
}

static void prepare(void)
{
    preparation = columns_choose(&columns);
    if (preparation == PAPI_OK)
        preparation = regions_file_prepare();
    if (preparation == PAPI_OK && (pthread_key_create(&ending_key, release_counters) ||
                                   pthread_atfork(NULL, NULL, begin_child) || atexit(write_file)))
        preparation = PAPI_ENOMEM;
}

static int enrol(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    library_start_implicitly();
    library_reach_level(PAPI_HIGH_LEVEL_INITED);
    pthread_once(&once, prepare);
    if (preparation != PAPI_OK)
        return preparation;
    own = calloc(1, sizeof *own);
    if (!own)
        return PAPI_ENOMEM;
    own->end_of_regions = &own->regions;
    library_lock();
    *end_of_threads = own;
    end_of_threads = &own->next;
    library_unlock();
    return PAPI_OK;
}

static long long difference(const struct column *column, long long now, long long before)
{
    enum value_type type = __atomic_load_n(&column->type, __ATOMIC_RELAXED);
    return column->instant ? now : value_sum(type, now, before, -1);
}

/* An event reads -1 until its library registers it, which is often inside the first region. */
static int read_events(long long *values)
{
    int status = event_set_read(own->events, values + CLOCK_COLUMNS);
    for (size_t i = CLOCK_COLUMNS; status == PAPI_OK && i < columns.count; i++) {
        struct column *column = &columns.at[i];
        if (!__atomic_load_n(&column->is_awaited, __ATOMIC_ACQUIRE))
            continue;
        if (event_is_still_awaited(column->event)) {
            values[i] = 0;
        } else {
            __atomic_store_n(&column->type, event_present_type(column->event), __ATOMIC_RELAXED);
            __atomic_store_n(&column->is_awaited, false, __ATOMIC_RELEASE);
        }
    }
    return status;
}

/* Counters start from zero, so the open regions' first values move down by what is lost. */
static int carry_over(void)
{
    long long lost[columns.count];
    int status = read_events(lost);
    spin_lock(&own->lock);
    for (struct region *open = own->innermost; open && status == PAPI_OK; open = open->parent)
        for (size_t i = CLOCK_COLUMNS; i < columns.count; i++)
            if (!columns.at[i].event->instant)
                open->values[i] = difference(&columns.at[i], open->values[i], lost[i]);
    spin_unlock(&own->lock);
    return status;
}

static int start_counting(void)
{
    int status = own ? PAPI_OK : enrol();
    if (status != PAPI_OK)
        return status;
    rates_make_way();
    if (columns.count > CLOCK_COLUMNS) {
        pthread_setspecific(ending_key, own);
        status = own->events ? carry_over() : columns_open(&columns, &own->events);
        if (status == PAPI_OK)
            status = event_set_start(own->events);
    }
    own->is_counting = status == PAPI_OK;
    return status;
}

static int read_columns(long long *values)
{
    int status = own->events ? read_events(values) : PAPI_OK;
    values[COLUMN_CYCLES] = timer_real_cycles();
    values[COLUMN_REAL_NS] = timer_real_ns();
    return status;
}

int PAPI_hl_region_begin(const char *name)
{
    int status = !name ? PAPI_EINVAL : own && own->is_counting ? PAPI_OK : start_counting();
    if (status != PAPI_OK)
        return reported(status);
    size_t name_size = strlen(name) + 1;
    struct region *region = malloc(sizeof *region + columns.count * sizeof(long long) + name_size);
    if (!region)
        return reported(PAPI_ENOMEM);
    *region = (struct region){.parent = own->innermost,
                              .end_of_readings = &region->readings,
                              .id = own->region_count,
                              .is_open = true};
    region->name = memcpy(region->values + columns.count, name, name_size);
    status = read_columns(region->values);
    if (status != PAPI_OK) {
        free(region);
        return reported(status);
    }
    spin_lock(&own->lock);
    own->innermost = *own->end_of_regions = region;
    own->end_of_regions = &region->next;
    own->region_count++;
    spin_unlock(&own->lock);
    return PAPI_OK;
}

/* What has been counted since the innermost open region of that name began. */
static int read_region(const char *name, struct region **region, long long *values)
{
    if (!own->events && columns.count > CLOCK_COLUMNS)
        return PAPI_ENOTRUN;
    int status = read_columns(values);
    for (*region = own->innermost; *region && strcmp((*region)->name, name) != 0;)
        *region = (*region)->parent;
    if (!*region)
        return PAPI_EINVAL;
    for (size_t i = 0; i < columns.count && status == PAPI_OK; i++)
        values[i] = difference(&columns.at[i], values[i], (*region)->values[i]);
    return status;
}

int PAPI_hl_read(const char *name)
{
    if (!own || !name)
        return reported(name ? PAPI_EMISC : PAPI_EINVAL);
    struct region *region;
    struct reading *reading = calloc(1, sizeof *reading + columns.count * sizeof(long long));
    int status = reading ? read_region(name, &region, reading->values) : PAPI_ENOMEM;
    if (status != PAPI_OK) {
        free(reading);
        return reported(status);
    }
    spin_lock(&own->lock);
    *region->end_of_readings = reading;
    region->end_of_readings = &reading->next;
    spin_unlock(&own->lock);
    return PAPI_OK;
}

int PAPI_hl_region_end(const char *name)
{
    if (!own || !name)
        return reported(name ? PAPI_EMISC : PAPI_EINVAL);
    struct region *region;
    long long values[columns.count];
    memset(values, 0, sizeof values);
    int status = read_region(name, &region, values);
    if (status != PAPI_OK || region != own->innermost)
        return reported(status != PAPI_OK ? status : PAPI_EINVAL);
    spin_lock(&own->lock);
    memcpy(region->values, values, sizeof values);
    region->is_open = false;
    own->innermost = region->parent;
    spin_unlock(&own->lock);
    return PAPI_OK;
}

static int stop_counting(void)
{
    own->is_counting = false;
    return own->events ? event_set_stop(own->events, NULL) : PAPI_OK;
}

int PAPI_hl_stop(void)
{
    return reported(own && own->is_counting ? stop_counting() : PAPI_ENOEVNT);
}

void regions_make_way(void)
{
    if (own && own->is_counting && !own->innermost)
        stop_counting();
}
