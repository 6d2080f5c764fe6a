/* A machine loop is named after the line of its test, and those with one name are one loop. Code in
 * no machine loop, such as a peeled iteration, joins the loop in which its line was seen. */
#include "loops/source_loops.h"

#include "loops/module_code.h"
#include "loops/saved_nests.h"

#include <string.h>

/* How many addresses of one machine loop are looked up, at most, for its tests and for its body. */
enum { MOST_PROBES = 96 };

/* A branch that is further above a loop's body is taken for an `if`. */
enum { MOST_LINES_TO_BODY = 3, MOST_LINES_TO_SHARED_BODY = 100 };

/* Comments and continuation lines may lie between a loop's line and its body's first. */
enum { MOST_LINES_WITHOUT_CODE = 12, MOST_BYTES_LISTED = 1 << 16 };

/* A scope is a function, or a call that was inlined at a place. A place is a line in a scope. */
struct place {
    uint32_t scope, depth;
    uint32_t outer; /* the place of the inlined call, or NONE */
    uint32_t file, line;
    uint32_t loop;  /* that is named after it, */
    uint32_t owner; /* and that it was seen in; 0 for none */
    bool is_work;   /* a loop with no other inside has it */
};

struct named_loop {
    struct source_loop facts;
    uint32_t scope;
    uint32_t place;
    uint32_t parent; /* in the same scope; 0 for none */
};

struct function_loops {
    struct nest nest;
    uint32_t *named; /* by machine loop */
};

struct loop_finder {
    const char *key, *path;
    struct symbols *symbols;
    struct module_code *code;
    bool wants_loops, has_tried_file, is_damaged;
    struct function_extent unlisted; /* the function under study, until all its places are known */
    nest_table saved;
    TABLE(struct function_loops) functions; /* by start */
    struct strings texts;
    TABLE(uint32_t) text_ids; /* by address, and 1 more */
    struct map scopes;
    TABLE(struct place) places;
    ARRAY(struct named_loop) loops;
};

/* What was looked up in one machine loop. */
struct probe {
    uint32_t place, weight;
};

struct survey {
    ARRAY(struct probe) body;        /* with that of inner loops */
    id_array exits, repeats, guards; /* places */
    uint64_t vector,
        vector_bytes; /* the last such clue, and how far its row of the line table goes */
    uint32_t vector_place;
    uint32_t schedule; /* see scheduling_place */
    uint32_t region;   /* the place of the OpenMP region that the function is, or NONE */
    bool has_own_test; /* an exit that lies in no such row */
    bool has_inner;
    uint32_t inner; /* in a region, the place of its first inner loop; or NONE */
    uint64_t size;
};

static uint32_t text_id(struct loop_finder *finder, const char *text)
{
    uint32_t *id = ENTRY(finder->text_ids, (uintptr_t)text, 0);
    if (!*id)
        *id = strings_intern(&finder->texts, text ? text : "") + 1;
    return *id - 1;
}

static struct place *place_of(const struct loop_finder *finder, uint32_t id)
{
    return &finder->places.values.at[id];
}

/* Returns the innermost. */
static uint32_t intern_places(struct loop_finder *finder, uint64_t function,
                              const struct source_frame *frames, size_t count)
{
    uint32_t id = NONE;
    for (uint32_t depth = 0; depth < count; depth++) {
        uint32_t scope = map_intern(&finder->scopes, id,
                                    depth ? text_id(finder, frames[depth].function) : function);
        uint32_t file = text_id(finder, frames[depth].file), line = frames[depth].line;
        struct place *place = ENTRY(finder->places, scope, pair(file, line));
        *place =
            (struct place){scope, depth, id, file, line, place->loop, place->owner, place->is_work};
        id = place - finder->places.values.at;
    }
    return id;
}

static uint32_t look_up(struct loop_finder *finder, uint64_t function, uint64_t address)
{
    struct source_frame frames[SYMBOLS_MOST_INLINED];
    size_t count = symbols_lookup(finder->symbols, address, frames);
    if (!count)
        fail(OUT_OF_MEMORY);
    return intern_places(finder, function, frames, count);
}

static void take_clue(struct loop_finder *finder, uint64_t function, struct loop_clue clue,
                      struct survey *survey)
{
    id_array *places = clue.kind == CLUE_GUARD    ? &survey->guards
                       : clue.kind == CLUE_REPEAT ? &survey->repeats
                                                  : &survey->exits;
    if (places->count >= MOST_PROBES)
        return;
    uint32_t place = look_up(finder, function, clue.address);
    if (!place_of(finder, place)->line)
        return;
    if (clue.kind == CLUE_VECTOR) {
        survey->vector = clue.address;
        survey->vector_place = place;
        survey->vector_bytes = symbols_bytes_on_line(finder->symbols, clue.address);
        return;
    }
    if (clue.kind == CLUE_EXIT && clue.address - survey->vector >= survey->vector_bytes)
        survey->has_own_test = true;
    PUSH(*places, place);
}

static struct survey *survey_nest(struct loop_finder *finder, uint64_t function,
                                  const struct nest *nest)
{
    struct survey *surveys = NEW(struct survey, nest->loops.count);
    EACH (stretch, nest->stretches)
        surveys[stretch->loop].size += stretch->size;
    EACH (stretch, nest->stretches) {
        struct survey *survey = &surveys[stretch->loop];
        for (uint64_t at = stretch->start, end = at + stretch->size; at < end;) {
            uint32_t place = look_up(finder, function, at);
            uint64_t step = symbols_bytes_on_line(finder->symbols, at);
            step = smaller(larger(step, 1 + survey->size / MOST_PROBES), end - at);
            PUSH(survey->body, (struct probe){place, step});
            at += step;
        }
    }
    for (size_t i = nest->loops.count; i-- > 1;) {
        struct survey *outer = &surveys[nest->loops.at[i].parent];
        outer->has_inner = true;
        EACH (probe, surveys[i].body) {
            place_of(finder, probe->place)->is_work |= !surveys[i].has_inner;
            if (outer != surveys)
                PUSH(outer->body, *probe);
        }
    }
    EACH (clue, nest->clues)
        take_clue(finder, function, *clue, &surveys[clue->loop]);
    return surveys;
}

/* The place in a scope through which another was inlined, or NONE. */
static uint32_t seen_from(const struct loop_finder *finder, uint32_t place, uint32_t scope)
{
    while (place != NONE && place_of(finder, place)->scope != scope)
        place = place_of(finder, place)->outer;
    return place;
}

/* Schedulers move a few of a caller's instructions into an inlined loop, but not this many. */
static bool holds_loop(const struct loop_finder *finder, uint32_t scope,
                       const struct survey *survey)
{
    uint64_t inside = 0, all = 0;
    EACH (probe, survey->body) {
        uint32_t weight = place_of(finder, probe->place)->line ? probe->weight : 0;
        all += weight;
        inside += seen_from(finder, probe->place, scope) == NONE ? 0 : weight;
    }
    return 3 * inside >= 2 * all;
}

static uint32_t holding_place(const struct loop_finder *finder, uint32_t place,
                              const struct survey *survey)
{
    while (place_of(finder, place)->depth &&
           !holds_loop(finder, place_of(finder, place)->scope, survey))
        place = place_of(finder, place)->outer;
    return place;
}

/* A loop's own test comes before those of its `break`s. NONE if it has no lines. */
static uint32_t testing_place(const struct loop_finder *finder, struct survey *survey)
{
    id_array *tests = survey->exits.count ? &survey->exits : &survey->repeats;
    if (!tests->count)
        EACH (probe, survey->body)
            if (place_of(finder, probe->place)->line)
                PUSH(*tests, probe->place);
    if (!tests->count)
        return NONE;
    uint32_t best = tests->at[0];
    EACH (test, *tests)
        if (place_of(finder, *test)->depth < place_of(finder, best)->depth)
            best = *test;
    best = holding_place(finder, best, survey);
    EACH (test, *tests) {
        uint32_t other = seen_from(finder, *test, place_of(finder, best)->scope);
        if (other != NONE && place_of(finder, other)->line &&
            place_of(finder, other)->line < place_of(finder, best)->line)
            best = other;
    }
    return place_of(finder, best)->line ? best : NONE;
}

/* Whether another loop's work lies on a place, or between it and a later line. */
static bool has_work_from(const struct loop_finder *finder, const struct place *place,
                          uint32_t end_line)
{
    for (uint32_t line = place->line; line < end_line; line++) {
        if (line - place->line > MOST_LINES_TO_SHARED_BODY)
            return false;
        uint32_t id = map_find(&finder->places.map, place->scope, pair(place->file, line));
        if (id != NONE && place_of(finder, id)->is_work)
            return true;
    }
    return false;
}

/* The place in a scope at which the loop's code starts, or NONE. A region's line is also on
 * whatever has no other, and an earlier loop's on what this one reuses of it. */
static uint32_t first_place(const struct loop_finder *finder, uint32_t scope,
                            const struct survey *survey)
{
    uint32_t inner = seen_from(finder, survey->inner, scope), first = inner;
    EACH (probe, survey->body) {
        uint32_t place = seen_from(finder, probe->place, scope);
        if (place != NONE && place != survey->region && place_of(finder, place)->line &&
            (first == NONE || place_of(finder, place)->line < place_of(finder, first)->line) &&
            (inner == NONE || place_of(finder, place)->is_work ||
             !has_work_from(finder, place_of(finder, place), place_of(finder, inner)->line)))
            first = place;
    }
    return first;
}

/* The first guard that lies above the loop's body, by at most so many lines; or NONE. */
static uint32_t guarding_place(const struct loop_finder *finder, const struct survey *survey,
                               uint32_t outer_loop, uint32_t most_lines)
{
    EACH (guard, survey->guards) {
        uint32_t id = holding_place(finder, *guard, survey);
        const struct place *place = place_of(finder, id);
        uint32_t first = first_place(finder, place->scope, survey);
        if (first != NONE && (!outer_loop || place->loop != outer_loop) &&
            place->file == place_of(finder, first)->file &&
            place_of(finder, first)->line - place->line - 1 < most_lines &&
            (survey->inner == NONE || !has_work_from(finder, place, place_of(finder, first)->line)))
            return id;
    }
    return NONE;
}

static void list_places(struct loop_finder *finder)
{
    struct function_extent function = finder->unlisted;
    finder->unlisted = (struct function_extent){0};
    if (function.end - function.start <= MOST_BYTES_LISTED)
        for (uint64_t at = function.start; at < function.end;
             at += larger(1, symbols_bytes_on_line(finder->symbols, at)))
            look_up(finder, function.start, at);
}

/* With no branch on a directive's line, the loop's set-up still has it, though far outside the
 * loop. So it is the nearest line above the body that has any code, unless that is another loop's.
 * Else NONE. */
static uint32_t setting_place(struct loop_finder *finder, uint32_t first, uint32_t outer_loop)
{
    list_places(finder);
    struct place body = *place_of(finder, first);
    for (uint32_t up = 1; up <= MOST_LINES_WITHOUT_CODE && up < body.line; up++) {
        uint32_t id = map_find(&finder->places.map, body.scope, pair(body.file, body.line - up));
        if (id == NONE)
            continue;
        const struct place *place = place_of(finder, id);
        return place->is_work || (outer_loop && place->loop == outer_loop) ? NONE : id;
    }
    return NONE;
}

/* A test that the compiler made up has no line, and seems to be part of the body. That happens in
 * vector loops, and in those that GCC shares out for OpenMP. The loop's line is then on a branch
 * before it: with Clang the nearest, and with GCC the one that skips an empty range, which alone is
 * signed, or else on one after it. */
static uint32_t naming_place(struct loop_finder *finder, struct survey *survey, bool is_outermost,
                             uint32_t outer_loop)
{
    bool may_be_shared = survey->region != NONE;
    uint32_t test = testing_place(finder, survey);
    if (test == NONE)
        return NONE;
    uint32_t first = first_place(finder, place_of(finder, test)->scope, survey);
    bool is_vectorised = survey->vector &&
                         (!survey->has_own_test || (test == survey->vector_place && test != first));
    bool is_shared = may_be_shared && is_outermost && (test != first || test == survey->inner);
    bool has_own_guard = survey->guards.count && *survey->guards.at == test;
    if (!is_vectorised && !is_shared && (!may_be_shared || has_own_guard))
        return test;
    uint32_t guard = guarding_place(finder, survey, outer_loop,
                                    is_shared ? MOST_LINES_TO_SHARED_BODY : MOST_LINES_TO_BODY);
    if (guard != NONE)
        return guard;
    if (first == NONE || (!is_vectorised && !is_shared))
        return test;
    if (!may_be_shared || (survey->inner != NONE && survey->inner != first &&
                           survey->guards.count && *survey->guards.at == first))
        return first;
    uint32_t setting = setting_place(finder, first, outer_loop);
    return setting != NONE ? setting : first;
}

/* The loop that fetches the chunks of a dynamic schedule has the line of its parallel region, and
 * its guard that of the loop as written. Returns the latter, or NONE for any other loop. */
static uint32_t scheduling_place(const struct loop_finder *finder, const struct survey *survey)
{
    uint32_t region = survey->region;
    bool has_region_test = survey->exits.count;
    EACH (exit, survey->exits)
        has_region_test &= *exit == region;
    return has_region_test && survey->guards.count && *survey->guards.at != region &&
                   place_of(finder, *survey->guards.at)->scope == place_of(finder, region)->scope
               ? *survey->guards.at
               : NONE;
}

static uint32_t name_loop(struct loop_finder *finder, uint64_t function, uint64_t header,
                          uint32_t id)
{
    if (id == NONE) {
        PUSH(finder->loops, (struct named_loop){{"", 0, header},
                                                map_intern(&finder->scopes, NONE, function),
                                                .place = NONE});
        return finder->loops.count - 1;
    }
    struct place *place = place_of(finder, id);
    if (!place->loop) {
        place->loop = finder->loops.count;
        PUSH(finder->loops,
             (struct named_loop){{.line = place->line, .file = finder->texts.texts.at[place->file]},
                                 place->scope,
                                 .place = id});
    }
    return place->loop;
}

/* A shared loop has no code of its own, so it would take the line of a loop inside it. */
static void note_inner_loops(struct loop_finder *finder, const struct nest *nest,
                             struct survey *surveys)
{
    for (size_t i = nest->loops.count; i-- > 1;) {
        struct survey *outer = &surveys[nest->loops.at[i].parent];
        uint32_t place = outer == surveys ? NONE : naming_place(finder, &surveys[i], false, 0);
        if (place != NONE && place != outer->region &&
            place_of(finder, place)->scope == place_of(finder, outer->region)->scope &&
            (outer->inner == NONE ||
             place_of(finder, place)->line < place_of(finder, outer->inner)->line))
            outer->inner = place;
    }
}

static void name_loops(struct loop_finder *finder, struct function_extent extent,
                       struct function_loops *function, struct survey *surveys)
{
    bool is_region = extent.symbol && strstr(extent.symbol, "._omp_fn.");
    uint32_t region = is_region ? look_up(finder, extent.start, extent.start) : NONE;
    surveys->schedule = NONE;
    for (size_t i = 0; i < function->nest.loops.count; i++) {
        surveys[i].region = region;
        surveys[i].inner = NONE;
    }
    if (is_region) {
        place_of(finder, region)->is_work = false;
        note_inner_loops(finder, &function->nest, surveys);
    }
    for (size_t i = 1; i < function->nest.loops.count; i++) {
        struct machine_loop loop = function->nest.loops.at[i];
        surveys[i].schedule = scheduling_place(finder, &surveys[i]);
        uint32_t place =
            surveys[i].schedule != NONE ? surveys[i].schedule : surveys[loop.parent].schedule;
        if (place == NONE)
            place = naming_place(finder, &surveys[i], !loop.parent, function->named[loop.parent]);
        function->named[i] = name_loop(finder, extent.start, loop.header, place);
    }
}

/* The innermost loop of a scope at or around a machine loop, or 0. */
static uint32_t loop_in_scope(const struct loop_finder *finder,
                              const struct function_loops *function, uint32_t machine,
                              uint32_t scope)
{
    while (machine && finder->loops.at[function->named[machine]].scope != scope)
        machine = function->nest.loops.at[machine].parent;
    return function->named[machine];
}

static bool encloses(const struct loop_finder *finder, uint32_t outer, uint32_t inner)
{
    for (int depth = 0; inner && inner != outer && depth < SOURCE_LOOPS_MOST_DEPTH; depth++)
        inner = finder->loops.at[inner].parent;
    return inner == outer;
}

/* A copy may lie outside a loop that was peeled, so the deepest copy tells where a loop belongs. */
static void link_loops(struct loop_finder *finder, const struct function_loops *function)
{
    for (uint32_t i = 1; i < function->nest.loops.count; i++) {
        uint32_t id = function->named[i];
        struct named_loop *loop = &finder->loops.at[id];
        uint32_t parent =
            loop_in_scope(finder, function, function->nest.loops.at[i].parent, loop->scope);
        if (!encloses(finder, id, parent) && encloses(finder, loop->parent, parent))
            loop->parent = parent;
    }
}

/* A line belongs to the nearest loop above it in which it was seen. Lines from before a loop turn
 * up in it with spills and copies. */
static void claim_lines(struct loop_finder *finder, const struct function_loops *function,
                        uint32_t machine, const struct survey *survey)
{
    EACH (probe, survey->body)
        for (uint32_t id = probe->place; id != NONE; id = place_of(finder, id)->outer) {
            struct place *place = place_of(finder, id);
            uint32_t loop = loop_in_scope(finder, function, machine, place->scope);
            const struct named_loop *claimant = &finder->loops.at[loop];
            if (loop && claimant->place != NONE &&
                place_of(finder, claimant->place)->file == place->file &&
                claimant->facts.line <= place->line &&
                claimant->facts.line > finder->loops.at[place->owner].facts.line)
                place->owner = loop;
        }
}

static struct nest find_nest(struct loop_finder *finder, struct function_extent function)
{
    struct nest nest = {0};
    uint32_t saved = map_find(&finder->saved.map, function.start, 0);
    if (saved != NONE)
        return finder->saved.values.at[saved];
    if (!finder->has_tried_file)
        finder->code = module_code_open(finder->key, finder->path, finder->symbols);
    finder->has_tried_file = true;
    if (finder->code)
        module_code_recover(finder->code, function, &nest);
    return nest;
}

static struct function_loops study(struct loop_finder *finder, struct function_extent extent)
{
    struct function_loops function = {.nest = find_nest(finder, extent)};
    size_t count = function.nest.loops.count;
    function.named = NEW(uint32_t, count + 1);
    if (count < 2)
        return function;
    struct survey *surveys = survey_nest(finder, extent.start, &function.nest);
    finder->unlisted = extent;
    name_loops(finder, extent, &function, surveys);
    link_loops(finder, &function);
    for (size_t i = 0; i < count; i++) {
        claim_lines(finder, &function, i, &surveys[i]);
        RELEASE(surveys[i].body);
        RELEASE(surveys[i].exits);
        RELEASE(surveys[i].repeats);
        RELEASE(surveys[i].guards);
    }
    heap_free(surveys);
    return function;
}

struct loop_finder *loop_finder_new(const char *run, const char *key, const char *path,
                                    struct symbols *symbols)
{
    struct loop_finder *finder = NEW(struct loop_finder, 1);
    *finder = (struct loop_finder){key, path, symbols, .wants_loops = module_wants_loops(path)};
    PUSH(finder->loops, (struct named_loop){.scope = NONE, .place = NONE});
    finder->is_damaged = finder->wants_loops && !nests_load(&finder->saved, run, key);
    return finder;
}

bool loop_finder_met_damage(const struct loop_finder *finder)
{
    return finder->is_damaged && finder->has_tried_file && !finder->code;
}

void loop_finder_place(struct loop_finder *finder, uint64_t address,
                       const struct source_frame *frames, size_t count, uint32_t *loops)
{
    memset(loops, 0, count * sizeof *loops);
    struct function_extent extent = symbols_function_at(finder->symbols, address);
    if (!finder->wants_loops || !extent.end)
        return;
    struct function_loops *function = ENTRY(finder->functions, extent.start, 0);
    if (!function->named)
        *function = study(finder, extent);
    if (function->nest.loops.count < 2)
        return;
    uint32_t machine = nest_loop_at(&function->nest, address);
    for (uint32_t id = intern_places(finder, extent.start, frames, count); id != NONE;) {
        const struct place *place = place_of(finder, id);
        uint32_t loop = loop_in_scope(finder, function, machine, place->scope);
        loops[place->depth] = encloses(finder, loop, place->owner) ? place->owner : loop;
        id = place->outer;
    }
}

size_t loop_finder_chain(const struct loop_finder *finder, uint32_t loop,
                         struct source_loop chain[SOURCE_LOOPS_MOST_DEPTH])
{
    size_t count = 0;
    for (; loop && count < SOURCE_LOOPS_MOST_DEPTH; loop = finder->loops.at[loop].parent)
        chain[count++] = finder->loops.at[loop].facts;
    return count;
}
