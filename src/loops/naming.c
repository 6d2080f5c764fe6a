#include "loops/naming.h"

#include <string.h>

/* A branch that is further above a loop's body is taken for an `if`. */
enum { MOST_LINES_TO_BODY = 3, MOST_LINES_TO_SHARED_BODY = 100 };

/* Comments and continuation lines may lie between a loop's line and its body's first. */
enum { MOST_LINES_WITHOUT_CODE = 12 };

/* Schedulers move a few of a caller's instructions into an inlined loop, but not this many. */
static bool holds_loop(const struct places *places, uint32_t scope, const struct survey *survey)
{
    uint64_t inside = 0, all = 0;
    EACH (probe, survey->body) {
        uint32_t weight = place_of(places, probe->place)->line ? probe->weight : 0;
        all += weight;
        inside += place_seen_from(places, probe->place, scope) == NONE ? 0 : weight;
    }
    return 3 * inside >= 2 * all;
}

static uint32_t holding_place(const struct places *places, uint32_t place,
                              const struct survey *survey)
{
    while (place_of(places, place)->depth &&
           !holds_loop(places, place_of(places, place)->scope, survey))
        place = place_of(places, place)->outer;
    return place;
}

/* A loop's own test comes before those of its `break`s. NONE if it has no lines. */
static uint32_t testing_place(const struct places *places, struct survey *survey)
{
    id_array *tests = survey->exits.count ? &survey->exits : &survey->repeats;
    if (!tests->count)
        EACH (probe, survey->body)
            if (place_of(places, probe->place)->line)
                PUSH(*tests, probe->place);
    if (!tests->count)
        return NONE;
    uint32_t best = tests->at[0];
    EACH (test, *tests)
        if (place_of(places, *test)->depth < place_of(places, best)->depth)
            best = *test;
    best = holding_place(places, best, survey);
    EACH (test, *tests) {
        uint32_t other = place_seen_from(places, *test, place_of(places, best)->scope);
        if (other != NONE && place_of(places, other)->line &&
            place_of(places, other)->line < place_of(places, best)->line)
            best = other;
    }
    return place_of(places, best)->line ? best : NONE;
}

/* Whether another loop's work lies on a place, or between it and a later line. */
static bool has_work_from(const struct places *places, const struct place *place, uint32_t end_line)
{
    for (uint32_t line = place->line; line < end_line; line++) {
        if (line - place->line > MOST_LINES_TO_SHARED_BODY)
            return false;
        uint32_t id = places_find(places, place->scope, place->file, line);
        if (id != NONE && place_of(places, id)->is_work)
            return true;
    }
    return false;
}

/* The place in a scope at which the loop's code starts, or NONE. A region's line is also on
 * whatever has no other, and an earlier loop's on what this one reuses of it. */
static uint32_t first_place(const struct places *places, uint32_t scope,
                            const struct survey *survey)
{
    uint32_t inner = place_seen_from(places, survey->inner, scope), first = inner;
    EACH (probe, survey->body) {
        uint32_t place = place_seen_from(places, probe->place, scope);
        if (place != NONE && place != survey->region && place_of(places, place)->line &&
            (first == NONE || place_of(places, place)->line < place_of(places, first)->line) &&
            (inner == NONE || place_of(places, place)->is_work ||
             !has_work_from(places, place_of(places, place), place_of(places, inner)->line)))
            first = place;
    }
    return first;
}

/* The first guard that lies above the loop's body, by at most so many lines; or NONE. */
static uint32_t guarding_place(const struct places *places, const struct survey *survey,
                               uint32_t outer_loop, uint32_t most_lines)
{
    EACH (guard, survey->guards) {
        uint32_t id = holding_place(places, *guard, survey);
        const struct place *place = place_of(places, id);
        uint32_t first = first_place(places, place->scope, survey);
        if (first != NONE && (!outer_loop || place->loop != outer_loop) &&
            place->file == place_of(places, first)->file &&
            place_of(places, first)->line - place->line - 1 < most_lines &&
            (survey->inner == NONE || !has_work_from(places, place, place_of(places, first)->line)))
            return id;
    }
    return NONE;
}

/* With no branch on a directive's line, the loop's set-up still has it, though far outside the
 * loop. So it is the nearest line above the body that has any code, unless that is another loop's.
 * Else NONE. */
static uint32_t setting_place(struct places *places, uint32_t first, uint32_t outer_loop)
{
    places_list(places);
    struct place body = *place_of(places, first);
    for (uint32_t up = 1; up <= MOST_LINES_WITHOUT_CODE && up < body.line; up++) {
        uint32_t id = places_find(places, body.scope, body.file, body.line - up);
        if (id == NONE)
            continue;
        const struct place *place = place_of(places, id);
        return place->is_work || (outer_loop && place->loop == outer_loop) ? NONE : id;
    }
    return NONE;
}

/* A test that the compiler made up has no line, and seems to be part of the body. That happens in
 * vector loops, and in those that GCC shares out for OpenMP. The loop's line is then on a branch
 * before it: with Clang the nearest, and with GCC the one that skips an empty range, which alone is
 * signed, or else on one after it. */
static uint32_t naming_place(struct places *places, struct survey *survey, bool is_outermost,
                             uint32_t outer_loop)
{
    bool may_be_shared = survey->region != NONE;
    uint32_t test = testing_place(places, survey);
    if (test == NONE)
        return NONE;
    uint32_t first = first_place(places, place_of(places, test)->scope, survey);
    bool is_vectorised = survey->vector &&
                         (!survey->has_own_test || (test == survey->vector_place && test != first));
    bool is_shared = may_be_shared && is_outermost && (test != first || test == survey->inner);
    bool has_own_guard = survey->guards.count && *survey->guards.at == test;
    if (!is_vectorised && !is_shared && (!may_be_shared || has_own_guard))
        return test;
    uint32_t guard = guarding_place(places, survey, outer_loop,
                                    is_shared ? MOST_LINES_TO_SHARED_BODY : MOST_LINES_TO_BODY);
    if (guard != NONE)
        return guard;
    if (first == NONE || (!is_vectorised && !is_shared))
        return test;
    if (!may_be_shared || (survey->inner != NONE && survey->inner != first &&
                           survey->guards.count && *survey->guards.at == first))
        return first;
    uint32_t setting = setting_place(places, first, outer_loop);
    return setting != NONE ? setting : first;
}

/* The loop that fetches the chunks of a dynamic schedule has the line of its parallel region, and
 * its guard that of the loop as written. Returns the latter, or NONE for any other loop. */
static uint32_t scheduling_place(const struct places *places, const struct survey *survey)
{
    uint32_t region = survey->region;
    bool has_region_test = survey->exits.count;
    EACH (exit, survey->exits)
        has_region_test &= *exit == region;
    return has_region_test && survey->guards.count && *survey->guards.at != region &&
                   place_of(places, *survey->guards.at)->scope == place_of(places, region)->scope
               ? *survey->guards.at
               : NONE;
}

/* A shared loop has no code of its own, so it would take the line of a loop inside it. */
static void note_inner_loops(struct places *places, const struct nest *nest, struct survey *surveys)
{
    for (size_t i = nest->loops.count; i-- > 1;) {
        struct survey *outer = &surveys[nest->loops.at[i].parent];
        uint32_t place = outer == surveys ? NONE : naming_place(places, &surveys[i], false, 0);
        if (place != NONE && place != outer->region &&
            place_of(places, place)->scope == place_of(places, outer->region)->scope &&
            (outer->inner == NONE ||
             place_of(places, place)->line < place_of(places, outer->inner)->line))
            outer->inner = place;
    }
}

void naming_begin(struct places *places, struct function_extent function, const struct nest *nest,
                  struct survey *surveys)
{
    bool is_region = function.symbol && strstr(function.symbol, "._omp_fn.");
    uint32_t region = is_region ? places_look_up(places, function.start, function.start) : NONE;
    places->unlisted = function;
    for (size_t i = 0; i < nest->loops.count; i++) {
        surveys[i].region = region;
        surveys[i].inner = surveys[i].schedule = NONE;
    }
    if (is_region) {
        place_of(places, region)->is_work = false;
        note_inner_loops(places, nest, surveys);
    }
}

uint32_t naming_choose(struct places *places, struct survey *surveys, uint32_t loop,
                       uint32_t parent, uint32_t outer_loop)
{
    struct survey *survey = &surveys[loop];
    survey->schedule = scheduling_place(places, survey);
    uint32_t place = survey->schedule != NONE ? survey->schedule : surveys[parent].schedule;
    return place != NONE ? place : naming_place(places, survey, !parent, outer_loop);
}
