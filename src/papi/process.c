/* The process's executable, libraries and use of memory. */
#include "format/grow.h"
#include "papi/library.h"
#include "papi/system_files.h"

#include <errno.h>
#include <link.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void widen(vptr_t *start, vptr_t *end, uintptr_t from, uintptr_t to)
{
    if (!*end)
        *start = (vptr_t)from;
    *end = (vptr_t)to; /* segments are in the order of their addresses */
}

static void describe_module(const struct dl_phdr_info *module, PAPI_address_map_t *map)
{
    memset(map, 0, sizeof *map);
    COPY_TEXT(map->name, module->dlpi_name);
    for (size_t i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
        uintptr_t start = module->dlpi_addr + segment->p_vaddr, end = start + segment->p_filesz;
        if (segment->p_type != PT_LOAD)
            continue;
        if (segment->p_flags & PF_X) {
            widen(&map->text_start, &map->text_end, start, end);
        } else if (segment->p_flags & PF_W) {
            widen(&map->data_start, &map->data_end, start, end);
            map->bss_start = (vptr_t)end;
            map->bss_end = (vptr_t)(start + segment->p_memsz);
        }
    }
}

static PAPI_exe_info_t executable;

static int take_first(struct dl_phdr_info *module, size_t size, void *map)
{
    (void)size;
    describe_module(module, map);
    return 1;
}

static void describe_executable(void)
{
    dl_iterate_phdr(take_first, &executable.address_info);
    if (readlink("/proc/self/exe", executable.fullname, sizeof executable.fullname - 1) < 0)
        COPY_TEXT(executable.fullname, program_invocation_name);
    char name[sizeof executable.fullname];
    COPY_TEXT(name, basename(executable.fullname));
    COPY_TEXT(executable.address_info.name, name);
}

const PAPI_exe_info_t *PAPI_get_executable_info(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, describe_executable);
    return PAPI_is_initialized() ? &executable : NULL;
}

/* A list is kept for good once it has been handed out, since any thread may still be reading it. */
struct library_list {
    struct library_list *earlier;
    PAPI_shlib_info_t info;
};

static int append_library(struct dl_phdr_info *module, size_t size, void *argument)
{
    (void)size;
    PAPI_shlib_info_t *info = argument;
    if (!strchr(module->dlpi_name, '/')) /* the executable, or the vDSO */
        return 0;
    PAPI_address_map_t *maps = grown_by_one(info->map, info->count, sizeof *maps);
    if (!maps)
        return 1;
    info->map = maps;
    describe_module(module, &maps[info->count]);
    info->count += maps[info->count].text_end != NULL;
    return 0;
}

static bool are_equal(const PAPI_shlib_info_t *a, const PAPI_shlib_info_t *b)
{
    return a->count == b->count &&
           (a->count == 0 || memcmp(a->map, b->map, a->count * sizeof *a->map) == 0);
}

const PAPI_shlib_info_t *PAPI_get_shared_lib_info(void)
{
    static struct library_list *lists;
    struct library_list *fresh = PAPI_is_initialized() ? calloc(1, sizeof *fresh) : NULL;
    if (!fresh)
        return NULL;
    struct library_list *list = NULL;
    if (dl_iterate_phdr(append_library, &fresh->info) == 0) {
        library_lock();
        for (list = lists; list && !are_equal(&list->info, &fresh->info);)
            list = list->earlier;
        if (!list) {
            fresh->earlier = lists;
            list = lists = fresh;
        }
        library_unlock();
    }
    if (list != fresh) {
        free(fresh->info.map);
        free(fresh);
    }
    return list ? &list->info : NULL;
}

int PAPI_get_dmem_info(PAPI_dmem_info_t *info)
{
    char status[8192];
    if (!info)
        return reported(PAPI_EINVAL);
    if (!system_text(status, sizeof status, "/proc/self/status"))
        return reported(PAPI_ESYS);
    *info = (PAPI_dmem_info_t){
        .peak = number_after(status, "\nVmPeak:"),
        .size = number_after(status, "\nVmSize:"),
        .resident = number_after(status, "\nVmRSS:"),
        .high_water_mark = number_after(status, "\nVmHWM:"),
        .shared = number_after(status, "\nRssFile:") + number_after(status, "\nRssShmem:"),
        .text = number_after(status, "\nVmExe:"),
        .library = number_after(status, "\nVmLib:"),
        .heap = number_after(status, "\nVmData:"),
        .locked = number_after(status, "\nVmLck:"),
        .stack = number_after(status, "\nVmStk:"),
        .pagesize = sysconf(_SC_PAGESIZE),
        .pte = number_after(status, "\nVmPTE:"),
    };
    return PAPI_OK;
}
