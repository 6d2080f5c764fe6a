/* Writes a file whole or not at all: an earlier file of that name stays until the new one is
 * complete, and Ctrl-C leaves no part of it. Both functions run under a heap's guard, and fail with
 * the path and the cause. */
#pragma once

#include <stdio.h>

/* Fails now if the path cannot be written, so that no long work is done in vain. */
void whole_file_check(const char *path);

/* `print` may fail too. A pipe or a device, such as /dev/stdout, is written directly. */
void whole_file_write(const char *path, void (*print)(FILE *out, void *context), void *context);
