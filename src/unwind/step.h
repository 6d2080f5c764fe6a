/* Applies any rules to all registers: the general and slower way from a frame to its caller. */
#pragma once

#include "unwind/frame.h"
#include "unwind/memory.h"

/* Replaces a frame's registers with its caller's. False if the caller's pc or sp cannot be had. */
bool step_to_caller(struct registers *registers, const struct frame_rules *rules,
                    struct memory_window *window);
