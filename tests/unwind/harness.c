#include "harness.h"

#include <dlfcn.h>
#include <execinfo.h>

struct unwind_stack main_stack;

int start_unwinder(void **state)
{
    (void)state;
    void *frame;
    backtrace(&frame, 1); /* its first call loads a library, which no handler may do */
    if (!unwind_start())
        return -1;
    unwind_stack_find(&main_stack);
    return 0;
}

struct unwind_walk *path_prepare(struct path *path)
{
    path->walk = (struct unwind_walk){
        .addresses = path->addresses, .capacity = MOST_FRAMES, .checks = path->checks};
    return &path->walk;
}

NOINLINE void path_capture(struct path *path)
{
    path->start = UNWIND_CALLER();
    unwind_from_caller(path_prepare(path), &main_stack, path->start);

    void *expected[MOST_FRAMES];
    int count = backtrace(expected, MOST_FRAMES), first = 0;
    while (first < count && (uintptr_t)expected[first] != path->start.pc)
        first++;
    path->matches_backtrace = path->walk.complete && count - first == (int)path->walk.depth;
    for (int i = first; i < count && path->matches_backtrace; i++)
        path->matches_backtrace = path->addresses[i - first] == (uintptr_t)expected[i] - 1;
}

void *library_open(const char *file)
{
    void *library = dlopen(file, RTLD_LAZY);
    if (!library)
        fail_msg("%s", dlerror());
    return library;
}

void *library_function(void *library, const char *name)
{
    void *function = dlsym(library, name);
    assert_non_null(function);
    return function;
}

void library_close(void *library)
{
    unwind_unload_begin();
    int status = dlclose(library);
    unwind_unload_end();
    assert_int_equal(status, 0);
}

uint64_t next_random(uint64_t *state)
{
    *state = *state * 6364136223846793005u + 1442695040888963407u;
    return *state ^ *state >> 32;
}
