/* Two teams of two, again and again. GCC starts the inner ones' second threads anew each time. */
#include <omp.h>
#include <unistd.h>

int main(void)
{
    omp_set_max_active_levels(2);
    for (int step = 0; step < 30; step++) {
#pragma omp parallel num_threads(2)
#pragma omp parallel num_threads(2)
        usleep(10000);
    }
    return 0;
}
