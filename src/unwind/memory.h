/* Reads memory that may not be there, and gets memory without malloc. All of it is safe in a
 * signal handler. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Addresses known to be readable. It may start out empty. */
struct memory_window {
    uintptr_t low, size;
    bool moved; /* it no longer covers just what it started with */
};

/* Moves the window over a range of at most a page. False if that is not readable. */
bool memory_window_move(struct memory_window *window, uintptr_t address, size_t size);

static inline bool memory_window_covers(const struct memory_window *window, uintptr_t address,
                                        size_t size)
{
    uintptr_t offset = address - window->low;
    return offset < window->size && window->size - offset >= size;
}

static inline bool memory_readable(struct memory_window *window, uintptr_t address, size_t size)
{
    return __builtin_expect(memory_window_covers(window, address, size), 1) ||
           memory_window_move(window, address, size);
}

static inline uintptr_t memory_word(uintptr_t address)
{
    typedef uintptr_t any_word __attribute__((aligned(1), may_alias));
    return *(const any_word *)address; // NOLINT(*NullDereference): no window covers page 0
}

static inline bool memory_read_word(struct memory_window *window, uintptr_t address,
                                    uintptr_t *word)
{
    if (!memory_readable(window, address, sizeof *word))
        return false;
    *word = memory_word(address);
    return true;
}

/* For memory that another thread may unmap at any moment. Slower than a window. */
bool memory_copy(void *to, uintptr_t from, size_t size);

/* False also if the string and its terminator do not fit. */
bool memory_copy_string(char *to, uintptr_t from, size_t capacity);

/* Zeroed pages that cost nothing until they are touched, or NULL. */
void *memory_reserve(size_t size);
void memory_release(void *pages, size_t size);

/* Zeroes reserved pages while other threads may be using them. */
void memory_clear(void *pages, size_t size);
