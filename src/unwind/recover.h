/* Reads machine code where there is no unwind table: start-up stubs, hand-written assembly, code
 * made at run time. Any address may be given. */
#pragma once

#include "unwind/frame.h"
#include "unwind/memory.h"

/* Works out a frame's rules by following its code from pc to a return. `after_call` says that pc
 * is a return address. A failure leaves `rules` as they were. */
bool recover_rules(uintptr_t pc, bool after_call, struct frame_rules *rules);

/* Whether a call instruction ends just before pc, as it does before every true return address.
 * The window may be empty. */
bool recover_follows_call(uintptr_t pc, struct memory_window window);
