#include "symbols/debug_info.h"

#include "symbols/die_names.h"
#include "symbols/elf_file.h"
#include "symbols/range_map.h"
#include "symbols/unit_index.h"

#include <dwarf.h>
#include <errno.h>
#include <setjmp.h>
#include <stdio.h>
#include <unistd.h>

struct unit {
    Dwarf_Die die;
    struct unit_index index;
};

struct debug_info {
    Elf *elf, *shared_elf;
    Dwarf *dwarf, *shared;
    bool is_started;
    bool is_exhausted; /* memory ran out, perhaps in the middle of a change */
    struct list units;
    struct list ranges; /* a range map into `units` */
    struct die_names names;
    struct memo paths; /* by the address of libdw's relative path */
};

/* When memory runs out, libdw exits unless a handler takes control away from it. */
static _Thread_local jmp_buf *escape;

__attribute__((noreturn)) static void leave_libdw(void)
{
    longjmp(*escape, 1);
}

/* Not every allocation goes through that handler. After a failure of libdw's: whether it was the
 * file's fault, so that the lookup can go on with less. */
static bool had_memory(void)
{
    return errno != ENOMEM;
}

void symbols_leave_if_starved(void)
{
    if (escape && !had_memory())
        leave_libdw();
}

/* Runs a step that calls libdw, and returns false if it or an earlier one lacked memory. */
static bool in_libdw(struct debug_info *info, bool (*step)(struct debug_info *, void *), void *task)
{
    if (info->is_exhausted)
        return false;
    jmp_buf here;
    escape = &here;
    errno = 0;
    if (setjmp(here) == 0)
        info->is_exhausted = !step(info, task);
    else
        info->is_exhausted = true;
    escape = NULL;
    return !info->is_exhausted;
}

/* Older versions of libdw trust that the last string of a section ends. */
static bool strings_end(Elf *elf, const char *section)
{
    GElf_Shdr header;
    Elf_Data *data = elf_getdata(elf_section_find(elf, section, &header), NULL);
    return !data || !data->d_size || ((const char *)data->d_buf)[data->d_size - 1] == 0;
}

static Dwarf *open_dwarf(Elf *elf)
{
    Dwarf *dwarf = elf ? dwarf_begin_elf(elf, DWARF_C_READ, NULL) : NULL;
    if (dwarf && strings_end(elf, ".debug_str") && strings_end(elf, ".debug_line_str")) {
        dwarf_new_oom_handler(dwarf, leave_libdw);
        return dwarf;
    }
    dwarf_end(dwarf);
    return NULL;
}

/* Takes the ranges from the units themselves, because Clang writes no .debug_aranges. */
static bool start(struct debug_info *info)
{
    info->is_started = true;
    info->dwarf = open_dwarf(info->elf);
    if (!info->dwarf)
        return had_memory();
    info->shared = open_dwarf(info->shared_elf);
    if (info->shared)
        dwarf_setalt(info->dwarf, info->shared);
    else if (info->shared_elf && !had_memory())
        return false;

    /* Asking for the split half of a unit would make libdw open .dwo files, which are not saved. */
    struct unit unit = {0};
    Dwarf_CU *cu = NULL;
    int end;
    while ((end = dwarf_get_units(info->dwarf, cu, &cu, NULL, NULL, &unit.die, NULL)) == 0) {
        if (unit.die.addr && (!LIST_PUSH(&info->units, unit) ||
                              !die_add_ranges(&unit.die, &info->ranges, info->units.count - 1)))
            return false;
    }
    range_map_finish(&info->ranges);
    return end > 0 || had_memory();
}

static Dwarf_Word number_attribute(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word value;
    return dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &value) == 0 ? value : 0;
}

/* Sets the frame's file, as a full path if the unit says where it was compiled. */
static bool set_file(struct debug_info *info, struct unit *unit, const char *file,
                     struct source_frame *frame)
{
    frame->file = file;
    if (!file || file[0] == '/')
        return true;
    frame->file = memo_find(&info->paths, (uintptr_t)file);
    if (frame->file)
        return true;

    Dwarf_Attribute attribute;
    const char *folder = dwarf_formstring(dwarf_attr(&unit->die, DW_AT_comp_dir, &attribute));
    char *path;
    if (!folder || folder[0] != '/')
        path = strdup(file);
    else if (asprintf(&path, "%s/%s", folder, strncmp(file, "./", 2) ? file : file + 2) < 0)
        return false;
    frame->file = memo_keep(&info->paths, (uintptr_t)file, path);
    return frame->file;
}

static bool place_at_address(struct debug_info *info, struct unit *unit, uint64_t address,
                             struct source_frame *frame)
{
    Dwarf_Line *row = dwarf_getsrc_die(&unit->die, address);
    int line;
    if (!row || dwarf_lineno(row, &line) != 0)
        return had_memory();
    frame->line = line;
    return set_file(info, unit, dwarf_linesrc(row, NULL, NULL), frame);
}

static bool place_at_call(struct debug_info *info, struct unit *unit, Dwarf_Die *call,
                          struct source_frame *frame)
{
    Dwarf_Files *files;
    if (!dwarf_hasattr(call, DW_AT_call_file) || dwarf_getsrcfiles(&unit->die, &files, NULL) != 0)
        return had_memory();
    frame->line = number_attribute(call, DW_AT_call_line);
    const char *file = dwarf_filesrc(files, number_attribute(call, DW_AT_call_file), NULL, NULL);
    return set_file(info, unit, file, frame);
}

/* GCC splits a function and may inline the part back, which looks like a call to itself from its
 * own declaration. */
static bool is_rejoined_part(Dwarf_Die *call, Dwarf_Die *caller)
{
    return die_declaration(call).addr == die_declaration(caller).addr &&
           number_attribute(call, DW_AT_call_line) == number_attribute(call, DW_AT_decl_line) &&
           number_attribute(call, DW_AT_call_column) == number_attribute(call, DW_AT_decl_column);
}

/* The innermost block of statements that holds the address, or the scope itself. */
static Dwarf_Die block_at(Dwarf_Die scope, uint64_t address)
{
    Dwarf_Die child;
    for (int end = dwarf_child(&scope, &child); !end;) {
        if (dwarf_tag(&child) == DW_TAG_lexical_block && dwarf_haspc(&child, address) > 0) {
            scope = child;
            end = dwarf_child(&scope, &child);
        } else {
            end = dwarf_siblingof(&child, &child);
        }
    }
    return scope;
}

/* If the address ends a call from a function to a copy or part of itself: where that starts. */
static uint64_t self_call_target(Dwarf_Die *function, uint64_t address)
{
    Dwarf_Die block = block_at(*function, address), site, callee;
    for (int end = dwarf_child(&block, &site); !end; end = dwarf_siblingof(&site, &site)) {
        bool is_standard = dwarf_tag(&site) == DW_TAG_call_site;
        if (!is_standard && dwarf_tag(&site) != DW_TAG_GNU_call_site)
            continue;
        unsigned return_name = is_standard ? DW_AT_call_return_pc : DW_AT_low_pc;
        unsigned callee_name = is_standard ? DW_AT_call_origin : DW_AT_abstract_origin;
        Dwarf_Attribute attribute;
        Dwarf_Addr after, base, start, limit;
        if (dwarf_formaddr(dwarf_attr(&site, return_name, &attribute), &after) == 0 &&
            after == address + 1 &&
            dwarf_formref_die(dwarf_attr(&site, callee_name, &attribute), &callee) &&
            die_declaration(&callee).addr == die_declaration(function).addr &&
            dwarf_ranges(&callee, 0, &base, &start, &limit) > 0)
            return start;
    }
    return 0;
}

static bool look_in_unit(struct debug_info *info, struct unit *unit, uint64_t address,
                         struct source_frame *frames, struct debug_answer *answer)
{
    if (!unit->index.is_built && !unit_index_build(&unit->index, &unit->die))
        return false;
    /* One more than fits, for the line of the last frame. */
    Dwarf_Die *chain[SYMBOLS_MOST_INLINED + 1];
    size_t length = unit_index_find(&unit->index, address, chain, SYMBOLS_MOST_INLINED + 1);

    answer->frame_count = 1;
    answer->has_function = length > 0;
    answer->is_fortran = die_is_fortran(length ? chain[0] : &unit->die);
    struct source_frame *frame = frames;
    *frame = (struct source_frame){length ? die_name(&info->names, chain[0]) : "", NULL, 0, true};
    if (!frame->function)
        return false;

    for (size_t i = 1; i < length; i++) {
        const char *callee = die_name(&info->names, chain[i]);
        if (callee == frame->function && is_rejoined_part(chain[i], chain[i - 1]))
            continue;
        if (!callee || !place_at_call(info, unit, chain[i], frame))
            return false;
        if (!*callee || answer->frame_count == SYMBOLS_MOST_INLINED)
            return true;
        frame = &frames[answer->frame_count++];
        *frame = (struct source_frame){callee, NULL, 0, true};
    }
    if (answer->frame_count > 1)
        answer->self_call_target = self_call_target(chain[length - 1], address);
    return place_at_address(info, unit, address, frame);
}

struct lookup {
    uint64_t address;
    struct source_frame *frames;
    struct debug_answer *answer;
};

static bool look_up(struct debug_info *info, void *task)
{
    const struct lookup *lookup = task;
    if (!info->is_started && !start(info))
        return false;
    const struct range *range =
        range_map_find(info->ranges.items, info->ranges.count, lookup->address);
    struct unit *units = info->units.items;
    return !range || look_in_unit(info, &units[range->value], lookup->address, lookup->frames,
                                  lookup->answer);
}

bool debug_info_lookup(struct debug_info *info, uint64_t address,
                       struct source_frame frames[SYMBOLS_MOST_INLINED],
                       struct debug_answer *answer)
{
    *answer = (struct debug_answer){0};
    return in_libdw(info, look_up, &(struct lookup){address, frames, answer});
}

struct debug_info *debug_info_open(Elf *elf, Elf *shared)
{
    struct debug_info *info = calloc(1, sizeof *info);
    if (info) {
        info->elf = elf;
        info->shared_elf = shared;
    }
    return info;
}

void debug_info_close(struct debug_info *info)
{
    if (!info)
        return;
    struct unit *units = info->units.items;
    for (size_t i = 0; i < info->units.count; i++)
        unit_index_free(&units[i].index);
    free(units);
    free(info->ranges.items);
    die_names_free(&info->names);
    memo_free(&info->paths);
    dwarf_end(info->dwarf);
    dwarf_end(info->shared);
    free(info);
}

struct file_listing {
    bool (*tell)(void *context, const char *file);
    void *context;
};

static bool list_files(struct debug_info *info, void *task)
{
    const struct file_listing *listing = task;
    if (!info->is_started && !start(info))
        return false;
    for (size_t i = 0; i < info->units.count; i++) {
        struct unit *unit = (struct unit *)info->units.items + i;
        struct source_frame frame;
        /* Reading a line table is slow. A unit from link-time optimisation has no file of its own.
         */
        const char *name = dwarf_diename(&unit->die);
        if (name && *name != '<' &&
            !(set_file(info, unit, name, &frame) && access(frame.file, R_OK) == 0))
            continue;
        Dwarf_Files *files;
        size_t count;
        if (dwarf_getsrcfiles(&unit->die, &files, &count) != 0)
            continue;
        for (size_t file = 0; file < count; file++)
            if (set_file(info, unit, dwarf_filesrc(files, file, NULL, NULL), &frame) &&
                !listing->tell(listing->context, frame.file))
                return true;
    }
    return true;
}

void debug_info_each_file(struct debug_info *info, bool (*tell)(void *context, const char *file),
                          void *context)
{
    in_libdw(info, list_files, &(struct file_listing){tell, context});
}

uint32_t debug_info_bytes_on_line(struct debug_info *info, uint64_t address)
{
    const struct range *range = range_map_find(info->ranges.items, info->ranges.count, address);
    Dwarf_Lines *rows;
    size_t low = 0, high;
    if (!range ||
        dwarf_getsrclines(&((struct unit *)info->units.items)[range->value].die, &rows, &high))
        return UINT32_MAX;
    uint64_t distance = UINT32_MAX;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        Dwarf_Addr start = 0;
        dwarf_lineaddr(dwarf_onesrcline(rows, middle), &start);
        if (start <= address) {
            low = middle + 1;
        } else {
            high = middle;
            distance = start - address;
        }
    }
    return distance < UINT32_MAX ? distance : UINT32_MAX;
}
