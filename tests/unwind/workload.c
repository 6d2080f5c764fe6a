/* Frames of many shapes, for the tests to step through at each level of optimisation. */
#include <alloca.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define NOINLINE __attribute__((noinline))

void plain_frames(void);
void library_calls(void);
void realigned_frames(void);
void noreturn_call(void);
void read_clock(void);

static volatile long sink;
static volatile int count = 12;

NOINLINE static long fibonacci(int n)
{
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

NOINLINE static long many_arguments(long a, long b, long c, long d, long e, long f, long g, long h)
{
    long first = fibonacci((int)a), second = fibonacci((int)b);
    return first * c + second * d + e * f + g * h + fibonacci(2);
}

NOINLINE static void fill(volatile char *bytes, int size)
{
    for (int i = 0; i < size; i++)
        bytes[i] = (char)(i + sink);
}

NOINLINE static void variable_frames(int size)
{
    char array[size];
    fill(array, size);
    if (size > 3)
        variable_frames(size / 2);
    fill(alloca(size + 40), size);
}

NOINLINE static void large_frame(void)
{
    char array[100000];
    fill(array, count);
}

NOINLINE static void tail_call(int size)
{
    sink = fibonacci(3);
    variable_frames(size);
}

void plain_frames(void)
{
    sink = fibonacci(count);
    sink = many_arguments(count / 4, 4, sink, sink, sink, sink, sink, sink);
    large_frame();
    tail_call(count);
}

static int compare(const void *left, const void *right)
{
    return strcmp(left, right);
}

void library_calls(void)
{
    char words[6][24];
    for (int i = 0; i < 6; i++)
        snprintf(words[i], sizeof *words, "%g", 1.0 / (count + i));
    qsort(words, 6, sizeof *words, compare);
    sink = (long)strtod(words[0], NULL);
}

/* With an over-aligned local, a variable size and arguments on the stack, GCC needs a register to
 * find the arguments, and saves that in the frame. */
NOINLINE static void realigned(int size, long b, long c, long d, long e, long f, long g)
{
    _Alignas(64) char aligned[64];
    char array[size];
    fill(aligned, 4);
    fill(array, size);
    if (size > 3)
        realigned(size / 2, sink, sink, sink, sink, sink, sink);
    sink = b + c + d + e + f + g;
}

void realigned_frames(void)
{
    char array[count]; /* so that a wrong bp in the callee shows */
    realigned(count, sink, sink, sink, sink, sink, sink);
    fill(array, count);
}

static jmp_buf escape;

NOINLINE _Noreturn static void leave(void)
{
    sink = fibonacci(5);
    longjmp(escape, 1);
}

NOINLINE static void ends_in_a_call(void)
{
    char array[40];
    fill(array, 4);
    leave();
}

void noreturn_call(void)
{
    if (!setjmp(escape))
        ends_in_a_call();
}

/* The coarse clock is read in so few instructions that no tick makes the vDSO start over. */
void read_clock(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    sink = now.tv_nsec;
}

__attribute__((constructor)) static void on_load(void)
{
    sink = fibonacci(4);
}

__attribute__((destructor)) static void on_unload(void)
{
    sink = fibonacci(4);
}
