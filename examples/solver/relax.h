/* Heat conduction within a strip. */
#pragma once

#include "mesh.h"

/* One explicit time step. The copies of the neighbours' rows must be fresh. */
void smooth(struct mesh *mesh);
