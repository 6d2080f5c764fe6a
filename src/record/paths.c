#include "record/paths.h"

#include "format/log_records.h"
#include "record/agents.h"
#include "record/recorder.h"

#include <link.h>
#include <sys/auxv.h>

/* A program that loads libraries for ever may pass this. Ids then share entries, and a module may
 * be defined again, which costs only space. */
enum { MODULE_ENTRIES = 4096 };

/* Likewise for blocks of code. */
enum { CODE_ENTRIES = 4096 };

/* Sets a link apart from every address of code. */
#define LINK_FLAG (UINT64_C(1) << 62)

/* The epoch and the unwinder's id in the high half, and the log's id in the low half. */
static uint64_t module_ids[MODULE_ENTRIES];

static const struct unwind_module *program_module, *recorder_module;

static const struct unwind_module links_module = {.path = "[agents]"};
static uint64_t links_module_id;

static uint32_t module_number(const struct unwind_module *module)
{
    bool has_links = module == &links_module;
    uint64_t *entry = has_links ? &links_module_id : &module_ids[module->id % MODULE_ENTRIES];
    uint32_t tag = recorder_epoch << 16 ^ module->id / MODULE_ENTRIES;
    uint64_t known = __atomic_load_n(entry, __ATOMIC_ACQUIRE);
    if (known >> 32 == tag)
        return (uint32_t)known;
    uint64_t flags = (module == program_module ? MODULE_IS_PROGRAM : 0) |
                     (module == recorder_module ? MODULE_IS_RECORDER : 0) |
                     (has_links ? MODULE_IS_RECORDER | MODULE_HAS_LINKS : 0);
    uint32_t number = log_define(
        &recorder_log, &(struct definition){DEFINE_MODULE, &flags, 1, {module->path, module->key}});
    if (number != LOG_WRITE_FAILED)
        __atomic_store_n(entry, (uint64_t)tag << 32 | number, __ATOMIC_RELEASE);
    return number;
}

/* Saving a module takes CPU time from the job, and cores are idle only while MPI starts. So a rank
 * names at once the libraries that it is sure to use: those that the program itself asks for, which
 * the loader lists right after the vDSO and the recorder. */
void paths_name_libraries(void)
{
    const struct link_map *map = _r_debug.r_map;
    unsigned count = 2;
    for (const ElfW(Dyn) *entry = map ? map->l_ld : NULL; entry && entry->d_tag != DT_NULL; entry++)
        count += entry->d_tag == DT_NEEDED;
    while (map && count-- > 0 && (map = map->l_next))
        for (const ElfW(Dyn) *entry = map->l_ld; entry && entry->d_tag != DT_NULL; entry++) {
            const struct unwind_module *module =
                entry->d_tag == DT_INIT ? unwind_module_at(map->l_addr + entry->d_un.d_ptr) : NULL;
            if (module)
                module_number(module);
        }
}

void paths_start(void)
{
    program_module = unwind_module_at(getauxval(AT_ENTRY));
    recorder_module = unwind_module_at((uintptr_t)paths_start);
    if (program_module)
        module_number(program_module);
}

/* Lets `nacre record` learn which functions need their loops saved without reading the trace. */
static void mention_code(uint32_t module, uint64_t address)
{
    static uint64_t mentioned[CODE_ENTRIES];
    uint64_t block = address / CODE_BLOCK_BYTES;
    uint64_t tag = (uint64_t)recorder_epoch << 52 ^ (module + UINT64_C(1)) << 36 ^ block;
    uint64_t *entry = &mentioned[(block + module * UINT64_C(1031)) % CODE_ENTRIES];
    uint64_t numbers[] = {module, block * CODE_BLOCK_BYTES};
    if (__atomic_exchange_n(entry, tag, __ATOMIC_RELAXED) != tag)
        log_define(&recorder_log, &(struct definition){DEFINE_CODE, numbers, 2, {NULL}});
}

static uint32_t define_path(struct log_writer *writer, uint32_t parent, uintptr_t address)
{
    bool is_link = address / LINK_FLAG == 1;
    const struct unwind_module *module = is_link ? &links_module : unwind_module_at(address);
    if (!module)
        return log_write_path(writer, parent, LOG_NONE, address);
    if (is_link)
        address -= LINK_FLAG;
    else
        agents_meet(module);
    uint32_t number = module_number(module);
    if (number == LOG_WRITE_FAILED)
        return LOG_NONE;
    uint32_t path = log_write_path(writer, parent, number, address - module->bias);
    if (path != LOG_NONE && !is_link && module != recorder_module)
        mention_code(number, address - module->bias);
    return path;
}

uint32_t paths_add_address(struct path_table *table, struct log_writer *writer, uint32_t parent,
                           uintptr_t address)
{
    uint32_t *child = parent == LOG_NONE ? NULL : pair_map_place(&table->children, parent, address);
    if (!child)
        return LOG_NONE;
    if (*child == 0 || *child == LOG_NONE)
        *child = define_path(writer, parent, address);
    return *child;
}

uint32_t paths_add_link(struct path_table *table, struct log_writer *writer, uint32_t parent,
                        uint64_t link)
{
    return paths_add_address(table, writer, parent, LINK_FLAG | link);
}

uint32_t paths_number(struct path_table *table, struct log_writer *writer,
                      const struct unwind_walk *walk)
{
    uint32_t generation = unwind_generation;
    if (table->generation != generation) {
        table->generation = generation;
        table->last_depth = 0;
        pair_map_clear(&table->children);
    }
    uint32_t root = walk->complete ? LOG_PATH_ROOT : LOG_PATH_PARTIAL, depth = 0;
    if (table->last_root != root)
        table->last_depth = 0;
    table->last_root = root;

    const uintptr_t *outermost = walk->addresses + walk->depth - 1;
    uint32_t common = walk->depth < table->last_depth ? walk->depth : table->last_depth;
    while (depth < common && table->last[depth].address == *(outermost - depth))
        depth++;
    uint32_t path = depth ? table->last[depth - 1].path : root;
    for (; depth < walk->depth; depth++) {
        uintptr_t address = *(outermost - depth);
        path = paths_add_address(table, writer, path, address);
        if (path == LOG_NONE)
            break;
        table->last[depth].address = address;
        table->last[depth].path = path;
    }
    table->last_depth = depth;
    return path;
}
