#include "loops/saver.h"

#include "format/encoding.h"
#include "loops/module_code.h"
#include "loops/saved_nests.h"

#include <stdlib.h>

/* Each holds a descriptor. A report gets the loops of any others from their files. */
enum { MOST_OPEN_MODULES = 256 };

struct watched_module {
    struct symbols *symbols;
    struct module_code *code; /* NULL if it is to have no loops, or cannot be read */
    struct map seen_blocks, seen_functions;
    ARRAY(struct function_extent) wanted;
};

struct loop_saver {
    const char *run;
    struct heap *heap;
    const struct log_process *log;
    struct strings keys;
    ARRAY(struct watched_module) modules; /* by key */
    size_t open_count;
};

static struct watched_module *watch(struct loop_saver *saver, const struct log_module *module)
{
    uint32_t id = strings_intern(&saver->keys, module->key);
    if (id < saver->modules.count)
        return &saver->modules.at[id];
    struct watched_module watched = {0};
    if (!module->is_recorder && module_wants_loops(module->path) &&
        saver->open_count++ < MOST_OPEN_MODULES) {
        watched.symbols = symbols_open_on_heap(saver->run, module->key, module->path);
        watched.code = module_code_open(module->key, module->path, watched.symbols);
    }
    PUSH(saver->modules, watched);
    return &LAST(saver->modules);
}

static void want_block(struct watched_module *module, uint64_t block)
{
    if (!module->code || map_find(&module->seen_blocks, block, 0) != NONE)
        return;
    map_insert(&module->seen_blocks, block, 0);
    for (uint64_t offset = 0; offset < CODE_BLOCK_BYTES; offset++) {
        struct function_extent function = symbols_function_at(module->symbols, block + offset);
        if (function.end && map_find(&module->seen_functions, function.start, 0) == NONE) {
            map_insert(&module->seen_functions, function.start, 0);
            PUSH(module->wanted, function);
        }
    }
}

/* Another rank may have done the work. */
static void save_wanted(const char *run, const char *key, struct watched_module *module)
{
    nest_table saved = {0}, found = {0};
    nests_load(&saved, run, key);
    EACH (function, module->wanted) {
        struct nest nest;
        if (map_find(&saved.map, function->start, 0) == NONE &&
            module_code_recover(module->code, *function, &nest))
            *ENTRY(found, function->start, 0) = nest;
    }
    if (found.values.count)
        nests_save(&found, run, key);
    nests_release(&saved);
    nests_release(&found);
    RELEASE(module->wanted);
}

static void look(void *context)
{
    struct loop_saver *saver = context;
    const struct log_process *log = saver->log;
    uint32_t *ids = NEW(uint32_t, log->module_count + 1); /* 1 more than the saver's */
    for (uint32_t i = 0; i < log->code_block_count; i++) {
        struct log_code_block block = log->code_blocks[i];
        if (!ids[block.module]) {
            const struct watched_module *module = watch(saver, &log->modules[block.module]);
            ids[block.module] = module - saver->modules.at + 1;
        }
        want_block(&saver->modules.at[ids[block.module] - 1], block.address);
    }
    heap_free(ids);
    for (size_t id = 0; id < saver->modules.count; id++)
        if (saver->modules.at[id].wanted.count)
            save_wanted(saver->run, saver->keys.texts.at[id], &saver->modules.at[id]);
}

struct loop_saver *loop_saver_new(const char *run)
{
    struct error ignored;
    struct loop_saver *saver = malloc(sizeof *saver);
    if (saver)
        *saver = (struct loop_saver){run, .heap = heap_new(&ignored)};
    return saver;
}

void loop_saver_look(struct loop_saver *saver, const struct log_process *log)
{
    struct error ignored;
    if (!saver || !saver->heap)
        return;
    saver->log = log;
    if (!heap_guard(saver->heap, look, saver, &ignored)) {
        heap_destroy(saver->heap);
        saver->heap = NULL;
    }
}

void loop_saver_free(struct loop_saver *saver)
{
    if (saver)
        heap_destroy(saver->heap);
    free(saver);
}
