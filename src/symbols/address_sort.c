#include "symbols/address_sort.h"

#include <stdint.h>

enum { DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS, FEWEST_FOR_DIGITS = 256 };

static uint64_t address_of(const char *item)
{
    uint64_t address;
    memcpy(&address, item, sizeof address);
    return address;
}

static void sort_by_digit(char *to, const char *from, size_t bytes, size_t size, int shift)
{
    size_t places[DIGITS] = {0};
    for (const char *item = from; item < from + bytes; item += size)
        places[(address_of(item) >> shift) % DIGITS] += size;
    for (size_t digit = DIGITS, end = bytes; digit-- > 0;)
        places[digit] = end -= places[digit];
    for (const char *item = from; item < from + bytes; item += size) {
        size_t *place = &places[(address_of(item) >> shift) % DIGITS];
        for (size_t at = 0; at < size; at += sizeof(uint64_t))
            memcpy(to + *place + at, item + at, sizeof(uint64_t));
        *place += size;
    }
}

/* False for want of memory. */
static bool sort_by_digits(struct list *list, size_t size)
{
    char *items = list->items;
    size_t bytes = list->count * size;
    uint64_t varying = 0;
    bool is_sorted = true;
    for (const char *item = items + size; item < items + bytes; item += size) {
        varying |= address_of(item) ^ address_of(items);
        is_sorted &= address_of(item - size) <= address_of(item);
    }
    if (is_sorted)
        return true;
    char *spare = malloc(bytes);
    if (!spare)
        return false;
    for (int shift = 0; shift < 64 && varying >> shift; shift += DIGIT_BITS) {
        char *sorted = spare;
        sort_by_digit(sorted, items, bytes, size, shift);
        spare = items;
        items = sorted;
    }
    free(spare);
    *list = (struct list){items, list->count, list->count};
    return true;
}

void list_sort_by_address(struct list *list, size_t size,
                          int (*compare)(const void *, const void *))
{
    if (list->count < FEWEST_FOR_DIGITS || !sort_by_digits(list, size)) {
        list_sort(list, size, compare);
        return;
    }
    char *end = (char *)list->items + list->count * size;
    for (char *first = list->items, *next; first < end; first = next) {
        bool is_ordered = true;
        for (next = first + size; next < end && address_of(next) == address_of(first); next += size)
            is_ordered = is_ordered && compare(next - size, next) <= 0;
        if (!is_ordered)
            qsort(first, (next - first) / size, size, compare);
    }
}
