/* Names the raw paths that are made of others: those with regions, and the kernel's. */
#pragma once

#include "trace/run/reader.h"

static inline bool raw_is_derived(struct key raw)
{
    return (uint32_t)raw.a >= RAW_KERNEL && (uint32_t)raw.a <= RAW_IN_REGION;
}

/* The paths that it is made of must be in `process->paths`. */
uint32_t regions_name_path(struct call_tree *tree, const struct run_process *process,
                           struct key raw);
