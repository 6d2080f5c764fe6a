#include "adapters/libraries.h"

#include "unwind/unwind.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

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
struct dynamic_section library_read_dynamic(uintptr_t bias, const ElfW(Dyn) * entry)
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
        else if (entry->d_tag == DT_TEXTREL)
            section.patches_code = true;
    }
    return section;
}

void *library_bound_function(uintptr_t code, const char *name_start)
{
    Dl_info where;
    struct link_map *library;
    if (!dladdr1((void *)code, &where, (void **)&library, RTLD_DL_LINKMAP) || !library->l_ld)
        return NULL;
    struct dynamic_section section = library_read_dynamic(library->l_addr, library->l_ld);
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
