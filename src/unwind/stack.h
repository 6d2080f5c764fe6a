/* Where stacks begin: each thread's bounds, and the outermost frames that no table marks. */
#pragma once

#include "unwind/modules.h"

void stack_start(void);

/* Whether this is where a function started by makecontext returns to. */
bool stack_is_fiber_root(uintptr_t pc);

/* Whether this is the dynamic loader's entry code, from which libraries' constructors run. */
bool stack_is_loader_root(const struct module *module, uintptr_t address);
