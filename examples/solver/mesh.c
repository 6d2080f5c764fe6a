#include "mesh.h"

#include <math.h>
#include <stdlib.h>

enum { MEAN_RADIUS = 24, PULSE = 6, DIVISIONS = 18, ORBIT_RADIUS = 150 };

bool mesh_create(struct mesh *mesh, int rank, int ranks)
{
    mesh->rank = rank;
    mesh->ranks = ranks;
    mesh->first_row = PLATE_ROWS * rank / ranks;
    mesh->rows = PLATE_ROWS * (rank + 1) / ranks - mesh->first_row;
    mesh->temperature = calloc(mesh->rows + 2, sizeof(mesh_row));
    mesh->next = calloc(mesh->rows + 2, sizeof(mesh_row));
    if (!mesh->temperature || !mesh->next)
        return false;
    for (int row = 1; row <= mesh->rows; row++)
        for (int column = 1; column < PLATE_COLUMNS - 1; column++)
            mesh->temperature[row][column] = 1;
    return true;
}

void mesh_destroy(struct mesh *mesh)
{
    free(mesh->temperature);
    free(mesh->next);
}

void refine_mesh(struct mesh *mesh, int step)
{
    double spot_x = 0.5 * PLATE_COLUMNS + ORBIT_RADIUS * cos(0.01 * step);
    double spot_y = 0.75 * PLATE_ROWS + ORBIT_RADIUS * sin(0.01 * step) - mesh->first_row + 1;
    int radius = (int)(MEAN_RADIUS + PULSE * sin(0.05 * step));
    int top = (int)fmax(spot_y - radius, 1);
    int bottom = (int)fmin(floor(spot_y + radius), mesh->rows);

    for (int row = top; row <= bottom; row++) {
        for (int column = (int)spot_x - radius; column <= spot_x + radius; column++) {
            double heat = 0;
            for (int part = 0; part < DIVISIONS * DIVISIONS; part++) {
                int across = part % DIVISIONS, down = part / DIVISIONS;
                double x = column - spot_x + (across + 0.5) * (1.0 / DIVISIONS);
                double y = row - spot_y + (down + 0.5) * (1.0 / DIVISIONS);
                heat += 1 / (1 + (x * x + y * y) * (x * x + y * y));
            }
            mesh->temperature[row][column] += heat / (DIVISIONS * DIVISIONS);
        }
    }
}

double mesh_heat(const struct mesh *mesh)
{
    double heat = 0;
    for (int row = 1; row <= mesh->rows; row++)
        for (int column = 0; column < PLATE_COLUMNS; column++)
            heat += mesh->temperature[row][column];
    return heat;
}
