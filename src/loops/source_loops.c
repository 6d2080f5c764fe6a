/* Machine loops that are named after one place are one source loop. Code in no machine loop, such
 * as a peeled iteration, joins the loop in which its line was seen. */
#include "loops/source_loops.h"

#include "loops/module_code.h"
#include "loops/naming.h"
#include "loops/saved_nests.h"

#include <string.h>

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
    struct places places;
    struct module_code *code;
    bool wants_loops, has_tried_file, is_saved_file_damaged, lacks_loops;
    nest_table saved;
    TABLE(struct function_loops) functions; /* by start */
    ARRAY(struct named_loop) loops;
};

static uint32_t name_loop(struct loop_finder *finder, uint64_t function, uint64_t header,
                          uint32_t id)
{
    if (id == NONE) {
        PUSH(finder->loops, (struct named_loop){{"", 0, header},
                                                map_intern(&finder->places.scopes, NONE, function),
                                                .place = NONE});
        return finder->loops.count - 1;
    }
    struct place *place = place_of(&finder->places, id);
    if (!place->loop) {
        place->loop = finder->loops.count;
        PUSH(finder->loops,
             (struct named_loop){
                 {.line = place->line, .file = finder->places.texts.texts.at[place->file]},
                 place->scope,
                 .place = id});
    }
    return place->loop;
}

static void name_loops(struct loop_finder *finder, struct function_extent extent,
                       struct function_loops *function, struct survey *surveys)
{
    const struct nest *nest = &function->nest;
    naming_begin(&finder->places, extent, nest, surveys);
    for (size_t i = 1; i < nest->loops.count; i++) {
        struct machine_loop loop = nest->loops.at[i];
        uint32_t place =
            naming_choose(&finder->places, surveys, i, loop.parent, function->named[loop.parent]);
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
        for (uint32_t id = probe->place; id != NONE; id = place_of(&finder->places, id)->outer) {
            struct place *place = place_of(&finder->places, id);
            uint32_t loop = loop_in_scope(finder, function, machine, place->scope);
            const struct named_loop *claimant = &finder->loops.at[loop];
            if (loop && claimant->place != NONE &&
                place_of(&finder->places, claimant->place)->file == place->file &&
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
        finder->code = module_code_open(finder->key, finder->path);
    finder->has_tried_file = true;
    if (!finder->code ||
        !module_code_recover(finder->code, finder->places.symbols, function, &nest))
        finder->lacks_loops = true;
    return nest;
}

static struct function_loops study(struct loop_finder *finder, struct function_extent extent)
{
    struct function_loops function = {.nest = find_nest(finder, extent)};
    size_t count = function.nest.loops.count;
    function.named = NEW(uint32_t, count + 1);
    if (count < 2)
        return function;
    struct survey *surveys = survey_nest(&finder->places, extent.start, &function.nest);
    name_loops(finder, extent, &function, surveys);
    link_loops(finder, &function);
    for (size_t i = 0; i < count; i++)
        claim_lines(finder, &function, i, &surveys[i]);
    surveys_free(surveys, count);
    return function;
}

struct loop_finder *loop_finder_new(const char *run, const char *key, const char *path,
                                    struct symbols *symbols)
{
    struct loop_finder *finder = NEW(struct loop_finder, 1);
    *finder = (struct loop_finder){key, path, .places.symbols = symbols,
                                   .wants_loops = module_wants_loops(path)};
    PUSH(finder->loops, (struct named_loop){.scope = NONE, .place = NONE});
    finder->is_saved_file_damaged = finder->wants_loops && !nests_load(&finder->saved, run, key);
    return finder;
}

bool loop_finder_lacks_loops(const struct loop_finder *finder)
{
    return finder->lacks_loops;
}

bool loop_finder_met_damage(const struct loop_finder *finder)
{
    return finder->is_saved_file_damaged;
}

void loop_finder_place(struct loop_finder *finder, uint64_t address,
                       const struct source_frame *frames, size_t count, uint32_t *loops)
{
    memset(loops, 0, count * sizeof *loops);
    struct function_extent extent = symbols_function_at(finder->places.symbols, address);
    if (!finder->wants_loops || !extent.end)
        return;
    struct function_loops *function = ENTRY(finder->functions, extent.start, 0);
    if (!function->named)
        *function = study(finder, extent);
    if (function->nest.loops.count < 2)
        return;
    uint32_t machine = nest_loop_at(&function->nest, address);
    for (uint32_t id = places_intern(&finder->places, extent.start, frames, count); id != NONE;) {
        const struct place *place = place_of(&finder->places, id);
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
