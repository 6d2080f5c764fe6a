#include "cli/shell_word.h"

#include "launch/injection.h"

#include <string.h>

const char *shell_word(char word[SHELL_WORD_BYTES], const char *path)
{
    const char *quote = is_plain_word(path) ? "" : "'";
    char *end = stpcpy(stpcpy(word, quote), *path == '-' ? "./" : "");
    for (const char *c = path; *c && c < path + PATH_MAX; c++)
        end = stpcpy(end, *c == '\'' ? "'\\''" : (char[]){*c, 0});
    stpcpy(end, quote);
    return word;
}
