#include "adapters/openmp/gomp_runtime.h"

#include "adapters/libraries.h"
#include "record/memory.h"
#include "unwind/unwind.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

/* Modules beyond this many share entries, and may be looked up again. */
enum { MODULE_ENTRIES = 1024 };

/* These are never freed, and their libraries never closed. */
struct known_runtime {
    struct gomp_runtime runtime;
    void *library;
    struct known_runtime *next;
};

struct binding {
    const struct unwind_module *module;
    const struct gomp_runtime *runtime; /* NULL if the module uses none */
};

const struct gomp_runtime *gomp_linked_runtime;
__thread const struct gomp_runtime *gomp_thread_runtime;
__thread const void *gomp_served_body;

static struct known_runtime *known_runtimes;
static struct binding *bindings[MODULE_ENTRIES];

/* Every runtime has it, and it is not wrapped. */
static const char landmark[] = "GOMP_single_start";
extern bool GOMP_single_start(void) __attribute__((weak, visibility("default")));

static const struct gomp_runtime *runtime_at(void *function)
{
#define GOMP_SYMBOL(name, version) {#name, VERSION_##version},
    static const struct {
        const char *name, *version;
    } symbols[] = {GOMP_FUNCTIONS(GOMP_SYMBOL)};
    void *library = library_open_at(function);
    /* A program without OpenMP may have stand-ins for the omp_ functions. */
    if (!library || !dlsym(library, landmark))
        return NULL;
    struct known_runtime *known = __atomic_load_n(&known_runtimes, __ATOMIC_ACQUIRE);
    for (; known; known = known->next)
        if (known->library == library)
            return &known->runtime;
    if (!(known = pages_take(sizeof *known)))
        return NULL;
    known->library = library;
    known->runtime.is_recorded = !dlsym(library, "__kmpc_fork_call");
    for (int slot = 0; slot < GOMP_SLOT_COUNT; slot++) {
        /* Another tool may have been preloaded after us, with wrappers that have no versions. */
        void *own = dlvsym(library, symbols[slot].name, symbols[slot].version);
        void *usual = dlsym(library, symbols[slot].name);
        void *next =
            function == dlsym(RTLD_NEXT, landmark) ? dlsym(RTLD_NEXT, symbols[slot].name) : NULL;
        known->runtime.functions[slot] = next && next != usual ? next : own ? own : usual;
    }
    known->next = __atomic_load_n(&known_runtimes, __ATOMIC_ACQUIRE);
    while (!__atomic_compare_exchange_n(&known_runtimes, &known->next, known, true,
                                        __ATOMIC_RELEASE, __ATOMIC_ACQUIRE)) {
    }
    return &known->runtime;
}

/* The loader looks in the global scope first, as that was when it bound the library. So what it has
 * bound already is the surest guide. */
static const struct gomp_runtime *runtime_of_library(uintptr_t code)
{
    const struct gomp_runtime *runtime = runtime_at(library_bound_function(code, "omp_"));
    if (!runtime)
        runtime = runtime_at(library_bound_function(code, "GOMP_"));
    if (!runtime)
        runtime = runtime_at(dlsym(RTLD_NEXT, landmark));
    void *library = runtime ? NULL : library_open_at((void *)code);
    if (library) {
        runtime = runtime_at(dlsym(library, landmark));
        dlclose(library);
    }
    return runtime;
}

static const struct gomp_runtime *runtime_of_module(uintptr_t code)
{
    const struct unwind_module *module = unwind_module_at(code);
    struct binding **entry = &bindings[module ? module->id % MODULE_ENTRIES : 0];
    struct binding *binding = __atomic_load_n(entry, __ATOMIC_ACQUIRE);
    if (module && binding && binding->module == module)
        return binding->runtime;
    if (module && module == unwind_module_at((uintptr_t)runtime_of_module))
        return NULL;
    int saved_errno = errno;
    const struct gomp_runtime *runtime = runtime_of_library(code);
    if (module && (binding = pages_take(sizeof *binding))) {
        *binding = (struct binding){module, runtime};
        __atomic_store_n(entry, binding, __ATOMIC_RELEASE);
    }
    dlerror();
    errno = saved_errno;
    return runtime;
}

const struct gomp_runtime *gomp_find_runtime(uintptr_t code)
{
    const struct gomp_runtime *runtime = runtime_of_module(code);
    if (runtime || (runtime = gomp_thread_runtime))
        return gomp_thread_runtime = runtime;
    int saved_errno = errno;
    if (!(runtime = runtime_at(library_find_anywhere(landmark)))) {
        /* Without the wrapper, the loader would have ended the program in the same way. */
        dprintf(STDERR_FILENO, "nacre: the program calls OpenMP, which no library defines\n");
        _exit(127);
    }
    dlerror();
    errno = saved_errno;
    return gomp_thread_runtime = runtime;
}

__attribute__((constructor)) static void find_linked_runtime(void)
{
    /* A lookup that fails would start up the program's allocator. */
    if (!GOMP_single_start)
        return;
    int saved_errno = errno;
    gomp_linked_runtime = runtime_at(dlsym(RTLD_NEXT, landmark));
    dlerror();
    errno = saved_errno;
}
