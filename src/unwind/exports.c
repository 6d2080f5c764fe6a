/* Looks up what a loaded module exports, as dlsym would but without the loader's lock. Another
 * thread may unload the module meanwhile, so one that can go is read through the kernel. */
#include "unwind/memory.h"
#include "unwind/modules.h"

#include <elf.h>
#include <string.h>

enum { MOST_NAME_BYTES = 256, MOST_CHAINED = 4096 };

struct search {
    const struct module *module;
    const char *name;
    uintptr_t symbols, names, gnu_hash, hash;
    Elf64_Sym symbol;
};

static bool copy(const struct search *search, void *to, uintptr_t from, size_t size)
{
    if (!search->module->stays)
        return memory_copy(to, from, size);
    memcpy(to, (const void *)from, size);
    return true;
}

static void take_entry(struct search *search, const Elf64_Dyn *entry, uintptr_t bias)
{
    /* The loader relocates these, unless the section is read-only. */
    uintptr_t address = entry->d_un.d_ptr < bias ? entry->d_un.d_ptr + bias : entry->d_un.d_ptr;
    if (entry->d_tag == DT_SYMTAB)
        search->symbols = address;
    else if (entry->d_tag == DT_STRTAB)
        search->names = address;
    else if (entry->d_tag == DT_GNU_HASH)
        search->gnu_hash = address;
    else if (entry->d_tag == DT_HASH)
        search->hash = address;
}

static bool find_tables(struct search *search)
{
    const struct module *module = search->module;
    Elf64_Dyn entries[64];
    size_t count = module->dynamic_bytes / sizeof *entries, room = sizeof entries / sizeof *entries;
    for (size_t done = 0, piece; done < count; done += piece) {
        piece = count - done < room ? count - done : room;
        if (!copy(search, entries, module->dynamic + done * sizeof *entries,
                  piece * sizeof *entries))
            return false;
        for (size_t i = 0; i < piece; i++)
            take_entry(search, &entries[i], module->public.bias);
    }
    return search->symbols && search->names;
}

/* 0 if it cannot be read. */
static uint32_t word_at(const struct search *search, uintptr_t table, uint64_t index)
{
    uint32_t word = 0;
    return copy(search, &word, table + index * sizeof word, sizeof word) ? word : 0;
}

static bool is_wanted(struct search *search, uint32_t index)
{
    char name[MOST_NAME_BYTES];
    Elf64_Sym *symbol = &search->symbol;
    return copy(search, symbol, search->symbols + index * sizeof *symbol, sizeof *symbol) &&
           symbol->st_shndx != SHN_UNDEF && ELF64_ST_TYPE(symbol->st_info) != STT_TLS &&
           memory_copy_string(name, search->names + symbol->st_name, sizeof name) &&
           strcmp(name, search->name) == 0;
}

struct gnu_hash {
    uint32_t buckets, first_symbol, filter_words, filter_shift;
};

/* Returns the address of the buckets, which the chains follow, or 0. */
static uintptr_t read_gnu_hash(const struct search *search, struct gnu_hash *table)
{
    if (!copy(search, table, search->gnu_hash, sizeof *table) || !table->buckets)
        return 0;
    return search->gnu_hash + sizeof *table + table->filter_words * sizeof(uint64_t);
}

static bool search_gnu_hash(struct search *search)
{
    struct gnu_hash table;
    uintptr_t buckets = read_gnu_hash(search, &table);
    if (!buckets)
        return false;
    uint32_t hash = 5381;
    for (const char *c = search->name; *c; c++)
        hash = hash * 33 + (unsigned char)*c;
    uint32_t index = word_at(search, buckets, hash % table.buckets);
    for (int i = 0; index && index >= table.first_symbol && i < MOST_CHAINED; i++, index++) {
        uint32_t chained =
            word_at(search, buckets, (uint64_t)table.buckets + index - table.first_symbol);
        if ((chained | 1) == (hash | 1) && is_wanted(search, index))
            return true;
        if (chained & 1)
            break;
    }
    return false;
}

static bool search_old_hash(struct search *search)
{
    enum { HEADER_WORDS = 2 };
    uint32_t buckets = word_at(search, search->hash, 0), hash = 0;
    for (const char *c = search->name; *c; c++) {
        hash = (hash << 4) + (unsigned char)*c;
        hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fffffff;
    }
    uint32_t index = buckets ? word_at(search, search->hash, HEADER_WORDS + hash % buckets) : 0;
    for (int i = 0; index && i < MOST_CHAINED; i++) {
        if (is_wanted(search, index))
            return true;
        index = word_at(search, search->hash, (uint64_t)HEADER_WORDS + buckets + index);
    }
    return false;
}

uintptr_t unwind_find_export(const struct unwind_module *module, const char *name, size_t *size)
{
    struct search search = {(const struct module *)module, .name = name};
    if (!find_tables(&search) ||
        !(search.gnu_hash ? search_gnu_hash(&search) : search_old_hash(&search)))
        return 0;
    if (size)
        *size = search.symbol.st_size;
    return module->bias + search.symbol.st_value;
}

/* The newer table has no count, but its symbols are in the order of their buckets. */
static uint32_t count_symbols(const struct search *search)
{
    if (!search->gnu_hash)
        return word_at(search, search->hash, 1);
    struct gnu_hash table = {0};
    uintptr_t buckets = read_gnu_hash(search, &table);
    uint32_t last = 0;
    for (uint32_t bucket = buckets ? table.buckets : 0; bucket > 0 && !last; bucket--)
        last = word_at(search, buckets, bucket - 1);
    for (int i = 0; last && last >= table.first_symbol && i < MOST_CHAINED; i++, last++)
        if (word_at(search, buckets, (uint64_t)table.buckets + last - table.first_symbol) & 1)
            return last + 1;
    return 0;
}

bool unwind_name_export_before(const struct unwind_module *module, uintptr_t address, char *name,
                               size_t capacity)
{
    struct search search = {.module = (const struct module *)module};
    if (!capacity || !find_tables(&search))
        return false;
    Elf64_Sym symbols[64], best = {0};
    size_t count = count_symbols(&search), room = sizeof symbols / sizeof *symbols;
    for (size_t done = 0, piece; done < count; done += piece) {
        piece = count - done < room ? count - done : room;
        if (!copy(&search, symbols, search.symbols + done * sizeof best, piece * sizeof best))
            return false;
        for (const Elf64_Sym *symbol = symbols; symbol < symbols + piece; symbol++)
            if (symbol->st_shndx != SHN_UNDEF && ELF64_ST_TYPE(symbol->st_info) != STT_TLS &&
                symbol->st_value > best.st_value && symbol->st_value <= address - module->bias)
                best = *symbol;
    }
    name[0] = 0;
    if (best.st_value)
        memory_copy_string(name, search.names + best.st_name, capacity);
    name[capacity - 1] = 0;
    return name[0];
}

bool unwind_find_function(uintptr_t address, uintptr_t *start, uintptr_t *end)
{
    const struct module *module = modules_find(address);
    return module && cfi_find_function(&module->tables, address, start, end);
}

void unwind_find_code(const struct unwind_module *module, uintptr_t *start, uintptr_t *end)
{
    *start = ((const struct module *)module)->code_start;
    *end = ((const struct module *)module)->code_end;
}
