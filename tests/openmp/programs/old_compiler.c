/* Calls libgomp as GCC did before 4.9, with the first version of its locks. */
#include <stdio.h>

void GOMP_parallel_start(void (*body)(void *), void *data, unsigned threads);
void GOMP_parallel_end(void);
void GOMP_barrier(void);
void old_init(void *lock), old_set(void *lock), old_unset(void *lock);

__asm__(".symver old_init, omp_init_nest_lock@OMP_1.0\n"
        ".symver old_set, omp_set_nest_lock@OMP_1.0\n"
        ".symver old_unset, omp_unset_nest_lock@OMP_1.0");

static long lock[8];

static void body(void *total)
{
    GOMP_barrier();
    old_set(lock);
    ++*(int *)total;
    old_unset(lock);
}

int main(void)
{
    int total = 0;
    old_init(lock);
    for (int round = 0; round < 3; round++) {
        GOMP_parallel_start(body, &total, 2);
        body(&total);
        GOMP_parallel_end();
    }
    printf("%d\n", total);
    return 0;
}
