/* Loops of many shapes. A comment "loop NAME" marks the line of a loop's test, and "in A B" a line
 * that lies in those loops of its function, outermost first. */
/* clang-format off */
#include <stdio.h>
#include <stdlib.h>

#define APART __attribute__((noinline))

#pragma GCC diagnostic ignored "-Wmissing-prototypes"

void note(long value);
__attribute__((noreturn)) void give_up(long value);

APART void vectorised(float *a, const float *b, const float *c, int n)
{
    note(n); /* in */
    for (int i = 0; i < n; i++) /* loop each */
        a[i] = b[i] * c[i] + 1; /* in each */
    note(0); /* in */
}

APART void product(double *c, const double *a, const double *b, int n)
{
    for (int i = 0; i < n; i++) { /* loop rows */
        note(i); /* in rows */
        for (int k = 0; k < n; k++) /* loop inner */
            for (int j = 0; j < n; j++) /* loop columns */
                c[i * n + j] += a[i * n + k] * b[k * n + j]; /* in rows inner columns */
    }
}

APART void unswitched(int *a, int n, int mode)
{
    for (int i = 0; i < n; i++) { /* loop modes */
        if (mode)
            a[i] *= 77; /* in modes */
        else
            a[i + n] ^= i; /* in modes */
    }
    for (int i = 0; i < n; i++) /* loop after */
        note(a[i]); /* in after */
}

static inline long sum(const int *row, int n)
{
    long total = 0;
    for (int i = 0; i < n; i++) /* loop terms */
        total += row[i] / 3; /* in terms */
    return total;
}

APART void inlining(int **rows, int n)
{
    note(sum(rows[n], n + 2)); /* in */
    for (int r = 0; r < n; r++) /* loop sums */
        note(sum(rows[r], n)); /* in sums */
}

APART void switches(const int *codes, int n)
{
    switch (n) {
    case 0: note(10); break; /* in */
    case 1: puts("a"); break; /* in */
    case 2: putchar(3); break; /* in */
    case 3: srand(4); break; /* in */
    case 4: fflush(stdout); break; /* in */
    }
    for (int i = 0; i < n; i++) { /* loop codes */
        switch (codes[i]) {
        case 0: note(i); break; /* in codes */
        case 1: puts("b"); /* in codes */
            /* fall through */
        case 2: putchar(i); break; /* in codes */
        case 3: srand(i); break; /* in codes */
        case 5:
            for (int j = 0; j < i; j++) /* loop cases */
                note(j + 5); /* in codes cases */
            break;
        case 6: fflush(stderr); break; /* in codes */
        }
    }
    switch (codes[n]) {
    case 0: note(n); break; /* in */
    case 1: puts("c"); break; /* in */
    case 2: putchar(n); break; /* in */
    case 3: srand(n); break; /* in */
    case 4: perror("d"); break; /* in */
    }
    note(-1); /* in */
}

APART void give_up(long value)
{
    printf("%ld\n", value);
    exit(1);
}

/* Its error paths lie at its end, next to blocks that jump back. */
APART void no_loop(int a, int b, int c)
{
    if (__builtin_expect(a > 3, 0))
        note(1); /* in */
    note(2); /* in */
    if (__builtin_expect(b > 5, 0))
        note(3); /* in */
    note(4); /* in */
    if (__builtin_expect(c == 9, 0))
        give_up(c); /* in */
    note(5); /* in */
    if (__builtin_expect(c == 11, 0))
        exit(c); /* in */
    note(6); /* in */
}

__attribute__((cold)) APART void rarely(long value)
{
    note(value);
}

APART void split(const int *a, int n)
{
    for (int i = 0; i < n; i++) { /* loop hot */
        if (a[i] < 0) {
            rarely(i); /* in hot */
            rarely(a[i] * 5L); /* in hot */
        }
        note(a[i]); /* in hot */
    }
}

APART void leaving(const int *a, int n)
{
    int i = 0;
    while (i < n) { /* loop search */
        note(i); /* in search */
        if (a[i++] == 7)
            continue;
        if (a[i] == 9)
            break;
        note(a[i]); /* in search */
    }
    do {
        note(n * 3L); /* in again */
    } while (a[--n]); /* loop again */
    note(i); /* in */
}

APART void tail_call(void (*next)(long), int n)
{
    for (int i = 0; i < n; i++) /* loop before */
        note(i); /* in before */
    next(n); /* in */
}

APART void one_line(double *a, size_t n, int wanted)
{
    if (wanted > 3) /* in */
        for (size_t i = 0; i < n; i++) a[i] *= 3; /* loop short */
    note(wanted); /* in */
}
