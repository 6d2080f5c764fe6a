/* A program may ask whether it has MPI, or one of its newer functions, by testing a weak reference,
 * and the loader will have bound that to our stub. Where nothing is behind the stub, this puts back
 * the null that the program would have seen. The same goes for libsde. */
#include "adapters/libraries.h"
#include "adapters/mpi/dispatch.h"
#include "record/hooks.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdlib.h>

struct reference {
    struct reference *next;
    struct library object;
    const char **place, *name;
};

static int list_references(struct dl_phdr_info *info, size_t size, void *context)
{
    (void)size;
    struct reference **list = context;
    struct library object = library_of(info);
    struct relocations data = object.dynamic.data;
    if (!data.at || !object.dynamic.symbols || object.dynamic.patches_code)
        return 0;
    for (size_t i = data.first; i < data.count; i++) {
        const ElfW(Sym) *symbol = &object.dynamic.symbols[ELF64_R_SYM(data.at[i].r_info)];
        if (ELF64_ST_BIND(symbol->st_info) != STB_WEAK || symbol->st_shndx != SHN_UNDEF)
            continue;
        const char **place = (const char **)(object.bias + data.at[i].r_offset);
        bool is_ours =
            (*place >= mpi_stubs_begin && *place < mpi_stubs_end) || sde_is_wrapper(*place);
        struct reference *found = is_ours ? malloc(sizeof *found) : NULL;
        if (found) {
            *found =
                (struct reference){*list, object, place, object.dynamic.names + symbol->st_name};
            *list = found;
        }
    }
    return 0;
}

/* They are listed first, because dlsym must not be called from inside dl_iterate_phdr. */
void mpi_clear_weak_references(void *library)
{
    struct reference *list = NULL;
    dl_iterate_phdr(list_references, &list);
    for (struct reference *next; list; list = next) {
        next = list->next;
        if (!dlsym(sde_is_wrapper(*list->place) ? RTLD_NEXT : library, list->name)) {
            dlerror();
            library_store(&list->object, (const void **)list->place, NULL);
        }
        free(list);
    }
}

__attribute__((constructor)) static void clear_at_start(void)
{
    int saved_errno = errno;
    mpi_clear_weak_references(RTLD_NEXT);
    errno = saved_errno;
}
