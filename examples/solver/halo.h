/* Communication between neighbouring strips. */
#pragma once

#include "mesh.h"

/* Refreshes the copies of the neighbours' rows. */
void exchange(struct mesh *mesh);
