/* Paths in the commands that messages suggest, ready to be pasted. */
#pragma once

#include <limits.h>

enum { SHELL_WORD_BYTES = 4 * PATH_MAX + 8 };

/* Safe in a signal handler. */
const char *shell_word(char word[SHELL_WORD_BYTES], const char *path);
