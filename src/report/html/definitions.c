/* Finds where a function's definition begins and ends, from the text alone: line tables do not say,
 * and scripts have none. In doubt it shows less, since pages get passed on. */
#include "report/html/parts.h"

#include <ctype.h>
#include <strings.h>

enum { FARTHEST_HEAD = 5000 };

static bool is_word_part(char c)
{
    return isalnum((unsigned char)c) || c == '_';
}

static const char *skip_blanks(const char *text)
{
    return text + strspn(text, " \t\r");
}

/* What follows the word, if the text starts with it; else NULL. */
static const char *after_word(const char *text, const char *word)
{
    size_t length = strlen(word);
    text = skip_blanks(text);
    return strncasecmp(text, word, length) == 0 && !is_word_part(text[length])
               ? skip_blanks(text + length)
               : NULL;
}

/* The same for its first place anywhere in the line. */
static const char *find_word(const char *line, const char *word)
{
    for (const char *at = line; (at = strcasestr(at, word)); at++)
        if ((at == line || !is_word_part(at[-1])) && after_word(at, word))
            return after_word(at, word);
    return NULL;
}

/* Whether a closing brace is that of a member's initialiser, with the body still to come. */
static bool is_initialiser_end(const struct source_text *source, uint32_t line, const char *brace)
{
    const char *next = skip_blanks(brace + 1);
    if (!*next && line < source->lines.count)
        next = skip_blanks(source->lines.at[line]);
    return *next == ',' || *next == '{';
}

/* Each of these three returns the last line of the definition that begins at `head`, or 0. */

static uint32_t end_by_braces(const struct source_text *source, const char *name, uint32_t head)
{
    const char *at = find_word(source->lines.at[head - 1], name);
    while (at && *at && *at != '(' && *at != '<' && strcmp(name, "operator") != 0)
        at = find_word(at, name);
    if (!at || strchr("*/#", *skip_blanks(source->lines.at[head - 1])))
        return 0;
    int braces = 0, parentheses = 0;
    bool is_in_comment = false;
    for (uint32_t line = head; line <= source->lines.count; line++) {
        for (at = line == head ? at : source->lines.at[line - 1]; *at; at++) {
            if (is_in_comment || (at[0] == '/' && at[1] == '*')) {
                const char *end = strstr(at + (is_in_comment ? 0 : 2), "*/");
                if ((is_in_comment = !end))
                    break;
                at = end + 1;
            } else if (at[0] == '/' && at[1] == '/') {
                break;
            } else if (*at == '"' || (*at == '\'' && at[1] && (at[1] == '\\' || at[2] == '\''))) {
                for (char quote = *at; at[1] && *++at != quote;)
                    at += at[0] == '\\' && at[1];
            } else if (*at == '(' || *at == ')') {
                if ((parentheses += *at == '(' ? 1 : -1) < 0 && !braces)
                    return 0;
            } else if (*at == '{') {
                braces++;
            } else if (*at == '}' && --braces <= 0 && parentheses <= 0 &&
                       !is_initialiser_end(source, line, at)) {
                return braces == 0 ? line : 0;
            } else if (*at == ';' && !braces) {
                return 0;
            }
        }
    }
    return 0;
}

static uint32_t end_by_indent(const struct source_text *source, const char *name, uint32_t head)
{
    const char *start = source->lines.at[head - 1], *rest = after_word(start, "async");
    rest = after_word(rest ? rest : start, "def");
    if (!rest || !after_word(rest, name))
        return 0;
    uint32_t last = head;
    for (uint32_t line = head + 1; line <= source->lines.count; line++) {
        const char *text = source->lines.at[line - 1], *first = skip_blanks(text);
        if (!*first || *first == '#')
            continue;
        if (first - text <= skip_blanks(start) - start && *first != ')')
            break;
        last = line;
    }
    return last;
}

static uint32_t end_by_keyword(const struct source_text *source, const char *name, uint32_t head)
{
    static const char *const units[] = {"subroutine", "function", "program", "procedure"};
    const char *start = source->lines.at[head - 1], *unit = NULL;
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (find_word(start, units[i]) && after_word(find_word(start, units[i]), name))
            unit = units[i];
    if (!unit || after_word(start, "end") || *skip_blanks(start) == '!')
        return 0;
    int interfaces = 0;
    for (uint32_t line = head + 1; line <= source->lines.count; line++) {
        const char *text = skip_blanks(source->lines.at[line - 1]);
        const char *ended = strncasecmp(text, "end", 3) == 0 ? skip_blanks(text + 3) : NULL;
        interfaces += !!after_word(text, "interface") - (ended && after_word(ended, "interface"));
        if (interfaces <= 0 && (after_word(text, "contains") ||
                                (ended && (!*ended || *ended == '!' || after_word(ended, unit)))))
            return line;
    }
    return 0;
}

/* "solve" for "ns::Grid<3>::solve<true>", "solve._omp_fn.0", or Python's "Grid.solve". */
static char *own_name(const char *function, bool dots_qualify)
{
    const char *start = function;
    int depth = 0;
    for (const char *at = function; *at && !after_word(start, "operator"); at++) {
        depth += !!strchr("<({", *at) - !!strchr(">)}", *at);
        if (depth == 0 && (*at == ':' || (*at == '.' && dots_qualify)))
            start = at + 1;
    }
    start += *start == '~';
    int length = 0;
    while (is_word_part(start[length]) || start[length] & 0x80)
        length++;
    return heap_printf("%.*s", length, start);
}

struct line_range definition_around(const struct source_text *source, const char *function,
                                    uint32_t line)
{
    static const struct language {
        const char *endings;
        uint32_t (*find_end)(const struct source_text *, const char *, uint32_t);
    } languages[] = {
        {" .py .pyw .pyx ", end_by_indent},
        {" .f .for .ftn .fpp .f77 .f90 .f95 .f03 .f08 .f18 ", end_by_keyword},
        {" .c .h .cc .hh .cpp .hpp .cxx .hxx .c++ .tcc .ipp .inl .inc .cu .cuh .hip .rs ",
         end_by_braces},
    };
    const char *dot = strrchr(basename(source->file), '.');
    char *ending = heap_printf(" %s ", dot ? dot : ".h");
    struct line_range range = {line, line};
    for (const struct language *language = languages; language < languages + COUNT_OF(languages);
         language++) {
        if (!strcasestr(language->endings, ending))
            continue;
        char *name = own_name(function, language->find_end == end_by_indent);
        for (uint32_t head = line; *name && head > 0 && line - head < FARTHEST_HEAD; head--) {
            uint32_t last = language->find_end(source, name, head);
            if (last >= line)
                range = (struct line_range){head, last};
            if (last)
                break;
        }
        heap_free(name);
    }
    heap_free(ending);
    return range;
}
