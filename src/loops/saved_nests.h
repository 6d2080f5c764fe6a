/* The file that a run keeps of a module's loops: a record for each function, with a checksum of its
 * own, so that several processes can add to the file and any of them can be killed. */
#pragma once

#include "base/map.h"
#include "loops/nest.h"

typedef TABLE(struct nest) nest_table; /* by the start of the function */

/* Adds the sound records among any bytes, but for functions that the table has. Returns whether
 * there was nothing else. */
bool nests_unpack(nest_table *nests, const void *bytes, size_t size);

/* The same for the file, if there is one. */
bool nests_load(nest_table *nests, const char *run, const char *key);

/* Appends those that the file lacks. A failure only leaves them out. */
void nests_save(const nest_table *nests, const char *run, const char *key);

void nests_release(nest_table *nests);
