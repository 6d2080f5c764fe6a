/* Two ranks in lockstep, with one cause of waiting on rank 1, or none. Usage: causes SCENE STEPS */
#include "known.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { PAGE_BYTES = 4096, SCRATCH_BYTES = 512 * PAGE_BYTES };

/* Stretches each step alike on both ranks, so that steps never fall into time with the sampling. */
static double pace;
static int step, guilty_line;

NOINLINE static void hot_spot(void)
{
    WORK(1.5 * pace);
}

NOINLINE static void trade(void)
{
    int in, out = 0;
    TIMED(MPI_Sendrecv(&out, 1, MPI_INT, !rank, 0, &in, 1, MPI_INT, !rank, 0, MPI_COMM_WORLD,
                       MPI_STATUS_IGNORE));
}

NOINLINE static void agree(void)
{
    int in, out = 0;
    TIMED(MPI_Allreduce(&out, &in, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD));
}

NOINLINE static void adapt(void)
{
    WORK(0.2 * pace);
    if (rank == 1) {
        guilty_line = __LINE__ + 1;
        WORK(0.5 * pace);
    }
}

static void short_steps(void)
{
    hot_spot();
    adapt();
    trade();
}

NOINLINE static void rebuild(void)
{
    WORK(3 * pace);
}

static void every_tenth_step(void)
{
    hot_spot();
    if (rank == 1 && step % 10 == 9)
        rebuild();
    agree();
}

/* Both ranks do the same writes, but rank 1 has given its pages back. */
NOINLINE static void fill_scratch(void)
{
    static _Alignas(PAGE_BYTES) volatile char scratch[SCRATCH_BYTES];
    if (step == 0)
        madvise((void *)scratch, sizeof scratch, MADV_NOHUGEPAGE);
    if (rank == 1)
        madvise((void *)scratch, sizeof scratch, MADV_DONTNEED);
    for (size_t i = 0; i < sizeof scratch; i += PAGE_BYTES)
        scratch[i] = 1;
}

static void page_faults(void)
{
    hot_spot();
    fill_scratch();
    trade();
}

enum { PHASES = 32, GUILTY_PHASE = 25 };
static const double PHASE_MS = 0.0625;
static double extra_ms[40];

#define EIGHT(X, a) X(a##0) X(a##1) X(a##2) X(a##3) X(a##4) X(a##5) X(a##6) X(a##7)
#define EACH_PHASE(X) EIGHT(X, ) EIGHT(X, 1) EIGHT(X, 2) EIGHT(X, 3)
#define CALL_PHASE(n) phase_##n();
#define DEFINE_PHASE(n)                                                                            \
    NOINLINE static void phase_##n(void)                                                           \
    {                                                                                              \
        WORK((PHASE_MS + extra_ms[n]) * pace);                                                     \
    }

EACH_PHASE(DEFINE_PHASE)

static void balanced(void)
{
    EACH_PHASE(CALL_PHASE)
    agree();
}

static void one_of_many(void)
{
    extra_ms[GUILTY_PHASE] = rank == 1 ? 0.07 * PHASES * PHASE_MS : 0;
    balanced();
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*take_step)(void);
    } scenes[] = {{"short_steps", short_steps},
                  {"every_tenth_step", every_tenth_step},
                  {"page_faults", page_faults},
                  {"balanced", balanced},
                  {"one_of_many", one_of_many}};
    void (*take_step)(void) = NULL;
    for (size_t i = 0; argc == 3 && i < sizeof scenes / sizeof *scenes; i++)
        if (strcmp(argv[1], scenes[i].name) == 0)
            take_step = scenes[i].take_step;
    if (!take_step)
        return 2;

    unsigned short seed[3] = {1, 2, 3};
    int steps = atoi(argv[2]);
    begin_program();
    for (step = 0; step < steps; step++) {
        pace = 0.8 + 0.4 * erand48(seed);
        take_step();
    }
    print_stopwatch("waited");
    print_fact("guilty_line", guilty_line);
    end_program();
    return 0;
}
