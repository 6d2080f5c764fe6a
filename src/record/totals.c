#include "record/totals.h"

#include "record/calls.h"

enum { VISITS_BYTES = 6, TICKS_BYTES = 8, SAMPLES_BYTES = 5, MOST_PROBES = 8 };

static void put_numbers(const struct total *total)
{
    uint8_t *at = put_padded_number(total->numbers, total->visits, VISITS_BYTES);
    put_padded_number(put_padded_number(at, total->ticks, TICKS_BYTES), total->samples,
                      SAMPLES_BYTES);
}

/* A chunk is unmapped when the next one starts. */
static void forget_old_chunk(struct totals *totals, const struct log_writer *writer)
{
    if (totals->chunk_count != writer->chunk_count)
        totals_forget(totals);
    totals->chunk_count = writer->chunk_count;
}

/* In a crowded table a total gives way, and gets another mark at its next use. */
static struct total *total_of(struct thread *thread, uint64_t key)
{
    struct totals *totals = &thread->totals;
    struct log_writer *writer = &thread->writer;
    forget_old_chunk(totals, writer);
    uint32_t home = hash_spread(key ^ key >> 20) >> (64 - TOTAL_SLOT_BITS);
    struct total *total = &totals->slots[home];
    for (uint32_t i = 1; i < MOST_PROBES && total->round == totals->round && total->key != key; i++)
        total = &totals->slots[(home + i) % (1 << TOTAL_SLOT_BITS)];
    if (total->round == totals->round && total->key == key)
        return total;

    if (!log_has_room(writer))
        return NULL;
    forget_old_chunk(totals, writer);
    uint8_t *at = put_number(log_put_mark_head(writer, 0, MARK_TOTAL, 4), key);
    *total = (struct total){.key = key, .numbers = at, .round = totals->round};
    put_numbers(total);
    log_writer_commit(writer, at + VISITS_BYTES + TICKS_BYTES + SAMPLES_BYTES);
    return total;
}

static uint64_t key_of(const struct thread *thread, uint32_t site_plus_1)
{
    return (uint64_t)regions_scope(&thread->regions) << TOTAL_SITE_BITS | site_plus_1;
}

static void add(struct thread *thread, uint32_t site_plus_1, uint64_t now_ticks, uint64_t visits,
                uint64_t samples)
{
    uint64_t ticks = log_step(&thread->control.event_ticks, now_ticks);
    if (thread->teams.stance == STANCE_BUSY) {
        teams_pass_time(thread, site_plus_1, ticks);
        if (samples)
            teams_sample(thread, site_plus_1 - 1, true);
    }
    uint64_t key = key_of(thread, site_plus_1);
    /* Time outside all calls and regions is what remains. */
    struct total *total = key ? total_of(thread, key) : NULL;
    if (total) {
        total->visits += visits;
        total->ticks += ticks;
        total->samples += samples;
        put_numbers(total);
        /* A process that is killed has lived until now. */
        thread->writer.chunk->ticks = thread->control.event_ticks;
    } else if (key && visits) {
        recorder_drop_call();
    }
}

void totals_add_outside(struct thread *thread, uint64_t now_ticks, uint64_t visits)
{
    add(thread, 0, now_ticks, visits, 0);
}

void totals_add_call(struct thread *thread, uint64_t now_ticks, uint64_t visits, uint64_t samples)
{
    add(thread, thread->site->number + 1, now_ticks, visits, samples);
}

void totals_peek_open_call(const struct thread *thread, uint64_t *key, uint64_t *ticks)
{
    const struct site *site = thread->site;
    uint64_t since = thread->control.event_ticks;
    if (!site || thread->control.mode != MODE_PROFILING || thread->call_state != CALL_UNTRACED)
        return;
    *key = key_of(thread, site->number + 1);
    *ticks = log_step(&since, clock_ticks());
}
