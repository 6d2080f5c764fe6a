/* The rate calls. Each thread has one set for them, which the latest kind of call fills. */
#include "counters/timers.h"
#include "papi/library.h"

#include <pthread.h>
#include <string.h>

enum { COUNTED, CYCLES, REFERENCE_CYCLES, MOST_EVENTS };

struct request {
    size_t count;
    int codes[MOST_EVENTS];
};

struct interval {
    long long values[MOST_EVENTS];
    long long real_ns, virtual_ns;
};

static __thread struct {
    struct event_set *events; /* running, or NULL */
    struct request request;
    long long real_ns, virtual_ns; /* of the last call */
} own;

static pthread_key_t ending_key;

void rates_make_way(void)
{
    event_set_destroy(own.events);
    own.events = NULL;
}

static void end_thread(void *unused)
{
    (void)unused;
    rates_make_way();
}

static void watch_threads(void)
{
    pthread_key_create(&ending_key, end_thread);
    pthread_atfork(NULL, NULL, rates_make_way);
}

static int begin(const struct request *request)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_threads);
    pthread_setspecific(ending_key, &own);
    library_start_implicitly();
    regions_make_way();
    rates_make_way();
    own.request = *request;
    own.events = event_set_create();
    int status = own.events ? PAPI_OK : PAPI_ENOMEM;
    for (size_t i = 0; i < request->count && status == PAPI_OK; i++) {
        const struct counter_event *event = event_of_code(request->codes[i]);
        status = PAPI_query_event(request->codes[i]);
        if (status == PAPI_OK)
            status = event_set_add(own.events, event);
        if (i == REFERENCE_CYCLES) /* the ratio does not need them, so they may stay 0 */
            status = PAPI_OK;
    }
    if (status == PAPI_OK)
        status = event_set_start(own.events);
    if (status != PAPI_OK)
        rates_make_way();
    return status;
}

/* What has happened since the last call of the same kind. After any other, nothing has. */
static int measure(const struct request *request, struct interval *interval)
{
    *interval = (struct interval){.real_ns = 0};
    bool goes_on = own.events && own.request.count == request->count &&
                   memcmp(own.request.codes, request->codes, sizeof request->codes) == 0;
    int status = goes_on ? event_set_accumulate(own.events, interval->values) : begin(request);
    long long real_ns = timer_real_ns(), virtual_ns = timer_virtual_ns();
    if (goes_on) {
        interval->real_ns = real_ns - own.real_ns;
        interval->virtual_ns = virtual_ns - own.virtual_ns;
    }
    own.real_ns = real_ns;
    own.virtual_ns = virtual_ns;
    return status;
}

static float ratio(long long dividend, double divisor)
{
    return divisor > 0 ? (float)((double)dividend / divisor) : 0;
}

static int per_time(int code, float *real_s, float *virtual_s, long long *count, float *per_us)
{
    if (!real_s || !virtual_s || !count || !per_us)
        return PAPI_EINVAL;
    struct interval interval;
    int status = measure(&(struct request){1, {code}}, &interval);
    *real_s = ratio(interval.real_ns, 1e9);
    *virtual_s = ratio(interval.virtual_ns, 1e9);
    *count = interval.values[COUNTED];
    *per_us = ratio(*count, (double)interval.virtual_ns / 1e3);
    return status;
}

int PAPI_flips_rate(int code, float *real_s, float *virtual_s, long long *count, float *per_us)
{
    bool fits = code == PAPI_FP_INS || code == PAPI_VEC_SP || code == PAPI_VEC_DP;
    return reported(fits ? per_time(code, real_s, virtual_s, count, per_us) : PAPI_ENOEVNT);
}

int PAPI_flops_rate(int code, float *real_s, float *virtual_s, long long *count, float *per_us)
{
    bool fits = code == PAPI_FP_OPS || code == PAPI_SP_OPS || code == PAPI_DP_OPS;
    return reported(fits ? per_time(code, real_s, virtual_s, count, per_us) : PAPI_ENOEVNT);
}

static int per_cycle(const struct request *request, float *real_s, float *virtual_s,
                     long long *reference_cycles, long long *cycles, long long *count, float *rate)
{
    if (!real_s || !virtual_s || !reference_cycles || !cycles || !count || !rate)
        return PAPI_EINVAL;
    struct interval interval;
    int status = measure(request, &interval);
    *real_s = ratio(interval.real_ns, 1e9);
    *virtual_s = ratio(interval.virtual_ns, 1e9);
    *reference_cycles = interval.values[REFERENCE_CYCLES];
    *cycles = interval.values[CYCLES];
    *count = interval.values[COUNTED];
    *rate = ratio(*count, (double)*cycles);
    return status;
}

int PAPI_ipc(float *real_s, float *virtual_s, long long *count, float *rate)
{
    long long unused[2];
    struct request request = {2, {PAPI_TOT_INS, PAPI_TOT_CYC}};
    return reported(per_cycle(&request, real_s, virtual_s, &unused[0], &unused[1], count, rate));
}

int PAPI_epc(int code, float *real_s, float *virtual_s, long long *reference_cycles,
             long long *cycles, long long *count, float *rate)
{
    struct request request = {3, {code ? code : PAPI_TOT_INS, PAPI_TOT_CYC, PAPI_REF_CYC}};
    return reported(per_cycle(&request, real_s, virtual_s, reference_cycles, cycles, count, rate));
}

int PAPI_rate_stop(void)
{
    if (!own.events)
        return reported(PAPI_ENOEVNT);
    rates_make_way();
    return PAPI_OK;
}
