/* Regions around and inside a parallel region, and a stop that only one of its threads is in time
 * for. */
#include <nacre/nacre.h>
#include <omp.h>

static void stop_between_barriers(void)
{
#pragma omp parallel num_threads(2)
    {
#pragma omp single
        {
            usleep(5000);
            nacre_stop();
        }
    }
    nacre_start();
}

int main(void)
{
    stop_between_barriers();
    nacre_region_begin("around");
#pragma omp parallel num_threads(2)
    {
        nacre_region_begin("inside");
        usleep(omp_get_thread_num() ? 60000 : 1);
        nacre_region_end();
    }
    nacre_region_end();
    return 0;
}
