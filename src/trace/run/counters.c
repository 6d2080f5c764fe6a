/* Numbers the counters that the logs define, and turns their marks into readings. */
#include "format/counter_marks.h"
#include "format/encoding.h"
#include "trace/run/logical.h"
#include "trace/run/reading.h"

void run_number_counters(struct run *run)
{
    struct strings names = {0};
    EACH (image, run->images) {
        image->counters = NEW(uint32_t, image->facts->counter_count);
        for (uint32_t i = 0; i < image->facts->counter_count; i++) {
            const struct log_counter *counter = &image->facts->counters[i];
            image->counters[i] = strings_intern(&names, counter->name);
            if (image->counters[i] == run->trace->counters.count)
                PUSH(run->trace->counters,
                     (struct counter){counter->name, counter->unit, counter->description,
                                      .kind = COUNTER_INCREMENT});
        }
    }
}

static uint32_t path_charged(struct reading *reading, uint64_t path_plus_1, uint64_t site_plus_1)
{
    /* A loop of polls has become one call, which takes all that happened in it. */
    if (reading->in_call && (path_plus_1 || site_plus_1))
        return reading->call_path;
    if (path_plus_1 - 1 < reading->paths.count)
        return control_in_region(reading, raw_path_of(reading, path_plus_1 - 1));
    if (site_plus_1 - 1 < reading->sites.count)
        return control_in_region(reading, reading->sites.at[site_plus_1 - 1]);
    return raw_path(reading, LOG_PATH_ROOT, RAW_CALL,
                    strings_intern(&reading->source->call_names, NAME_UNSAMPLED));
}

static void add_growth(struct reading *reading, uint32_t counter, int64_t amount, uint32_t path)
{
    location_add_detail(reading->location, reading->location->end,
                        (struct detail){DETAIL_COUNTER, .flag = READING_HAS_PATH, .operation = 1,
                                        .id = reading->image->counters[counter], .peer = path,
                                        .reading = (double)amount});
}

void run_add_last_growths(struct reading *reading, uint32_t thread)
{
    const struct log_process *facts = reading->image->facts;
    for (uint32_t i = 0; i < facts->last_growth_count; i++) {
        const struct log_last_growth *growth = &facts->last_growths[i];
        if (growth->thread == thread)
            add_growth(reading, growth->counter, growth->amount, path_charged(reading, 0, 0));
    }
}

static void take(struct reading *reading, void *state, const struct log_record *record)
{
    (void)state;
    const uint64_t *numbers = record->mark.numbers;
    if (record->mark.kind == MARK_COUNTER_GROWTH &&
        numbers[0] < reading->image->facts->counter_count)
        add_growth(reading, numbers[0], unfold_sign(numbers[1]),
                   path_charged(reading, numbers[2], numbers[3]));
}

const struct mark_reader counter_marks = {1, take, NULL};
