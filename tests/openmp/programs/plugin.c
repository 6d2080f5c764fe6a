/* A library with a region of two threads. A wrapper that called the wrong runtime would leave each
 * thread thinking that it is alone. */
#include <omp.h>

int count_members(void);

int count_members(void)
{
    int count = 0;
#pragma omp parallel num_threads(2)
    {
#pragma omp barrier
#pragma omp critical
        count += omp_get_num_threads();
    }
    return count;
}
