#include "symbols/cxx_names.h"

#include <safe-ctype.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_ARGUMENT_CHARS = 40,
    MOST_DEPTH = 128,
    MOST_GROWTH = 3, /* from "$_0" to "{lambda}" */
};

static const char lambda[] = "{lambda}";

/* Applied at the start of a word; the first match counts. */
static const struct {
    const char *from, *to;
} rewrites[] = {
    {"(anonymous namespace)::", ""},
    {"__cxx11::", ""},
    {"__1::", ""},
    /* GCC's DWARF has its own word order. */
    {"long long unsigned int", "unsigned long long"},
    {"long unsigned int", "unsigned long"},
    {"short unsigned int", "unsigned short"},
    {"long int", "long"},
    {"short int", "short"},
};

/* Their brackets have no partners. Longest first. */
static const char *const bracket_operators[] = {"<=>", "<<=", ">>=", "->*", "<<", ">>",
                                                "<=",  ">=",  "->",  "()",  "<",  ">"};

struct rewriter {
    const char *in;
    char *start, *out;
    char *open[MOST_DEPTH]; /* the unclosed brackets, in the output */
    int depth;
};

static bool skip(struct rewriter *text, const char *prefix)
{
    if (*text->in != *prefix || strncmp(text->in, prefix, strlen(prefix)) != 0)
        return false;
    text->in += strlen(prefix);
    return true;
}

static void put(struct rewriter *text, const char *string)
{
    text->out = stpcpy(text->out, string);
}

/* From just inside a bracket to just after its partner. */
static void skip_bracketed(struct rewriter *text, char open, char close)
{
    for (int depth = 1; *text->in && depth > 0; text->in++)
        depth += (*text->in == open) - (*text->in == close);
}

/* The demangler writes "{lambda(int)#1}", GCC's DWARF "<lambda(int)>", and Clang "$_0". */
static bool rewrite_lambda(struct rewriter *text)
{
    if (skip(text, "{lambda")) {
        skip_bracketed(text, '{', '}');
    } else if (skip(text, "<lambda(")) {
        skip_bracketed(text, '<', '>');
    } else if (strncmp(text->in, "$_", 2) == 0 && ISDIGIT(text->in[2])) {
        text->in += 2 + strspn(text->in + 2, "0123456789");
    } else {
        return false;
    }
    put(text, lambda);
    if (skip(text, "::operator()") && skip(text, "<"))
        skip_bracketed(text, '<', '>');
    return true;
}

static bool copy_operator(struct rewriter *text)
{
    if (!skip(text, "operator"))
        return false;
    put(text, "operator");
    for (size_t i = 0; i < sizeof bracket_operators / sizeof *bracket_operators; i++) {
        if (skip(text, bracket_operators[i])) {
            put(text, bracket_operators[i]);
            break;
        }
    }
    return true;
}

static bool rewrite_word(struct rewriter *text)
{
    if (text->out > text->start && ISIDNUM(text->out[-1]))
        return false;
    for (size_t i = 0; i < sizeof rewrites / sizeof *rewrites; i++) {
        if (skip(text, rewrites[i].from)) {
            put(text, rewrites[i].to);
            return true;
        }
    }
    return rewrite_lambda(text) || copy_operator(text);
}

static void close_angle(struct rewriter *text)
{
    char *open = text->open[--text->depth];
    if (text->out[-1] == ' ')
        text->out--;
    if (text->out - (open + 1) > MOST_ARGUMENT_CHARS)
        text->out = stpcpy(open, "<...");
    put(text, ">");
}

/* Parameters go, also those of an enclosing function. A function type in a template stays. */
static void close_parenthesis(struct rewriter *text)
{
    while (text->depth > 0 && *text->open[text->depth - 1] != '(')
        text->depth--;
    char *open = text->depth > 0 ? text->open[--text->depth] : NULL;
    const char *after = text->in;
    while (skip(text, " const") || skip(text, " volatile") || skip(text, " &&") || skip(text, " &"))
        continue;
    if (open && (!*text->in || strncmp(text->in, "::", 2) == 0)) {
        text->out = open;
    } else {
        text->in = after;
        put(text, ")");
    }
}

static void copy_character(struct rewriter *text)
{
    char c = *text->in++;
    if (c == '>' && text->depth > 0 && *text->open[text->depth - 1] == '<') {
        close_angle(text);
    } else if (c == ')') {
        close_parenthesis(text);
    } else {
        if ((c == '<' || c == '(') && text->depth < MOST_DEPTH)
            text->open[text->depth++] = text->out;
        *text->out++ = c;
    }
}

char *cxx_name_simplify(const char *name)
{
    char *buffer = malloc(MOST_GROWTH * strlen(name) + 1);
    if (!buffer)
        return NULL;
    struct rewriter text = {.in = name, .start = buffer, .out = buffer};
    while (*text.in) {
        if (skip(&text, "[abi:"))
            skip_bracketed(&text, '[', ']');
        else if (!rewrite_word(&text))
            copy_character(&text);
    }
    char *simple = strndup(buffer, text.out - buffer);
    free(buffer);
    return simple;
}
