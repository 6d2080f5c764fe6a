/* A library that is opened with RTLD_DEEPBIND prefers its own dependencies to the recorder, so its
 * calls of MPI, OpenMP, libsde and libc would go by unseen. This binds them to the wrappers after
 * all, wherever a wrapper leads to the very function that the library would have got.
 *
 * That must happen after relocation and before the constructors. The start-up code of every library
 * calls __gmon_start__ at just that moment, if anyone defines it. */
#include "adapters/libraries.h"
#include "adapters/sde/real.h"
#include "record/next.h"
#include "record/recorder.h"
#include "unwind/unwind.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* For dlopen_x86_64.S. Each returns the function to go on to. */
void *deep_binding_before_dlopen(const char *file, int mode);
void *deep_binding_before_dlmopen(Lmid_t space, const char *file, int mode);

/* NOLINTBEGIN(*reserved-identifier) */
EXPORTED void __gmon_start__(void);
/* NOLINTEND(*reserved-identifier) */

/* The deep dlopen that this thread has begun. It may have failed since, or loaded nothing. */
static __thread struct {
    uint64_t name_hash; /* or 0 */
    unsigned long long loads_before;
} opening;

struct census {
    unsigned long long loads;
    size_t count, room;
    struct library *libraries; /* in order of loading, as far as there is room */
};

struct rebinding {
    const struct census *census;
    const struct unwind_module *recorder;
    void *own_handle, *scope;
    const struct unwind_module *agreed; /* the wrappers are known to find what this one defines */
    const char *missed;                 /* a function that had to be left as it was */
};

static uint64_t hash_of_name(const char *path)
{
    uint64_t hash = 1;
    for (const char *c = basename(path); *c; c++)
        hash = hash * 131 + (unsigned char)*c;
    return hash ?: 1;
}

static int count_library(struct dl_phdr_info *info, size_t size, void *context)
{
    (void)size;
    struct census *census = context;
    census->loads = info->dlpi_adds;
    if (census->count < census->room)
        census->libraries[census->count] = library_of(info);
    census->count++;
    return 0;
}

static void note_unseen(const char *file, const char *how, const char *calls)
{
    char sentence[PATH_MAX + 256];
    snprintf(sentence, sizeof sentence,
             "%.*s was opened with %s, so its calls of %.80s were not recorded.", PATH_MAX, file,
             how, calls);
    recorder_note(sentence);
}

static void *find(void *handle, const char *name, const char *version)
{
    return (version ? dlvsym(handle, name, version) : NULL) ?: dlsym(handle, name);
}

/* What the loader would have bound the reference to in an ordinary library, if that is ours. A
 * reference without a version gets the recorder's first. */
static void *wrapper_for(const struct rebinding *work, const char *name, const char *version)
{
    if (!unwind_find_export(work->recorder, name, NULL))
        return NULL;
    void *versioned = dlvsym(work->own_handle, name, version ?: "NACRE_MPI");
    void *found[] = {versioned, dlsym(work->own_handle, name)};
    for (size_t i = 0; i < sizeof found / sizeof *found; i++)
        if (unwind_module_at((uintptr_t)found[i]) == work->recorder)
            return found[i];
    return NULL;
}

/* Where a wrapper finds what the global scope lacks. To ask the loader would take a dlopen of each
 * library, and that runs any constructors that have yet to have their turn. */
static const struct unwind_module *first_to_export(const struct rebinding *work, const char *name)
{
    for (size_t i = 0; i < work->census->room; i++) {
        const struct library *library = &work->census->libraries[i];
        const struct unwind_module *module = unwind_module_at(library->code);
        if (*library->path && module && module != work->recorder &&
            unwind_find_export(module, name, NULL))
            return module;
    }
    return NULL;
}

static bool wrapper_leads_to(struct rebinding *work, const char *name, const char *version,
                             void *function)
{
    void *global = find(RTLD_NEXT, name, version);
    if (global)
        return global == function;
    /* This search is slow, and a binding of MPI has hundreds of references. */
    const struct unwind_module *module = unwind_module_at((uintptr_t)function);
    if (module && module == work->agreed)
        return true;
    if (!module || first_to_export(work, name) != module)
        return false;
    work->agreed = module;
    return true;
}

/* LLVM's OpenMP runtime has one that is there to be replaced. */
static bool is_stand_in_for_tool(const struct library *library, size_t index, const void *function)
{
    const ElfW(Sym) *symbol = &library->dynamic.symbols[index];
    return ELF64_ST_BIND(symbol->st_info) == STB_WEAK &&
           (uintptr_t)function == library->bias + symbol->st_value &&
           strcmp(library->dynamic.names + symbol->st_name, "ompt_start_tool") == 0;
}

static void rebind_each(struct rebinding *work, const struct library *library,
                        struct relocations references)
{
    const struct dynamic_section *dynamic = &library->dynamic;
    for (size_t i = references.first; references.at && i < references.count; i++) {
        const ElfW(Rela) *reference = &references.at[i];
        size_t symbol = ELF64_R_SYM(reference->r_info), type = ELF64_R_TYPE(reference->r_info);
        if (!symbol || reference->r_addend ||
            (type != R_X86_64_JUMP_SLOT && type != R_X86_64_GLOB_DAT && type != R_X86_64_64))
            continue;
        const char *name = dynamic->names + dynamic->symbols[symbol].st_name;
        const char *version = library_needed_version(dynamic, symbol);
        void *wrapper = wrapper_for(work, name, version);
        /* What its own scope lacks, the loader has sought in the global one, and found ours. */
        void *function = wrapper ? find(work->scope, name, version) : NULL;
        if (!function || function == wrapper)
            continue;
        bool is_harmless = is_stand_in_for_tool(library, symbol, function) ||
                           wrapper_leads_to(work, name, version, function);
        if (dynamic->patches_code || !is_harmless ||
            !library_store(library, (void *)(library->bias + reference->r_offset), wrapper))
            work->missed = work->missed ?: name;
    }
}

/* The first is the one that was asked for, and all of them have its scope. */
static void rebind_all(const struct census *census, size_t first)
{
    const struct library *libraries = &census->libraries[first];
    size_t count = census->room - first;
    struct rebinding work = {.census = census,
                             .recorder = unwind_module_at((uintptr_t)rebind_all),
                             .own_handle = library_open_at(rebind_all),
                             .scope = dlopen(libraries->path, RTLD_LAZY | RTLD_NOLOAD)};
    for (size_t i = 0; work.recorder && work.own_handle && work.scope && i < count; i++) {
        if (libraries[i].dynamic.symbols) {
            rebind_each(&work, &libraries[i], libraries[i].dynamic.data);
            rebind_each(&work, &libraries[i], libraries[i].dynamic.calls);
        }
    }
    if (work.missed) {
        char calls[128];
        snprintf(calls, sizeof calls, "%.50s and the like", work.missed);
        note_unseen(libraries->path, "RTLD_DEEPBIND", calls);
    }
    if (work.scope)
        NEXT(dlclose)(work.scope);
    /* Only here: after a dlopen that has failed, its error must outlast what libc loads. */
    dlerror();
}

/* The loader's lock is held, so the list stands still. */
static void rebind_new_libraries(uint64_t name_hash, unsigned long long loads_before)
{
    struct census before = {0};
    dl_iterate_phdr(count_library, &before);
    struct census census = {.room = before.count,
                            .libraries = calloc(before.count + 1, sizeof *census.libraries)};
    if (!census.libraries)
        return;
    dl_iterate_phdr(count_library, &census);
    size_t added = census.loads - loads_before;
    for (size_t i = added < census.room ? census.room - added : 0; i < census.room; i++)
        if (hash_of_name(census.libraries[i].path) == name_hash) {
            rebind_all(&census, i);
            break;
        }
    free(census.libraries);
}

static void before_constructors(void)
{
    uint64_t name_hash = opening.name_hash;
    if (!name_hash)
        return;
    opening.name_hash = 0;
    int saved_errno = errno;
    real_is_searching = true; /* or dlsym would answer with wrappers */
    rebind_new_libraries(name_hash, opening.loads_before);
    real_is_searching = false;
    errno = saved_errno;
}

/* NOLINTNEXTLINE(*reserved-identifier) */
void __gmon_start__(void) __attribute__((alias("before_constructors")));

static void begin_opening(const char *file, int mode)
{
    if (!file || mode & RTLD_NOLOAD)
        return;
    opening.name_hash = 0;
    if (!(mode & RTLD_DEEPBIND) || !recorder_active())
        return;
    if (dlsym(RTLD_DEFAULT, "__gmon_start__") != before_constructors) {
        note_unseen(file, "RTLD_DEEPBIND by a program that is built for gprof",
                    "MPI, OpenMP, libsde and libc");
        return;
    }
    struct census census = {0};
    dl_iterate_phdr(count_library, &census);
    opening.name_hash = hash_of_name(file);
    opening.loads_before = census.loads;
}

void *deep_binding_before_dlopen(const char *file, int mode)
{
    begin_opening(file, mode);
    return NEXT(dlopen);
}

/* Another namespace has a libc of its own and no recorder, and a wrapper can lead to only one. */
void *deep_binding_before_dlmopen(Lmid_t space, const char *file, int mode)
{
    if (space == LM_ID_BASE)
        begin_opening(file, mode);
    else if (file && !(mode & RTLD_NOLOAD) && recorder_active())
        note_unseen(file, "dlmopen",
                    "MPI, OpenMP, libsde and libc, and any threads that it starts,");
    return NEXT(dlmopen);
}
