/* The call paths of OpenMP's regions and tasks: their origins, which are paths of other threads,
 * and the functions that compilers make of their statements. */
#pragma once

#include "trace/run/reading.h"

/* The raw path for any agent's place, or a logical frame of OpenMP's agent; NONE for any other. */
uint32_t openmp_take_frame(struct reading *reading, uint32_t parent,
                           const struct log_logical_frame *frame);

/* The present image's origins, by the stream that has their paths. */
id_array *openmp_list_origins(struct reading *reading);

/* At the end of a stream, for its part of that list, which it releases. */
void openmp_resolve_origins(struct reading *reading, id_array *origins);

/* Like call_tree_child, but the body of a region or a task is shown as the function that it was
 * written in. `is_nameless_body` is for one that is known as such only by its place. */
uint32_t openmp_child(struct call_tree *tree, uint32_t parent, struct frame frame,
                      bool is_nameless_body);
