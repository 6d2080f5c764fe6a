/* Sorts lists whose items begin with a 64-bit address. A large module has a hundred thousand of
 * them, and is saved while the program runs. */
#pragma once

#include "symbols/list.h"

/* Stable. `compare` orders the items, by address first. */
void list_sort_by_address(struct list *list, size_t size,
                          int (*compare)(const void *, const void *));
