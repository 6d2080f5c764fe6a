/* Memory that needs no clean-up code. Work runs under heap_guard; whatever it allocates belongs to
 * that heap, and a failure anywhere below, such as a want of memory, returns to the guard. */
#pragma once

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

struct heap;

/* The whole message of that failure. */
#define OUT_OF_MEMORY "out of memory"

struct heap *heap_new(struct error *error);

/* Frees all that is still allocated. */
void heap_destroy(struct heap *heap);

/* Returns false if `work` failed. Guards may nest, and threads may share a heap. */
bool heap_guard(struct heap *heap, void (*work)(void *), void *context, struct error *error);

/* The rest may be called only under a guard. */
struct heap *heap_current(void);

_Noreturn void fail(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Has `release` called when the heap is destroyed, or at once if that cannot be arranged. */
void heap_adopt(void *resource, void (*release)(void *));

void *heap_zeroed(size_t count, size_t size) __attribute__((returns_nonnull));
void *heap_resize(void *block, size_t count, size_t size) __attribute__((returns_nonnull));
void heap_free(void *block);

/* For a block that is soon freed: it is not cleared, and the next one can have the same pages. */
void *heap_scratch(size_t count, size_t size) __attribute__((returns_nonnull));

/* After many small blocks have been freed: lets large ones, which are mapped apart, have their
 * room. */
void heap_trim(void);

char *heap_printf(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));

#define NEW(type, count) ((type *)heap_zeroed(count, sizeof(type)))

/* A growing array. All zeros is an empty one. */
#define ARRAY(type)                                                                                \
    struct {                                                                                       \
        typeof(type) *at;                                                                          \
        size_t count, capacity;                                                                    \
    }

void *array_grow(void *items, size_t *capacity, size_t needed, size_t size)
    __attribute__((returns_nonnull));
void array_sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *));

/* A stable sort by a 32-bit field, quick for an array that is a few ordered runs. */
void array_sort_by(void *items, size_t count, size_t size, size_t field);

#define RESERVE(array, needed)                                                                     \
    (__builtin_expect((needed) > (array).capacity, 0)                                              \
         ? (void)((array).at =                                                                     \
                      array_grow((array).at, &(array).capacity, needed, sizeof *(array).at))       \
         : (void)0)

/* Appends a value, which must not refer to the array's items. */
#define PUSH(array, ...)                                                                           \
    (RESERVE(array, (array).count + 1), (array).at[(array).count] = (__VA_ARGS__),                 \
     (void)(array).count++)

#define LAST(array) ((array).at[(array).count - 1])
#define RELEASE(array)                                                                             \
    (heap_free((array).at), (array).at = NULL, (array).count = (array).capacity = 0)
#define SORT(array, compare) array_sort((array).at, (array).count, sizeof *(array).at, compare)
#define SORT_BY(array, field)                                                                      \
    array_sort_by((array).at, (array).count, sizeof *(array).at,                                   \
                  offsetof(typeof(*(array).at), field))

/* NOLINTBEGIN(bugprone-macro-parentheses): `item` is a name to declare. */
#define EACH(item, array)                                                                          \
    for (typeof(*(array).at) *item = (array).at; item && item < (array).at + (array).count; item++)
/* NOLINTEND(bugprone-macro-parentheses) */

#define COUNT_OF(items) (sizeof(items) / sizeof *(items))
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static inline int by_id(const void *a, const void *b)
{
    return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

#define NONE UINT32_MAX

typedef ARRAY(uint32_t) id_array;

static inline int64_t smaller(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t larger(int64_t a, int64_t b)
{
    return a > b ? a : b;
}
