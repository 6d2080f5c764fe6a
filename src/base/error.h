/* The one error convention outside the measured process: a function that can fail returns false
 * or NULL, and leaves a one-line message that names the file and the cause. */
#pragma once

#include <stdbool.h>

struct error {
    char text[1024];
};

/* Fills in the message. Returns false, so that a caller can return it. */
bool error_set(struct error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));
