#include "adapters/libraries.h"

#include "unwind/unwind.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

struct library_search {
    unsigned skip;
    char path[PATH_MAX];
};

static int copy_library_path(struct dl_phdr_info *library, size_t size, void *argument)
{
    (void)size;
    struct library_search *search = argument;
    if (!*library->dlpi_name || search->skip-- > 0)
        return 0;
    snprintf(search->path, sizeof search->path, "%s", library->dlpi_name);
    return 1;
}

/* dlopen must not be called from inside dl_iterate_phdr, so each library takes an iteration of its
 * own. */
static void *find(const char *name, bool keeps_open)
{
    void *function = dlsym(RTLD_NEXT, name);
    for (unsigned i = 0; !function; i++) {
        struct library_search search = {.skip = i};
        if (!dl_iterate_phdr(copy_library_path, &search))
            break;
        void *library = dlopen(search.path, RTLD_LAZY | RTLD_NOLOAD);
        if (library && !((function = dlsym(library, name)) && keeps_open))
            dlclose(library);
    }
    return function;
}

void *library_find_anywhere(const char *name)
{
    return find(name, true);
}

void *library_find_in_passing(const char *name)
{
    return find(name, false);
}

void *library_open_at(const void *address)
{
    Dl_info where;
    struct link_map *library;
    if (!address || !dladdr1(address, &where, (void **)&library, RTLD_DL_LINKMAP))
        return NULL;
    return dlopen(*library->l_name ? library->l_name : NULL, RTLD_LAZY | RTLD_NOLOAD);
}

/* The loader has added the bias to these addresses, except in a section that it cannot write. */
static struct dynamic_section read_dynamic(uintptr_t bias, const ElfW(Dyn) * entry)
{
    struct dynamic_section section = {0};
    for (; entry->d_tag != DT_NULL; entry++) {
        uintptr_t value = entry->d_un.d_val;
        void *address = (void *)(value < bias ? value + bias : value);
        if (entry->d_tag == DT_RELA)
            section.data.at = address;
        else if (entry->d_tag == DT_RELASZ)
            section.data.count = value / sizeof *section.data.at;
        else if (entry->d_tag == DT_RELACOUNT)
            section.data.first = value;
        else if (entry->d_tag == DT_JMPREL)
            section.calls.at = address;
        else if (entry->d_tag == DT_PLTRELSZ)
            section.calls.count = value / sizeof *section.calls.at;
        else if (entry->d_tag == DT_SYMTAB)
            section.symbols = address;
        else if (entry->d_tag == DT_STRTAB)
            section.names = address;
        else if (entry->d_tag == DT_VERSYM)
            section.versions = address;
        else if (entry->d_tag == DT_VERNEED)
            section.needs = address;
        else if (entry->d_tag == DT_TEXTREL)
            section.patches_code = true;
    }
    return section;
}

struct library library_of(const struct dl_phdr_info *info)
{
    struct library library = {.path = info->dlpi_name, .bias = info->dlpi_addr};
    for (int i = 0; i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
        uintptr_t address = library.bias + segment->p_vaddr;
        if (segment->p_type == PT_DYNAMIC) {
            library.dynamic = read_dynamic(library.bias, (void *)address);
        } else if (segment->p_type == PT_LOAD && segment->p_flags & PF_X) {
            library.code = address;
        } else if (segment->p_type == PT_GNU_RELRO) {
            library.sealed_begin = address;
            library.sealed_end = address + segment->p_memsz;
        }
    }
    return library;
}

/* The entries of these lists are linked by distances, of which the last is 0. */
static const void *following(const void *entry, size_t distance)
{
    return distance ? (const char *)entry + distance : NULL;
}

const char *library_needed_version(const struct dynamic_section *dynamic, size_t symbol)
{
    for (const ElfW(Verneed) *file = dynamic->versions ? dynamic->needs : NULL; file;
         file = following(file, file->vn_next))
        for (const ElfW(Vernaux) *version = following(file, file->vn_aux); version;
             version = following(version, version->vna_next))
            if (version->vna_other == dynamic->versions[symbol])
                return dynamic->names + version->vna_name;
    return NULL;
}

bool library_store(const struct library *library, const void **place, const void *target)
{
    uintptr_t page_bytes = getpagesize(), page = (uintptr_t)place & -page_bytes;
    bool is_sealed =
        page >= (library->sealed_begin & -page_bytes) && page < (library->sealed_end & -page_bytes);
    if (is_sealed && mprotect((void *)page, page_bytes, PROT_READ | PROT_WRITE) != 0)
        return false;
    *place = target;
    if (is_sealed)
        mprotect((void *)page, page_bytes, PROT_READ);
    return true;
}

void *library_bound_function(uintptr_t code, const char *name_start)
{
    Dl_info where;
    struct link_map *library;
    if (!dladdr1((void *)code, &where, (void **)&library, RTLD_DL_LINKMAP) || !library->l_ld)
        return NULL;
    struct dynamic_section section = read_dynamic(library->l_addr, library->l_ld);
    if (!section.calls.at || !section.symbols || !section.names)
        return NULL;
    const struct unwind_module *caller = unwind_module_at(code);
    const struct unwind_module *recorder = unwind_module_at((uintptr_t)library_bound_function);
    for (size_t i = 0; i < section.calls.count; i++) {
        const ElfW(Rela) *call = &section.calls.at[i];
        const char *name = section.names + section.symbols[ELF64_R_SYM(call->r_info)].st_name;
        if (strncmp(name, name_start, strlen(name_start)) != 0)
            continue;
        /* A call that is not bound yet leads back into its own library. */
        uintptr_t target = *(uintptr_t *)(library->l_addr + call->r_offset);
        const struct unwind_module *module = unwind_module_at(target);
        if (module && module != caller && module != recorder)
            return (void *)target;
    }
    return NULL;
}
