/* Names the phases of a step, and leaves the set-up out of the measurement.
 *
 *     cc -O2 -g -I PREFIX/include phases.c -o phases -lm
 *     nacre record ./phases && nacre report --top-down
 */
#include <math.h>
#include <nacre/nacre.h>
#include <stdio.h>

enum { PARTICLES = 100000, STEPS = 300 };

static double position[PARTICLES], velocity[PARTICLES];

int main(void)
{
    nacre_stop();
    for (int i = 0; i < PARTICLES; i++)
        position[i] = sqrt(i);
    nacre_start();

    for (int step = 0; step < STEPS; step++) {
        nacre_region_begin("step");

        nacre_region_begin("forces");
        for (int i = 0; i < PARTICLES; i++)
            velocity[i] -= 0.01 * sin(position[i]);
        nacre_region_end();

        nacre_region_begin("move");
        for (int i = 0; i < PARTICLES; i++)
            position[i] += 0.01 * velocity[i];
        nacre_region_end();

        nacre_region_end();
    }
    printf("%g\n", position[1]);
    return 0;
}
