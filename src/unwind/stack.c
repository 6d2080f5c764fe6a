#include "unwind/stack.h"

#include <link.h>
#include <pthread.h>
#include <sys/auxv.h>
#include <sys/resource.h>

enum { LOADER_ENTRY_BYTES = 80 };

/* How much of an unlimited stack is taken to be free of other mappings. */
static const uintptr_t MOST_STACK_BYTES = (uintptr_t)64 << 30;

extern void __tsan_init(void) __attribute__((weak, visibility("default")));

static struct unwind_stack main_stack;
static uintptr_t fiber_root;

/* libc would parse /proc/self/maps for this. The kernel puts the program's name at the very top of
 * the stack, and keeps other mappings out of the range that the limit allows. */
static void find_main_stack(void)
{
    struct rlimit limit;
    uintptr_t random_bytes = getauxval(AT_RANDOM), name = getauxval(AT_EXECFN);
    if (getrlimit(RLIMIT_STACK, &limit) != 0 || name < random_bytes)
        return;
    uintptr_t size = limit.rlim_cur < MOST_STACK_BYTES ? limit.rlim_cur : MOST_STACK_BYTES;
    main_stack = (struct unwind_stack){name - size + 2 * PAGE_BYTES, random_bytes};
}

/* libc does not export the function, but shows it in a context that need never run. */
static void find_fiber_root(void)
{
    uintptr_t stack[32];
    ucontext_t context = {.uc_stack = {.ss_sp = stack, .ss_size = sizeof stack}};
    makecontext(&context, find_fiber_root, 0);
    fiber_root = context_return_address(&context);
}

void stack_start(void)
{
    find_main_stack();
    find_fiber_root();
}

bool stack_is_fiber_root(uintptr_t pc)
{
    return pc == fiber_root;
}

bool stack_is_loader_root(const struct module *module, uintptr_t address)
{
    return module->public.bias == _r_debug.r_ldbase &&
           address - module->entry_point < LOADER_ENTRY_BYTES;
}

void unwind_stack_find(struct unwind_stack *stack)
{
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    if (here >= main_stack.low && here < main_stack.high) {
        *stack = main_stack;
        return;
    }
    *stack = (struct unwind_stack){0};
    pthread_attr_t attributes;
    /* This allocates, and ThreadSanitizer's malloc crashes in a thread that it has yet to set up.
     */
    if (__tsan_init || pthread_getattr_np(pthread_self(), &attributes) != 0)
        return;
    void *low;
    size_t size;
    if (pthread_attr_getstack(&attributes, &low, &size) == 0)
        *stack = (struct unwind_stack){(uintptr_t)low, (uintptr_t)low + size};
    pthread_attr_destroy(&attributes);
}
