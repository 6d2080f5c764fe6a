#include "adapters/sde/updates.h"

#include "record/calls.h"
#include "record/hooks.h"

#include <math.h>
#include <string.h>

#define INLINED __attribute__((always_inline)) static inline

enum {
    TALLY_BITS = 12,
    MOST_PROBES = 8,
    AMOUNT_BYTES = 10,
    /* A stretch is longer if the last one had many marks, which bounds how fast the log grows. */
    LEAST_STRETCH_TICKS = 1000 * ROUGH_TICKS_PER_US,
    TICKS_A_MARK = 250 * ROUGH_TICKS_PER_US,
    /* Twice so many of a recorder's values are all kept. Then half of the next as many are, at
     * random, and a quarter of the next, and so on. */
    VALUES_A_DOUBLING = 4096,
    VALUE_COUNTS = 512,
};

struct tally {
    const struct published *event;
    uint64_t place_and_scope;
    uint32_t stretch;
    int64_t amount;
    uint8_t *amount_at, *span_at;
    double sum, least, most;
};

struct sde_tallies {
    uint32_t stretch; /* a tally of another is void */
    uint32_t chunk_count, thread_number;
    uint64_t due_ticks, updates, marks, random;
    uint64_t value_counts[VALUE_COUNTS]; /* recorders that share one keep fewer values */
    struct tally tallies[1 << TALLY_BITS];
};

void sde_release_thread(struct thread *thread)
{
    pages_give_back(thread->sde_tallies, sizeof *thread->sde_tallies);
}

bool update_prepare_mark(struct thread *thread)
{
    published_define_all();
    if (thread->call_state != CALL_NONE && !call_enter(thread))
        return false;
    polls_flush(thread);
    if (thread->call_state == CALL_NONE)
        regions_write_scope(thread, 0, false);
    return true;
}

/* As put_padded_number does, but a word at a time. */
INLINED void put_amount(uint8_t *at, uint64_t value)
{
    uint64_t word = (value & 0xfffffff) | (value << 4 & UINT64_C(0x0fffffff00000000));
    word = (word & UINT64_C(0x00003fff00003fff)) | (word << 2 & UINT64_C(0x3fff00003fff0000));
    word = (word & UINT64_C(0x007f007f007f007f)) | (word << 1 & UINT64_C(0x7f007f007f007f00));
    word |= UINT64_C(0x8080808080808080);
    uint16_t rest = value >> 56 | 0x80 | value >> 63 << 8;
    memcpy(at, &word, sizeof word);
    memcpy(at + sizeof word, &rest, sizeof rest);
}

/* Returns where its reals or its amount lie, or NULL. */
static uint8_t *write_open_mark(struct log_writer *writer, enum sde_mark kind,
                                const uint64_t *numbers, unsigned fixed, unsigned count)
{
    if (!log_has_room(writer))
        return NULL;
    uint8_t *at = log_put_mark_head(writer, clock_ticks(), kind, count);
    for (unsigned i = 0; i < fixed; i++)
        at = put_number(at, numbers[i]);
    uint8_t *open = at;
    for (unsigned i = fixed; i < count; i++, at += AMOUNT_BYTES)
        put_amount(at, numbers[i]);
    log_writer_commit(writer, at);
    return open;
}

static void begin_stretch(struct thread *thread, uint64_t ticks)
{
    struct sde_tallies *own = thread->sde_tallies;
    own->stretch++;
    own->chunk_count = thread->writer.chunk_count;
    own->thread_number = thread->number;
    own->due_ticks = ticks + LEAST_STRETCH_TICKS + own->marks * TICKS_A_MARK;
    own->updates = own->marks = 0;
    clock_keep_anchored(ticks);
}

static bool has_span(const struct published *event)
{
    return event->companion && event->companion->form == SDE_VALUES &&
           event->companion->type != NO_TYPE;
}

/* A chunk is unmapped when the next one starts, so both marks must be in one. */
__attribute__((noinline)) static struct tally *open_tally(struct thread *thread,
                                                          struct tally *tally,
                                                          const struct published *event,
                                                          uint64_t place_and_scope)
{
    struct log_writer *writer = &thread->writer;
    struct tally fresh = {event, place_and_scope, .least = INFINITY, .most = -INFINITY};
    if (!update_prepare_mark(thread))
        return NULL;
    for (uint32_t chunk_count = 0; !fresh.amount_at || chunk_count != writer->chunk_count;) {
        uint64_t count[] = {event->number, (uint32_t)place_and_scope, 0};
        uint64_t span[] = {event->number - SDE_COUNT_AFTER_VALUES, 0, bits_of_real(fresh.least),
                           bits_of_real(fresh.most)};
        fresh.amount_at = write_open_mark(writer, MARK_SDE_COUNT, count, 2, 3);
        chunk_count = writer->chunk_count;
        if (!fresh.amount_at || (has_span(event) && !(fresh.span_at = write_open_mark(
                                                          writer, MARK_SDE_SPAN, span, 1, 4))))
            return NULL;
    }
    struct sde_tallies *own = thread->sde_tallies;
    if (own->chunk_count != writer->chunk_count)
        begin_stretch(thread, writer->ticks);
    own->marks++;
    fresh.stretch = own->stretch;
    *tally = fresh;
    return tally;
}

/* Samples and calls tell the time for nothing. A thread that has neither between its updates makes
 * few of them, and can afford to look at the clock. */
INLINED void keep_time(struct thread *thread)
{
    struct sde_tallies *own = thread->sde_tallies;
    uint64_t updates = own->updates++;
    if (__builtin_expect(thread->writer.ticks < own->due_ticks && (updates & (updates - 1)) &&
                             own->chunk_count == thread->writer.chunk_count &&
                             own->thread_number == thread->number,
                         1))
        return;
    uint64_t ticks = clock_ticks();
    if (ticks >= own->due_ticks || own->chunk_count != thread->writer.chunk_count ||
        own->thread_number != thread->number)
        begin_stretch(thread, ticks);
}

/* In a crowded table a tally gives way, and gets another mark at its next use. */
INLINED struct tally *find_tally(struct thread *thread, const struct published *event,
                                 uint32_t place)
{
    struct sde_tallies *own = thread->sde_tallies;
    keep_time(thread);
    uint64_t key = (uint64_t)regions_scope(&thread->regions) << 32 | place;
    uint32_t home = hash_spread(key ^ (uint64_t)event->number << 20) >> (64 - TALLY_BITS);
    struct tally *tally;
    for (uint32_t i = 0; i < MOST_PROBES; i++) {
        tally = &own->tallies[(home + i) % (1 << TALLY_BITS)];
        if (tally->stretch != own->stretch)
            break;
        if (tally->event == event && tally->place_and_scope == key)
            return tally;
    }
    return open_tally(thread, tally, event, key);
}

INLINED void raise_tally(struct tally *tally, int64_t gain)
{
    tally->amount = (int64_t)((uint64_t)tally->amount + gain);
    put_amount(tally->amount_at, fold_sign(tally->amount));
}

enum outcome { CHARGED, IGNORED, SPILLED };

/* The sites serve for their paths alone: none is ever entered. */
INLINED enum outcome find_place(struct thread *thread, const struct unwind_caller *caller,
                                uint32_t *place)
{
    static struct call_type type = {.name = "papi_sde", .family = CALL_FAMILY_SLEEP};
    bool is_in_call = thread->call_state != CALL_NONE && !call_displaces(thread, caller->sp);
    if (__builtin_expect(!control_is_idle(), 0) && !is_in_call && !control_catch_up(thread))
        return SPILLED;
    if (thread->control.mode == MODE_STOPPED)
        return IGNORED;
    if (__builtin_expect(!thread->sde_tallies, 0) &&
        !(thread->sde_tallies = pages_take(sizeof *thread->sde_tallies)))
        return SPILLED;
    if (is_in_call) {
        *place = 2 * thread->site->number + 1;
        return CHARGED;
    }
    struct site *site = sites_recall(&thread->sites, &type, *caller);
    if (__builtin_expect(!site, 0)) {
        thread->caller = *caller;
        site = sites_find(thread, &type);
    }
    if (site)
        thread->site = site;
    *place = site ? 2 * site->path : 0;
    return CHARGED;
}

/* Returns whether the value got a mark of its own, or was at least chosen for one. */
INLINED bool offer_value(struct thread *thread, const struct published *values, uint32_t place,
                         double value)
{
    struct sde_tallies *own = thread->sde_tallies;
    uint64_t doublings = own->value_counts[values->number % VALUE_COUNTS]++ / VALUES_A_DOUBLING;
    uint64_t weight = UINT64_C(1) << (63 - __builtin_clzl(doublings | 1));
    own->random = own->random * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    if (own->random >> 32 & (weight - 1))
        return false;
    return update_prepare_mark(thread) &&
           log_write_mark(&thread->writer, clock_ticks(), MARK_SDE_VALUE, 4,
                          (uint64_t[]){values->number, place, bits_of_real(value), weight});
}

INLINED void widen_span(struct tally *tally, double value, bool has_mark)
{
    put_amount(tally->span_at, bits_of_real(tally->sum += value));
    if (!has_mark && value < tally->least)
        put_amount(tally->span_at + AMOUNT_BYTES, bits_of_real(tally->least = value));
    if (!has_mark && value > tally->most)
        put_amount(tally->span_at + 2 * AMOUNT_BYTES, bits_of_real(tally->most = value));
}

/* `value` is NULL unless it is a recorder's, and finite. */
INLINED void update(struct published *event, int64_t gain, const double *value,
                    const struct unwind_caller *caller)
{
    struct thread *thread = current_thread;
    enum outcome outcome = SPILLED;
    if (event->form == SDE_GAINS && thread && !thread->busy) {
        thread_hold(thread);
        uint32_t place;
        if ((outcome = find_place(thread, caller, &place)) == CHARGED) {
            bool has_mark = value && offer_value(thread, event->companion, place, *value);
            struct tally *tally = find_tally(thread, event, place);
            if (tally)
                raise_tally(tally, gain);
            else
                recorder_drop_call();
            if (tally && value && tally->span_at)
                widen_span(tally, *value, has_mark);
        }
        thread_release(thread);
    }
    if (outcome == SPILLED)
        __atomic_fetch_add(&event->spill, gain, __ATOMIC_RELAXED);
}

void update_count(struct published *event, int64_t gain, const struct unwind_caller *caller)
{
    update(event, gain, NULL, caller);
}

/* Whether it is finite, and so small that no count of its like can make a sum overflow. */
INLINED bool is_moderate(uint64_t bits, int type)
{
    enum { LARGE_EXPONENT = 0x7ff - 64 };
    return type == PAPI_SDE_double ? (bits >> 52 & 0x7ff) < LARGE_EXPONENT
                                   : is_finite_in_type(bits, type);
}

__attribute__((noinline, cold)) static void update_large(struct published *count, double value,
                                                         const struct unwind_caller *caller)
{
    update(count, 1, &value, caller);
}

void update_record(struct published *count, const void *value, size_t size,
                   const struct unwind_caller *caller)
{
    int type = has_span(count) && size >= size_of_type(count->companion->type)
                   ? count->companion->type
                   : NO_TYPE;
    uint64_t bits = 0;
    if (type != NO_TYPE && size_of_type(type) == sizeof(uint32_t))
        memcpy(&bits, value, sizeof(uint32_t));
    else if (type != NO_TYPE)
        memcpy(&bits, value, sizeof bits);
    if (type != NO_TYPE && is_moderate(bits, type)) {
        update(count, 1, &(double){real_of_type(bits, type)}, caller);
    } else if (type != NO_TYPE && is_finite_in_type(bits, type)) {
        /* Programs record DBL_MAX for "none yet", and may have overflows trap. */
        uint32_t state = processor_hide_arithmetic();
        update_large(count, real_of_type(bits, type), caller);
        processor_restore_arithmetic(state);
    } else {
        update_count(count, 1, caller);
    }
}
