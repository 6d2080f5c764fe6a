/* Who is calling, with no system call. Counters belong to the thread that opened them, and the
 * child of a fork has copies of what its parent opened. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Never 0, and different for every thread, that of a fork's child included. */
uint64_t thread_identity(void);

/* Whether the identity is that of a thread of this process, alive or not. */
bool identity_is_of_this_process(uint64_t identity);
