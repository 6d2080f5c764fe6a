#include "papi/system_files.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *numbered_path(char path[SYSTEM_PATH_MAX], const char *start, int number,
                          const char *end)
{
    snprintf(path, SYSTEM_PATH_MAX, "%s%d/%s", start, number, end);
    return path;
}

bool system_text(char *text, size_t size, const char *path)
{
    FILE *file = fopen(path, "re");
    size_t length = file ? fread(text, 1, size - 1, file) : 0;
    text[length] = '\0';
    if (file)
        fclose(file);
    return length > 0;
}

long long system_number(const char *path)
{
    char text[32];
    system_text(text, sizeof text, path);
    return strtoll(text, NULL, 10);
}

bool id_list_read(struct id_list *list, const char *path)
{
    return system_text(list->text, sizeof list->text, path);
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
