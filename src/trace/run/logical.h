/* Turns a stream's path records into raw paths, in the view that was asked for: where a physical
 * path is joined to a logical one, it takes either, or weaves the notes of both. */
#pragma once

#include "trace/run/reading.h"

void logical_begin_stream(struct reading *reading);
void logical_take_path(struct reading *reading, const struct log_record *record);
uint32_t logical_resolve(struct reading *reading, uint32_t path);

/* For a path by the stream's number. In a log with links it is made only now, so that the view
 * which is not shown stays out of the tree. */
static inline uint32_t raw_path_of(struct reading *reading, uint32_t path)
{
    return reading->paths.at[path] != NONE ? reading->paths.at[path]
                                           : logical_resolve(reading, path);
}

/* The tree's frame for a RAW_LOGICAL. */
struct frame logical_frame(struct call_tree *tree, const struct run_process *process,
                           uint32_t number);

/* For a RAW_NOTE: the path, with the note's text after the name of its last frame. */
uint32_t logical_annotate(struct call_tree *tree, uint32_t path, const char *note);
