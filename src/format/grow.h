/* Arrays that grow one element at a time and need no capacity beside their count. */
#pragma once

#include <stdlib.h>

/* Returns the array with room for one more element, or NULL, and then the array is unchanged. */
static inline void *grown_by_one(void *array, size_t count, size_t element_size)
{
    if (count & (count - 1))
        return array;
    return reallocarray(array, count ? 2 * count : 1, element_size);
}
