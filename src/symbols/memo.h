/* Remembers results that are costly to work out, by a number or an address, and owns them. */
#pragma once

#include <stdint.h>

/* Starts zeroed. */
struct memo {
    struct htab *table;
};

/* NULL if nothing is kept under this key. */
void *memo_find(const struct memo *memo, uint64_t key);

/* Takes over a block from malloc, under a new key, and returns it. Gives NULL for want of memory,
 * which includes a NULL `value`. */
void *memo_keep(struct memo *memo, uint64_t key, void *value);

void memo_free(struct memo *memo);
