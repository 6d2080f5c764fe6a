#include "loops/survey.h"

/* How many addresses of one machine loop are looked up, at most, for its tests and for its body. */
enum { MOST_PROBES = 96 };

static void take_clue(struct places *places, uint64_t function, struct loop_clue clue,
                      struct survey *survey)
{
    id_array *list = clue.kind == CLUE_GUARD    ? &survey->guards
                     : clue.kind == CLUE_REPEAT ? &survey->repeats
                                                : &survey->exits;
    if (list->count >= MOST_PROBES)
        return;
    uint32_t place = places_look_up(places, function, clue.address);
    if (!place_of(places, place)->line)
        return;
    if (clue.kind == CLUE_VECTOR) {
        survey->vector = clue.address;
        survey->vector_place = place;
        survey->vector_bytes = symbols_bytes_on_line(places->symbols, clue.address);
        return;
    }
    if (clue.kind == CLUE_EXIT && clue.address - survey->vector >= survey->vector_bytes)
        survey->has_own_test = true;
    PUSH(*list, place);
}

struct survey *survey_nest(struct places *places, uint64_t function, const struct nest *nest)
{
    struct survey *surveys = NEW(struct survey, nest->loops.count);
    EACH (stretch, nest->stretches)
        surveys[stretch->loop].size += stretch->size;
    EACH (stretch, nest->stretches) {
        struct survey *survey = &surveys[stretch->loop];
        for (uint64_t at = stretch->start, end = at + stretch->size; at < end;) {
            uint32_t place = places_look_up(places, function, at);
            uint64_t step = symbols_bytes_on_line(places->symbols, at);
            step = smaller(larger(step, 1 + survey->size / MOST_PROBES), end - at);
            PUSH(survey->body, (struct probe){place, step});
            at += step;
        }
    }
    for (size_t i = nest->loops.count; i-- > 1;) {
        struct survey *outer = &surveys[nest->loops.at[i].parent];
        outer->has_inner = true;
        EACH (probe, surveys[i].body) {
            place_of(places, probe->place)->is_work |= !surveys[i].has_inner;
            if (outer != surveys)
                PUSH(outer->body, *probe);
        }
    }
    EACH (clue, nest->clues)
        take_clue(places, function, *clue, &surveys[clue->loop]);
    return surveys;
}

void surveys_free(struct survey *surveys, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        RELEASE(surveys[i].body);
        RELEASE(surveys[i].exits);
        RELEASE(surveys[i].repeats);
        RELEASE(surveys[i].guards);
    }
    heap_free(surveys);
}
