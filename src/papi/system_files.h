/* Reads the small text files of /proc and /sys. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define PATH_FORMAT(position) __attribute__((format(printf, position, (position) + 1)))

/* As much of the file as fits. If it cannot be read, the text is empty and the result false. */
bool system_text(char *text, size_t size, const char *path_format, ...) PATH_FORMAT(3);

/* The number that the file begins with, or 0. */
long long system_number(const char *path_format, ...) PATH_FORMAT(1);

/* The number that follows a label in a text, or 0. */
long long number_after(const char *text, const char *label);

/* A list such as 0-3,8, of CPUs or of nodes. */
struct id_list {
    char text[4096];
};
/* The least member above `id`, or -1. */
int id_list_next(const struct id_list *list, int id);
int id_list_count(const struct id_list *list);
#define READ_ID_LIST(list, ...) system_text((list)->text, sizeof((list)->text), __VA_ARGS__)
