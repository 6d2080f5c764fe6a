/* A piece of a profile says how long each thing took, but not when. It is laid out as a burst for
 * each region, with the samples taken there, and then one call for each site. */
#include "trace/run/reading.h"

/* No rate gives more; a damaged log must not fill the memory. */
static const ticks shortest_period_ns = 10000;
static const uint64_t most_visits = UINT64_C(1) << 42;

ticks profile_length_of(const struct reading *reading, uint64_t log_ticks)
{
    uint64_t begin = reading->control.piece.begin_ticks;
    return (ticks)(log_ticks_to_ns(reading->image->log, begin + log_ticks) -
                   log_ticks_to_ns(reading->image->log, begin));
}

void profile_add_total(struct reading *reading, uint32_t region, uint32_t path,
                       const uint64_t numbers[MARK_MOST_NUMBERS])
{
    struct profile_piece *piece = &reading->control.piece;
    const struct image *image = reading->image;
    uint64_t length_ns = profile_length_of(reading, numbers[2]);
    uint64_t life_ns = image->facts->end_ns - image->facts->begin_ns;
    struct piece_total *total = ENTRY(piece->totals, region, path);
    total->visits += numbers[1] % most_visits;
    total->samples += (uint32_t)numbers[3];
    if (length_ns <= life_ns && (uint64_t)total->length <= life_ns)
        total->length += (ticks)length_ns;
    else
        total->length = (ticks)life_ns;
}

void profile_add_sample(struct reading *reading, uint32_t path)
{
    struct piece_total *total = ENTRY(reading->control.piece.totals, reading->control.region, NONE);
    PUSH(total->paths, path);
}

/* Gives the time outside all totals to the burst in no region. Returns that of all bursts. */
static ticks share_out(struct profile_piece *piece, ticks left)
{
    struct piece_total *rest = ENTRY(piece->totals, NONE, NONE);
    ticks in_bursts = rest->length = 0;
    EACH (total, piece->totals.values) {
        total->length = smaller(total->length, left);
        left -= total->length;
        in_bursts += KEY_OF(piece->totals, total).b == NONE ? total->length : 0;
    }
    rest->length = left;
    return in_bursts + left;
}

/* The bursts get all of the CPU time, since calls are the likelier to block. */
static void add_bursts(struct reading *reading, ticks in_bursts)
{
    struct profile_piece *piece = &reading->control.piece;
    struct location *location = reading->location;
    ticks begin = location->end;
    double cpu_share = (double)(location->cpu - piece->begin_cpu) / (double)larger(1, in_bursts);
    EACH (total, piece->totals.values) {
        struct key key = KEY_OF(piece->totals, total);
        if (key.b != NONE)
            continue;
        ticks from = location->end;
        if (key.a != NONE)
            control_add_visits(reading, from, key.a, total->visits);
        control_add_edge(reading, from, key.a);
        for (size_t i = 0; i < total->paths.count; i++) {
            double part = (double)(i + 1) / (double)total->paths.count;
            ticks time = from + (ticks)(part * (double)total->length);
            ticks cpu = piece->begin_cpu + (ticks)(cpu_share * (double)(time - begin));
            location_add_sample(location, time, (struct sample){total->paths.at[i], .cpu = cpu});
        }
        control_add_edge(reading, from + total->length, key.a);
        RELEASE(total->paths);
    }
}

static void add_calls(struct reading *reading)
{
    struct profile_piece *piece = &reading->control.piece;
    struct location *location = reading->location;
    EACH (total, piece->totals.values) {
        uint32_t path = KEY_OF(piece->totals, total).b;
        if (path == NONE)
            continue;
        ticks from = location->end;
        /* The margin is for short calls that were hit by chance. */
        ticks samples = smaller((ticks)total->samples, total->length / shortest_period_ns + 64);
        control_enter(location, from, total->visits);
        for (ticks i = 0; i < samples; i++)
            location_add_sample(location, from + total->length / samples * i,
                                (struct sample){path, .cpu = location->cpu});
        location_leave(location, from + total->length, path);
    }
}

void profile_end_piece(struct reading *reading, ticks end)
{
    struct profile_piece *piece = &reading->control.piece;
    add_bursts(reading, share_out(piece, larger(0, end - reading->location->end)));
    add_calls(reading);
    TABLE_RELEASE(piece->totals);
}
