/* Reads the marks of control: regions, stops, profiles and the sampling rate. Each becomes calls
 * and bursts, so that the analysis needs to know little of them. */
#pragma once

#include "format/control_marks.h"
#include "format/log_reader.h"
#include "trace/model.h"

/* A piece of a profile, until it ends and can be laid out in time. */
struct profile_piece {
    uint64_t begin_ticks; /* on the log's clock */
    ticks begin_cpu;
    TABLE(struct piece_total) totals; /* by region, and raw path or NONE for time outside calls */
};

struct piece_total {
    uint64_t visits;
    ticks length;
    uint64_t samples; /* in a call */
    id_array paths;   /* of the samples outside calls */
};

struct control_reading {
    enum thread_mode mode;
    uint32_t region; /* or NONE */
    id_array scopes; /* regions, by the stream's numbers less 1 */
    ticks period_ns; /* 0 by default */
    uint64_t kernel_ticks;
    uint64_t kernel_place;    /* an enum kernel_ticks_place, if the log is sound */
    uint32_t kernel_instants; /* that they and the next sample fell on; 0 if each has its own */
    uint32_t last_sample_path;
    uint32_t last_sample_copies; /* further samples that came with it */
    bool has_missed_windows;     /* their synchronisations can no longer be matched */
    struct profile_piece piece;
};

struct reading;

void control_begin_thread(struct control_reading *control);
void control_end_thread(struct reading *reading, ticks time);

/* A thread that was killed gives no last reading of its CPU clock. After this long without a sample
 * it cannot have been running. */
static inline ticks control_longest_period_ns(const struct control_reading *control)
{
    const ticks slowest_tick_ns = 10000000;
    return control->period_ns + slowest_tick_ns;
}

/* The raw path with the frames of a region, which may be NONE, and of those around it. */
uint32_t control_place(struct reading *reading, uint32_t region, uint32_t path);

/* The same for the thread's present region. */
#define control_in_region(reading, path)                                                           \
    ((reading)->control.region == NONE ? (path)                                                    \
                                       : control_place(reading, (reading)->control.region, path))

/* The caller of the open call, in its regions. */
uint32_t control_caller(struct reading *reading);

void control_add_sample(struct reading *reading, ticks time, struct sample sample);

/* What follows is shared with profiles.c. */

static inline void location_add_sample(struct location *location, ticks time, struct sample sample)
{
    location_add(location, time, EVENT_SAMPLE, location->samples.count);
    PUSH(location->samples, sample);
}

/* Ends the burst, and enters a call. */
void control_enter(struct location *location, ticks time, uint64_t visits);

/* A call of no length on the region's own path, which counts its visits. */
void control_add_visits(struct reading *reading, ticks time, uint32_t region, uint64_t visits);

/* A call of no length and no visit inside the region. A burst between two of them pools its samples
 * only with others of the region, which keeps the region's time exact. */
void control_add_edge(struct reading *reading, ticks time, uint32_t region);

/* Takes the region of the total's scope, and the raw path of its site or NONE. */
/* In nanoseconds. In a damaged log it may be anything. */
ticks profile_length_of(const struct reading *reading, uint64_t log_ticks);

void profile_add_total(struct reading *reading, uint32_t region, uint32_t path,
                       const uint64_t numbers[MARK_MOST_NUMBERS]);
void profile_add_sample(struct reading *reading, uint32_t path);
void profile_end_piece(struct reading *reading, ticks end);
