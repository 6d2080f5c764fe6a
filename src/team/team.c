/* In an exchange every worker sends every other an envelope. A short packet travels inside it, so
 * that the analysis's many small rounds take one step; a long one follows. */
#include "team/team.h"

#include "base/now.h"
#include "team/transport.h"

#include <dlfcn.h>
#include <math.h>
#include <sched.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { TAG_ENVELOPE, TAG_PACKET };
enum news { NEWS_NONE, NEWS_PACKET, NEWS_SUCCESS, NEWS_FAILURE };

struct envelope {
    uint64_t news, size;
    uint8_t bytes[240];
};

static const double spin_seconds = 20e-6, yield_seconds = 300e-6, longest_nap_seconds = 1e-3;
static const double patience_seconds = 2;

static struct team team;
static const struct transport *transport;
static struct envelope *sent, *received; /* by worker */
static bool is_crowded, has_heard_failure;

static double seconds_now(void)
{
    return 1e-9 * (double)now_ns(CLOCK_MONOTONIC);
}

/* The worker that is awaited may need this very processor. */
static bool await_transfers(double limit_seconds)
{
    for (double start = seconds_now(); !transport->poll();) {
        double waited = seconds_now() - start;
        if (waited > limit_seconds)
            return false;
        if (waited > yield_seconds)
            usleep((useconds_t)(1e6 * fmin(waited / 16, longest_nap_seconds)));
        else if (is_crowded || waited > spin_seconds)
            sched_yield();
    }
    return true;
}

static bool swap_envelopes(double limit_seconds)
{
    for (uint32_t step = 1; step < team.size; step++) {
        uint32_t peer = (team.number + step) % team.size;
        received[peer].news = NEWS_NONE;
        transport->receive(peer, TAG_ENVELOPE, &received[peer], sizeof *received);
        transport->send(peer, TAG_ENVELOPE, &sent[peer], sizeof *sent);
    }
    received[team.number] = sent[team.number];
    return await_transfers(limit_seconds);
}

static uint32_t first_with(enum news news)
{
    for (uint32_t worker = 0; worker < team.size; worker++)
        if (received[worker].news == news)
            return worker;
    return NONE;
}

static bool is_enclosed(size_t size)
{
    return size <= sizeof sent->bytes;
}

static void exchange(const packet *out, packet *in)
{
    for (uint32_t worker = 0; worker < team.size; worker++) {
        sent[worker].news = NEWS_PACKET;
        sent[worker].size = out[worker].count;
        if (out[worker].count && is_enclosed(out[worker].count))
            memcpy(sent[worker].bytes, out[worker].at, out[worker].count);
    }
    swap_envelopes(INFINITY);
    has_heard_failure = first_with(NEWS_FAILURE) != NONE;
    if (has_heard_failure)
        fail("another worker has failed");
    if (first_with(NEWS_SUCCESS) != NONE) {
        has_heard_failure = true;
        fail("the workers were given different commands");
    }

    /* Nothing may fail once a transfer has begun, for that would free its memory. */
    for (uint32_t worker = 0; worker < team.size; worker++)
        RESERVE(in[worker], received[worker].size);
    for (uint32_t worker = 0; worker < team.size; worker++) {
        size_t size = in[worker].count = received[worker].size;
        if (!is_enclosed(size))
            transport->receive(worker, TAG_PACKET, in[worker].at, size);
        else if (size)
            memcpy(in[worker].at, received[worker].bytes, size);
        if (!is_enclosed(out[worker].count))
            transport->send(worker, TAG_PACKET, out[worker].at, out[worker].count);
    }
    await_transfers(INFINITY);
}

/* Workers on one host divide the processors that they may use between them. */
static void meet_neighbours(void)
{
    struct seat {
        char host[96];
        cpu_set_t processors;
    } own = {0}, other;
    _Static_assert(sizeof own <= sizeof sent->bytes, "a seat travels in an envelope");
    gethostname(own.host, sizeof own.host - 1);
    sched_getaffinity(0, sizeof own.processors, &own.processors);
    for (uint32_t worker = 0; worker < team.size; worker++)
        memcpy(sent[worker].bytes, &own, sizeof own);
    swap_envelopes(INFINITY);

    unsigned rivals = 0, processors = CPU_COUNT(&own.processors);
    for (uint32_t worker = 0; worker < team.size; worker++) {
        memcpy(&other, received[worker].bytes, sizeof other);
        if (strcmp(other.host, own.host) != 0)
            continue;
        team.size_on_host++;
        CPU_AND(&other.processors, &other.processors, &own.processors);
        rivals += CPU_COUNT(&other.processors) > 0;
    }
    is_crowded = rivals > processors;
    team.processors = is_crowded || !rivals ? 1 : processors / rivals;
}

const struct team *team_join(const char *module, uint32_t size, struct error *error)
{
    void *library = dlopen(module, RTLD_NOW);
    transport = library ? dlsym(library, TRANSPORT_SYMBOL) : NULL;
    if (!transport) {
        error_set(error, "%s", dlerror());
        return NULL;
    }
    sent = calloc(2 * (size_t)size, sizeof *sent);
    if (!sent) {
        error_set(error, "out of memory");
        return NULL;
    }
    received = sent + size;
    team.exchange = exchange;
    transport->start(&team.number, &team.size);
    if (team.size != size) {
        transport->finish();
        error_set(error, "the MPI library that was found is not the launcher's");
        return NULL;
    }
    meet_neighbours();
    return &team;
}

bool team_leave(const struct error *failure, void (*tell)(const struct error *failure))
{
    bool all_heard = true;
    if (!has_heard_failure) {
        for (uint32_t worker = 0; worker < team.size; worker++)
            sent[worker].news = failure ? NEWS_FAILURE : NEWS_SUCCESS;
        all_heard = swap_envelopes(failure ? patience_seconds : INFINITY);
    }
    uint32_t teller = first_with(NEWS_FAILURE);
    if (teller == NONE && failure)
        teller = first_with(NEWS_PACKET);
    if (teller == team.number)
        tell(failure);
    if (!all_heard && teller == team.number)
        transport->abort(EXIT_FAILURE);
    await_transfers(INFINITY);
    transport->finish();
    return teller == NONE;
}
