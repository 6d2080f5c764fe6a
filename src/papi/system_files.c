#include "papi/system_files.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool read_text(char *text, size_t size, const char *path_format, va_list arguments)
{
    char path[PATH_MAX];
    vsnprintf(path, sizeof path, path_format, arguments);
    FILE *file = fopen(path, "re");
    size_t length = file ? fread(text, 1, size - 1, file) : 0;
    text[length] = '\0';
    if (file)
        fclose(file);
    return length > 0;
}

bool system_text(char *text, size_t size, const char *path_format, ...)
{
    va_list arguments;
    va_start(arguments, path_format);
    bool found = read_text(text, size, path_format, arguments);
    va_end(arguments);
    return found;
}

long long system_number(const char *path_format, ...)
{
    char text[32];
    va_list arguments;
    va_start(arguments, path_format);
    read_text(text, sizeof text, path_format, arguments);
    va_end(arguments);
    return strtoll(text, NULL, 10);
}

long long number_after(const char *text, const char *label)
{
    const char *found = strstr(text, label);
    return found ? strtoll(found + strlen(label), NULL, 10) : 0;
}

int id_list_next(const struct id_list *list, int id)
{
    const char *range = list->text;
    while (*range >= '0' && *range <= '9') {
        char *end;
        long first = strtol(range, &end, 10);
        long last = *end == '-' ? strtol(end + 1, &end, 10) : first;
        if (id < last)
            return id < first ? (int)first : id + 1;
        range = end + (*end == ',');
    }
    return -1;
}

int id_list_count(const struct id_list *list)
{
    int count = 0;
    for (int id = id_list_next(list, -1); id >= 0; id = id_list_next(list, id))
        count++;
    return count;
}
