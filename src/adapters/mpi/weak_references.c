/* A program may ask whether it has MPI by testing a weak reference, and the loader will have bound
 * that to our stub. Where no MPI is behind the stub, this puts back the null that the program would
 * have seen. */
#include "adapters/mpi/dispatch.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

struct object {
    uintptr_t bias;
    const ElfW(Rela) * relocations;
    size_t first, count; /* those before the first name no symbol */
    const ElfW(Sym) * symbols;
    bool patches_code; /* its references may lie in pages that must stay as they are */
    uintptr_t sealed_begin, sealed_end; /* made read-only after relocation */
};

/* The loader has added the bias to these addresses, except in a section that it cannot write. */
static void read_dynamic_section(struct object *object, const ElfW(Dyn) * entry)
{
    for (; entry->d_tag != DT_NULL; entry++) {
        uintptr_t value = entry->d_un.d_val;
        void *address = (void *)(value < object->bias ? value + object->bias : value);
        if (entry->d_tag == DT_RELA)
            object->relocations = address;
        else if (entry->d_tag == DT_SYMTAB)
            object->symbols = address;
        else if (entry->d_tag == DT_RELASZ)
            object->count = value / sizeof *object->relocations;
        else if (entry->d_tag == DT_RELACOUNT)
            object->first = value;
        else if (entry->d_tag == DT_TEXTREL)
            object->patches_code = true;
    }
}

static void clear(const struct object *object, const char **place)
{
    uintptr_t page_bytes = getpagesize(), page = (uintptr_t)place & -page_bytes;
    bool is_sealed =
        page >= (object->sealed_begin & -page_bytes) && page < (object->sealed_end & -page_bytes);
    if (is_sealed && mprotect((void *)page, page_bytes, PROT_READ | PROT_WRITE) != 0)
        return;
    *place = NULL;
    if (is_sealed)
        mprotect((void *)page, page_bytes, PROT_READ);
}

static int clear_in_object(struct dl_phdr_info *info, size_t size, void *unused)
{
    (void)size, (void)unused;
    struct object object = {.bias = info->dlpi_addr};
    for (int i = 0; i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
        uintptr_t address = object.bias + segment->p_vaddr;
        if (segment->p_type == PT_DYNAMIC) {
            read_dynamic_section(&object, (void *)address);
        } else if (segment->p_type == PT_GNU_RELRO) {
            object.sealed_begin = address;
            object.sealed_end = address + segment->p_memsz;
        }
    }
    if (!object.relocations || !object.symbols || object.patches_code)
        return 0;
    for (size_t i = object.first; i < object.count; i++) {
        const ElfW(Sym) *symbol = &object.symbols[ELF64_R_SYM(object.relocations[i].r_info)];
        if (ELF64_ST_BIND(symbol->st_info) != STB_WEAK || symbol->st_shndx != SHN_UNDEF)
            continue;
        const char **place = (const char **)(object.bias + object.relocations[i].r_offset);
        if (*place >= mpi_stubs_begin && *place < mpi_stubs_end)
            clear(&object, place);
    }
    return 0;
}

__attribute__((constructor)) static void clear_weak_references(void)
{
    int saved_errno = errno;
    if (!dlsym(RTLD_NEXT, "MPI_Init") && !dlsym(RTLD_NEXT, "PMPI_Init")) {
        dlerror();
        dl_iterate_phdr(clear_in_object, NULL);
    }
    errno = saved_errno;
}
