/* A metal plate, cut into strips of rows, one for each rank. A pulsing laser circles on it. */
#pragma once

#include <stdbool.h>

enum { PLATE_COLUMNS = 640, PLATE_ROWS = 1280 };

typedef double mesh_row[PLATE_COLUMNS];

/* Rows 1 to `rows` are this rank's. Rows 0 and rows + 1 are copies of its neighbours'. */
struct mesh {
    int rank, ranks;
    int first_row, rows;
    mesh_row *temperature, *next;
};

bool mesh_create(struct mesh *mesh, int rank, int ranks);
void mesh_destroy(struct mesh *mesh);

/* Adds the heat of one step. The spot is too sharp for the mesh, so cells under it are divided. */
void refine_mesh(struct mesh *mesh, int step);

double mesh_heat(const struct mesh *mesh);
