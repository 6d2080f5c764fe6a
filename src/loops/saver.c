#include "loops/saver.h"

#include "format/encoding.h"
#include "format/run_directory.h"
#include "loops/module_code.h"
#include "loops/saved_nests.h"
#include "symbols/snapshot.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

/* Each holds a descriptor. A report gets the loops of any others from their files. */
enum { MOST_OPEN_MODULES = 256 };

/* For copies of the code that a script might overwrite. Each rank of a node has its own. */
enum { MOST_COPIED_BYTES = 16 << 20 };

struct watched_module {
    struct module_code *code; /* NULL if it is to have no loops, or cannot be read */
    struct symbols *symbols;  /* NULL until they are needed */
    struct map blocks, seen_functions;
    size_t saved_count; /* of the blocks */
};

struct loop_saver {
    const char *run;
    struct heap *heap;
    struct strings keys;
    ARRAY(struct watched_module) modules; /* by key */
    size_t open_count, copied_bytes;

    const struct log_process *log; /* the arguments of the call in progress */
    bool (*may_go_on)(void *);
    void *context;
};

/* Returns its number. */
static uint32_t watch(struct loop_saver *saver, const struct log_module *module)
{
    uint32_t id = strings_intern(&saver->keys, module->key);
    if (id < saver->modules.count)
        return id;
    struct watched_module watched = {0};
    if (!module->is_recorder && module_wants_loops(module->path) &&
        saver->open_count++ < MOST_OPEN_MODULES)
        watched.code = module_code_open(module->key, module->path);
    if (watched.code && !module_is_of_system(module->path))
        saver->copied_bytes +=
            module_code_copy(watched.code, MOST_COPIED_BYTES - saver->copied_bytes);
    PUSH(saver->modules, watched);
    return id;
}

static void look(void *context)
{
    struct loop_saver *saver = context;
    const struct log_process *log = saver->log;
    uint32_t *ids = NEW(uint32_t, log->module_count + 1);
    for (uint32_t i = 0; i < log->module_count; i++)
        ids[i] = watch(saver, &log->modules[i]);
    for (uint32_t i = 0; i < log->code_block_count; i++) {
        struct log_code_block block = log->code_blocks[i];
        struct watched_module *module = &saver->modules.at[ids[block.module]];
        if (module->code)
            map_intern(&module->blocks, block.address, 0);
    }
    heap_free(ids);
}

static void recover_block(struct watched_module *module, uint64_t block, const nest_table *saved,
                          nest_table *found)
{
    for (uint64_t offset = 0; offset < CODE_BLOCK_BYTES; offset++) {
        struct function_extent function = symbols_function_at(module->symbols, block + offset);
        if (!function.end || map_find(&module->seen_functions, function.start, 0) != NONE)
            continue;
        map_insert(&module->seen_functions, function.start, 0);
        struct nest nest;
        if (map_find(&saved->map, function.start, 0) == NONE &&
            module_code_recover(module->code, module->symbols, function, &nest))
            *ENTRY(*found, function.start, 0) = nest;
    }
}

static void save_module(struct loop_saver *saver, const char *key, struct watched_module *module)
{
    if (!module->symbols)
        module->symbols = symbols_open_on_heap(saver->run, key, "");
    nest_table saved = {0}, found = {0};
    nests_load(&saved, saver->run, key); /* another rank may have done the work */
    do {
        recover_block(module, module->blocks.keys.at[module->saved_count++].a, &saved, &found);
    } while (module->saved_count < module->blocks.keys.count && saver->may_go_on(saver->context));
    if (found.values.count)
        nests_save(&found, saver->run, key);
    nests_release(&saved);
    nests_release(&found);
}

static bool has_snapshot(const char *run, const char *key)
{
    char path[PATH_MAX], *folder = heap_printf("%s/" RUN_MODULES_FOLDER, run);
    bool exists = snapshot_path(path, folder, key) && access(path, F_OK) == 0;
    heap_free(folder);
    return exists;
}

static void save(void *context)
{
    struct loop_saver *saver = context;
    for (size_t id = 0; id < saver->modules.count; id++) {
        struct watched_module *module = &saver->modules.at[id];
        const char *key = saver->keys.texts.at[id];
        if (module->saved_count < module->blocks.keys.count && has_snapshot(saver->run, key) &&
            saver->may_go_on(saver->context))
            save_module(saver, key, module);
    }
}

static void guard(struct loop_saver *saver, void (*work)(void *))
{
    struct error ignored;
    if (saver->heap && !heap_guard(saver->heap, work, saver, &ignored)) {
        heap_destroy(saver->heap);
        saver->heap = NULL;
    }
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
    if (!saver)
        return;
    saver->log = log;
    guard(saver, look);
}

void loop_saver_save(struct loop_saver *saver, bool (*may_go_on)(void *), void *context)
{
    if (!saver)
        return;
    saver->may_go_on = may_go_on;
    saver->context = context;
    guard(saver, save);
}

void loop_saver_free(struct loop_saver *saver)
{
    if (saver)
        heap_destroy(saver->heap);
    free(saver);
}
