/* A program may ask whether it has MPI by testing a weak reference, and the loader will have bound
 * that to our stub. Where no MPI is behind the stub, this puts back the null that the program would
 * have seen. */
#include "adapters/libraries.h"
#include "adapters/mpi/dispatch.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

struct object {
    uintptr_t bias;
    struct dynamic_section dynamic;
    uintptr_t sealed_begin, sealed_end; /* made read-only after relocation */
};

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
            object.dynamic = library_read_dynamic(object.bias, (void *)address);
        } else if (segment->p_type == PT_GNU_RELRO) {
            object.sealed_begin = address;
            object.sealed_end = address + segment->p_memsz;
        }
    }
    struct relocations data = object.dynamic.data;
    if (!data.at || !object.dynamic.symbols || object.dynamic.patches_code)
        return 0;
    for (size_t i = data.first; i < data.count; i++) {
        const ElfW(Sym) *symbol = &object.dynamic.symbols[ELF64_R_SYM(data.at[i].r_info)];
        if (ELF64_ST_BIND(symbol->st_info) != STB_WEAK || symbol->st_shndx != SHN_UNDEF)
            continue;
        const char **place = (const char **)(object.bias + data.at[i].r_offset);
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
