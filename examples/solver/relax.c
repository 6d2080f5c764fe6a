#include "relax.h"

#include <math.h>

void smooth(struct mesh *mesh)
{
    mesh_row *old = mesh->temperature;
    for (int row = 1; row <= mesh->rows; row++) {
        for (int column = 1; column < PLATE_COLUMNS - 1; column++) {
            double here = old[row][column];
            double around = old[row - 1][column] + old[row + 1][column] + old[row][column - 1] +
                            old[row][column + 1];
            /* Hot metal conducts less well. */
            mesh->next[row][column] = here + (around - 4 * here) / (4 * sqrt(1 + here));
        }
    }
    mesh->temperature = mesh->next;
    mesh->next = old;
}
