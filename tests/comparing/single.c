/* One thread of two spins for 0.12 s in all, so sharing that would save 0.06 s. Both call the same
 * function for as long again, twice over. */
#include <omp.h>

__attribute__((noinline)) static void spin(double seconds)
{
    for (double end = omp_get_wtime() + seconds; omp_get_wtime() < end;)
        for (int i = 0; i < 20000; i++)
            __asm__ volatile("");
}

int main(void)
{
#pragma omp parallel num_threads(2)
    for (int step = 0; step < 4; step++) {
#pragma omp master
        spin(0.03);
#pragma omp barrier
        spin(0.06);
#pragma omp barrier
    }
    return 0;
}
