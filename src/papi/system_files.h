/* Reads the small text files of /proc and /sys. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { SYSTEM_PATH_MAX = 128 };

/* `start`, the number, a slash and `end`. The macro's result lasts to the end of the block. */
const char *numbered_path(char path[SYSTEM_PATH_MAX], const char *start, int number,
                          const char *end);
#define NUMBERED_PATH(start, number, end)                                                          \
    numbered_path((char[SYSTEM_PATH_MAX]){""}, start, number, end)

/* As much of the file as fits. If it cannot be read, the text is empty and the result false. */
bool system_text(char *text, size_t size, const char *path);

/* The number that the file begins with, or 0. */
long long system_number(const char *path);

/* The number that follows a label in a text, or 0. */
long long number_after(const char *text, const char *label);

/* A list such as 0-3,8, of CPUs or of nodes. */
struct id_list {
    char text[4096];
};
bool id_list_read(struct id_list *list, const char *path);
/* The least member above `id`, or -1. */
int id_list_next(const struct id_list *list, int id);
int id_list_count(const struct id_list *list);
