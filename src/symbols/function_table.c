#include "symbols/function_table.h"

#include "symbols/address_sort.h"
#include "symbols/eh_frame.h"
#include "symbols/elf_file.h"
#include "symbols/names.h"
#include "symbols/plt.h"
#include "symbols/range_map.h"

struct symbol {
    uint64_t start, size;
    const char *name;
    uint32_t length;      /* of the name without its version */
    uint16_t underscores; /* at its start */
    bool is_local;
    bool is_obsolete; /* "name@version", which only old programs link to */
};

struct builder {
    struct function_table *table;
    struct list symbols;
    struct list dispatchers; /* symbols that choose an implementation when they are bound */
    struct list unwound;     /* a range map of the unwind entries */
};

static bool is_code(Elf *elf, const GElf_Sym *symbol)
{
    unsigned type = GELF_ST_TYPE(symbol->st_info);
    if (symbol->st_shndx == SHN_UNDEF)
        return false;
    if (type == STT_FUNC || type == STT_GNU_IFUNC)
        return true;
    /* Assembly code may omit the type, but with no size either this is only a label. */
    GElf_Shdr header;
    return type == STT_NOTYPE && symbol->st_size &&
           gelf_getshdr(elf_getscn(elf, symbol->st_shndx), &header) &&
           header.sh_flags & SHF_EXECINSTR;
}

/* strspn takes longer to prepare than this takes. */
static uint16_t leading_underscores(const char *name)
{
    uint16_t count = 0;
    while (name[count] == '_' && count < UINT16_MAX)
        count++;
    return count;
}

static bool read_symbols(struct builder *builder, Elf *elf, const char *section)
{
    GElf_Shdr header;
    Elf_Data *data = elf_getdata(elf_section_find(elf, section, &header), NULL);
    GElf_Sym entry;
    for (int i = 0; data && gelf_getsym(data, i, &entry); i++) {
        const char *name = elf_strptr(elf, header.sh_link, entry.st_name);
        if (!name || !*name)
            continue;
        builder->table->uses_fortran |= name_shows_fortran(name);
        if (!is_code(elf, &entry))
            continue;
        const char *version = strchrnul(name, '@');
        struct symbol symbol = {.start = entry.st_value,
                                .size = entry.st_size,
                                .name = name,
                                .length = version - name,
                                .underscores = leading_underscores(name),
                                .is_local = GELF_ST_BIND(entry.st_info) == STB_LOCAL,
                                .is_obsolete = version[0] && version[1] != '@'};
        if (!LIST_PUSH(&builder->symbols, symbol))
            return false;
        if (GELF_ST_TYPE(entry.st_info) == STT_GNU_IFUNC && !symbol.is_local &&
            !LIST_PUSH(&builder->dispatchers, symbol))
            return false;
    }
    return true;
}

static int compare_names(const void *left, const void *right)
{
    const struct symbol *a = left, *b = right;
    return a->length != b->length ? ORDER(a->length, b->length)
                                  : memcmp(a->name, b->name, a->length);
}

/* The C library serves memcpy with __memcpy_avx_unaligned_erms or one of its like. Calling them all
 * memcpy also keeps the ranks of a job on unlike processors comparable. */
static void name_after_dispatcher(struct symbol *symbol, const struct list *dispatchers)
{
    if (!dispatchers->items || !symbol->is_local || strncmp(symbol->name, "__", 2) != 0)
        return;
    struct symbol stem = *symbol;
    stem.name += 2;
    stem.length -= 2;
    stem.underscores -= 2;
    for (const char *end; (end = memrchr(stem.name, '_', stem.length));) {
        stem.length = end - stem.name;
        if (bsearch(&stem, dispatchers->items, dispatchers->count, sizeof stem, compare_names)) {
            *symbol = stem;
            return;
        }
    }
}

/* By address; and among aliases, first the name that a programmer would call. */
static int compare_symbols(const void *left, const void *right)
{
    const struct symbol *a = left, *b = right;
    if (a->start != b->start)
        return ORDER(a->start, b->start);
    if (a->is_local != b->is_local)
        return ORDER(a->is_local, b->is_local);
    if (a->underscores != b->underscores)
        return ORDER(a->underscores, b->underscores);
    if (a->is_obsolete != b->is_obsolete)
        return ORDER(a->is_obsolete, b->is_obsolete);
    return compare_names(a, b);
}

static bool add_function(struct function_table *table, uint64_t start, uint64_t end,
                         const char *name, size_t length, const char *suffix)
{
    return range_map_add(&table->ranges, start, end, table->names.count) &&
           list_append(&table->names, name, length, 1) &&
           list_append(&table->names, suffix, strlen(suffix) + 1, 1);
}

/* A symbol without a size gets that of an unwind entry that starts with it. Stretching it to the
 * next symbol instead would put its name on the stripped functions in between. */
static uint64_t end_of_unsized(const struct list *unwound, uint64_t start)
{
    const struct range *entry = range_map_find(unwound->items, unwound->count, start);
    return entry && entry->start == start ? entry->end : start;
}

static bool add_symbols(struct builder *builder)
{
    struct symbol *symbols = builder->symbols.items;
    size_t count = builder->symbols.count;
    list_sort(&builder->dispatchers, sizeof *symbols, compare_names);
    for (size_t i = 0; i < count; i++)
        name_after_dispatcher(&symbols[i], &builder->dispatchers);
    list_sort_by_address(&builder->symbols, sizeof *symbols, compare_symbols);
    symbols = builder->symbols.items;

    for (size_t i = 0; i < count;) {
        const struct symbol *best = &symbols[i];
        for (; i < count && symbols[i].start == best->start; i++)
            if (!best->size && symbols[i].size)
                best = &symbols[i];
        uint64_t end =
            best->size ? best->start + best->size : end_of_unsized(&builder->unwound, best->start);
        if (!add_function(builder->table, best->start, end, best->name, best->length, ""))
            return false;
    }
    return true;
}

static bool add_stubs(struct function_table *table, Elf *module)
{
    struct list stubs = {0};
    bool ok = plt_list_stubs(module, &stubs);
    for (size_t i = 0; ok && i < stubs.count; i++) {
        const struct plt_stub *stub = (struct plt_stub *)stubs.items + i;
        ok = add_function(table, stub->start, stub->end, stub->target, strlen(stub->target),
                          FUNCTION_STUB_SUFFIX);
    }
    free(stubs.items);
    return ok;
}

/* Adds what the unwind entries cover and the names do not. */
static bool add_unnamed(struct function_table *table, const struct list *unwound)
{
    range_map_finish(&table->ranges);
    size_t named_count = table->ranges.count, begun = 0;
    for (size_t i = 0; i < unwound->count; i++) {
        const struct range *entry = (struct range *)unwound->items + i;
        const struct range *ranges = table->ranges.items;
        while (begun < named_count && ranges[begun].start <= entry->start)
            begun++;
        const struct range *named = range_map_find_among(ranges, begun, entry->start);
        if (!range_map_add(&table->ranges, named ? named->end : entry->start, entry->end, 0))
            return false;
    }
    range_map_finish(&table->ranges);
    return true;
}

bool function_table_build(struct function_table *table, Elf *module, Elf *separate)
{
    *table = (struct function_table){0};
    struct builder builder = {.table = table};
    bool ok = list_append(&table->names, "", 1, 1) && eh_frame_add_ranges(module, &builder.unwound);
    range_map_finish(&builder.unwound);

    /* A separate symbol table is complete; the module's own may have been thinned out. */
    ok = ok && read_symbols(&builder, separate, ".symtab");
    if (!builder.symbols.count)
        ok = ok && read_symbols(&builder, module, ".symtab") &&
             read_symbols(&builder, module, ".dynsym");

    ok = ok && add_symbols(&builder) && add_stubs(table, module) &&
         add_unnamed(table, &builder.unwound);
    free(builder.symbols.items);
    free(builder.dispatchers.items);
    free(builder.unwound.items);
    return ok;
}

void function_table_free(struct function_table *table)
{
    free(table->ranges.items);
    free(table->names.items);
}
