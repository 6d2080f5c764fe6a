/* Makes counters of software-defined events, and readings of their marks. An event is known by its
 * name, so all processes share its counter. */
#include "format/encoding.h"
#include "trace/run/reading.h"

#include <math.h>

static struct sde_traits *traits_of(const struct trace *trace, uint32_t counter)
{
    return trace->counters.at[counter].sde;
}

static uint32_t find_counter(struct trace *trace, struct strings *names, uint32_t first,
                             const struct log_sde_fact *fact)
{
    char *name = heap_printf(SDE_PREFIX "%s", fact->text);
    uint32_t number = strings_intern(names, name), id = first + number;
    heap_free(name);
    if (id == trace->counters.count) {
        struct sde_traits *traits = NEW(struct sde_traits, 1);
        traits->form = fact->numbers[0];
        PUSH(trace->counters,
             (struct counter){names->texts.at[number], "", "",
                              traits->form == SDE_LEVEL || traits->form == SDE_VALUES
                                  ? COUNTER_GAUGE
                                  : COUNTER_INCREMENT,
                              .sde = traits});
    }
    if (traits_of(trace, id)->form == fact->numbers[0])
        return id;
    strings_intern(&trace->notes,
                   heap_printf("%s was published as two kinds of event, and only the "
                               "first is shown.",
                               trace->counters.at[id].name));
    return NONE;
}

static bool is_or_holds(const struct trace *trace, uint32_t outer, uint32_t inner)
{
    if (outer == inner)
        return true;
    EACH (member, traits_of(trace, outer)->members)
        if (is_or_holds(trace, *member, inner))
            return true;
    return false;
}

/* With one level among its members, a group is a level too. */
static void make_gauge(struct trace *trace, uint32_t group)
{
    if (trace->counters.at[group].kind == COUNTER_GAUGE)
        return;
    trace->counters.at[group].kind = COUNTER_GAUGE;
    EACH (outer, traits_of(trace, group)->groups)
        make_gauge(trace, *outer);
}

void trace_join_sde(struct trace *trace, uint32_t group, uint32_t member, uint64_t operation)
{
    struct sde_traits *outer = traits_of(trace, group), *inner = traits_of(trace, member);
    EACH (known, inner->groups)
        if (*known == group)
            return;
    if (outer->form != SDE_GROUP || inner->form == SDE_VALUES || operation >= SDE_OPERATIONS ||
        is_or_holds(trace, member, group))
        return;
    outer->operation = operation;
    PUSH(outer->members, member);
    PUSH(inner->groups, group);
    if (trace->counters.at[member].kind == COUNTER_GAUGE)
        make_gauge(trace, group);
}

static uint32_t counter_of(const struct image *image, uint64_t event)
{
    return event < image->sde_counters.count ? image->sde_counters.at[event] : NONE;
}

void run_define_sde(struct run *run)
{
    struct trace *trace = run->trace;
    struct strings names = {0};
    uint32_t first = trace->counters.count;
    EACH (image, run->images)
        for (uint32_t i = 0; i < image->facts->sde_fact_count; i++) {
            const struct log_sde_fact *fact = &image->facts->sde_facts[i];
            uint32_t id = counter_of(image, fact->event),
                     member = counter_of(image, *fact->numbers);
            if (fact->kind == SDE_FACT_EVENT && fact->event == image->sde_counters.count)
                PUSH(image->sde_counters,
                     *fact->numbers < SDE_FORMS ? find_counter(trace, &names, first, fact) : NONE);
            else if (fact->kind == SDE_FACT_DESCRIPTION && id != NONE)
                trace->counters.at[id].description = fact->text;
            else if (fact->kind == SDE_FACT_MEMBER && id != NONE && member != NONE)
                trace_join_sde(trace, id, member, fact->numbers[1]);
        }
}

static uint32_t path_of(struct reading *reading, uint64_t place)
{
    const id_array *known = place % 2 ? &reading->sites : &reading->paths;
    if (place == 0 || place / 2 >= known->count)
        return NONE;
    return control_in_region(reading, known->at[place / 2]);
}

static double real_of(uint64_t bits)
{
    double real;
    memcpy(&real, &bits, sizeof real);
    return real;
}

/* A profile's pieces and a run of polls are laid out in time only at their ends, and a reading must
 * not push them later. */
static void add_reading(struct reading *reading, const struct log_record *record, uint64_t event,
                        uint32_t path, double value, uint64_t weight)
{
    uint32_t id = counter_of(reading->image, event);
    if (id == NONE || !isfinite(value) || weight > UINT32_MAX)
        return;
    const struct counter *counter = &reading->run->trace->counters.at[id];
    if (counter->sde->form == SDE_GROUP || (counter->kind == COUNTER_INCREMENT && value == 0))
        return;
    bool is_in_order = reading->control.mode == MODE_TRACING && !reading->in_call;
    location_add_detail(
        reading->location, is_in_order ? (ticks)record->time_ns : reading->location->end,
        (struct detail){DETAIL_COUNTER, READING_HAS_PATH, id, path, weight, .reading = value});
}

static void add_loss(struct reading *reading, uint32_t id)
{
    if (id != NONE)
        PUSH(reading->process->notes,
             heap_printf("%s may lack its last changes: its variable went without being "
                         "unregistered, or its callback did not return.",
                         reading->run->trace->counters.at[id].name));
}

static void add_overflow(struct reading *reading, uint32_t id)
{
    if (id != NONE)
        PUSH(reading->process->notes,
             heap_printf("The sum of %s is past the largest real number, so it lacks some values.",
                         reading->run->trace->counters.at[id].name));
}

/* The state is the place of the last count. */
static void take(struct reading *reading, void *state, const struct log_record *record)
{
    const uint64_t *numbers = record->mark.numbers;
    uint64_t event = numbers[0], kind = record->mark.kind, *last_place = state;
    uint32_t path = path_of(reading, kind == MARK_SDE_SPAN ? *last_place : numbers[1]);
    if (kind == MARK_SDE_COUNT) {
        *last_place = numbers[1];
        add_reading(reading, record, event, path, (double)unfold_sign(numbers[2]), 1);
    } else if (kind == MARK_SDE_GAIN || kind == MARK_SDE_VALUE) {
        add_reading(reading, record, event, path, real_of(numbers[2]),
                    kind == MARK_SDE_VALUE ? numbers[3] : 1);
    } else if (kind == MARK_SDE_SPAN) {
        if (!isfinite(real_of(numbers[1])))
            add_overflow(reading, counter_of(reading->image, event));
        add_reading(reading, record, event + SDE_SUM_AFTER_VALUES, path, real_of(numbers[1]), 1);
        add_reading(reading, record, event, path, real_of(numbers[2]), 0);
        if (numbers[3] != numbers[2])
            add_reading(reading, record, event, path, real_of(numbers[3]), 0);
    } else if (kind == MARK_SDE_LOST) {
        add_loss(reading, counter_of(reading->image, event));
    }
}

const struct mark_reader sde_marks = {sizeof(uint64_t), take, NULL};
