/* Reaches one MPI call by many paths, some of which look alike on the stack. */
#include "known.h"

#include <alloca.h>

enum { ROUNDS = 100 };

static volatile int rounds = ROUNDS, three = 3;

NOINLINE static void meet(void)
{
    MPI_Barrier(MPI_COMM_WORLD);
    KEEP_FRAME();
}

/* These two have frames of one size. The comments keep the compiler from merging them. */
NOINLINE static void left(void)
{
    meet();
    __asm__ volatile("# left");
}

NOINLINE static void right(void)
{
    meet();
    __asm__ volatile("# right");
}

static inline __attribute__((always_inline)) void inlined(void)
{
    meet();
    KEEP_FRAME();
}

NOINLINE static void recurse(int depth)
{
    if (depth > 1)
        recurse(depth - 1);
    else
        meet();
    KEEP_FRAME();
}

/* Always calls from the same depth, and leaves the stack that it skips untouched. So after the
 * detour, the direct call finds all the detour's return addresses still in their slots. */
NOINLINE static void reach_down(uintptr_t floor)
{
    char *space = alloca((uintptr_t)__builtin_frame_address(0) - floor);
    meet();
    __asm__ volatile("" ::"r"(space));
}

NOINLINE static void detour(uintptr_t floor)
{
    char padding[1024];
    reach_down(floor);
    __asm__ volatile("" ::"r"(padding));
}

NOINLINE static void variable_frames(void)
{
    static void (*const volatile routes[])(uintptr_t) = {detour, detour, reach_down};
    uintptr_t floor = (uintptr_t)__builtin_frame_address(0) - 16384;
    for (int i = 0; i < three * rounds; i++)
        routes[i % 3](floor);
    KEEP_FRAME();
}

int main(void)
{
    MPI_Init(NULL, NULL);
    for (int round = 0; round < rounds; round++) {
        left();
        right();
        right();
        inlined();
        recurse(1 + round % 2 * three);
    }
    variable_frames();
    MPI_Finalize();
    return 0;
}
