/* Finds the call paths of a function or a line that a user has named. */
#include "report/nearest.h"
#include "report/prediction.h"

#include <stdlib.h>

struct place_in_source {
    const char *file;
    uint32_t line;
};

static bool parse_place(const char *code, struct place_in_source *place)
{
    const char *colon = strrchr(code, ':');
    if (!colon || colon == code || !colon[1] || colon[1 + strspn(colon + 1, "0123456789")])
        return false;
    place->file = heap_printf("%.*s", (int)(colon - code), code);
    place->line = smaller(NONE, strtoll(colon + 1, NULL, 10));
    return true;
}

static bool names_file(const char *wanted, const char *file)
{
    size_t length = strlen(wanted), whole = strlen(file);
    return whole >= length && strcmp(file + whole - length, wanted) == 0 &&
           (whole == length || file[whole - length - 1] == '/');
}

/* Scopes before a name may be left out; so may its parameters, or a directive's place. */
static bool names_loosely(const char *wanted, const char *name)
{
    size_t length = strlen(wanted);
    int depth = 0;
    for (const char *at = name; length && *at; at++) {
        if (depth == 0 && (at == name || at[-1] == ':' || at[-1] == '.') &&
            strncmp(at, wanted, length) == 0 &&
            (!at[length] || at[length] == '(' || strncmp(at + length, " @", 2) == 0 ||
             (at[length] == '<' && !strstr(at + length, ">::"))))
            return true;
        depth += (*at == '(' || *at == '<') - (*at == ')' || *at == '>');
    }
    return false;
}

enum manner { BY_NAME, BY_PLACE, BY_LOOSE_NAME, MANNER_COUNT };

static bool mark_frames(const struct call_tree *tree, const char *code, enum manner manner,
                        bool *is_inside)
{
    struct place_in_source place = {"", 0};
    if (manner == BY_PLACE && !parse_place(code, &place))
        return false;
    bool *is_named = NEW(bool, tree->strings.texts.count), found = false;
    for (size_t id = 1; id < tree->strings.texts.count; id++) {
        const char *text = call_tree_text(tree, id);
        is_named[id] = manner == BY_NAME    ? strcmp(code, text) == 0
                       : manner == BY_PLACE ? names_file(place.file, text)
                                            : names_loosely(code, text);
    }
    for (uint32_t id = 1; id < tree->paths.count; id++) {
        const struct path *path = &tree->paths.at[id];
        is_inside[id] = is_inside[path->parent] ||
                        (manner == BY_PLACE ? is_named[path->frame.file] && place.line &&
                                                  path->frame.line == place.line
                                            : is_named[path->frame.name]);
        found |= is_inside[id];
    }
    heap_free(is_named);
    return found;
}

static _Noreturn void refuse_place(const struct trace *trace, struct place_in_source place)
{
    const struct call_tree *tree = &trace->tree;
    struct strings files = {0};
    uint32_t below = 0, above = NONE;
    EACH (path, tree->paths) {
        const char *file = call_tree_text(tree, path->frame.file);
        uint32_t line = path->frame.line;
        if (line)
            strings_intern(&files, basename(file));
        if (line && names_file(place.file, file)) {
            below = line < place.line ? larger(below, line) : below;
            above = line > place.line ? smaller(above, line) : above;
        }
    }
    if (!below && above == NONE)
        fail("%s has no lines of a file '%s'%s", trace->source, place.file,
             files.texts.count
                 ? words_nearest(place.file, (const char *const *)files.texts.at, files.texts.count)
                 : "; compile with -g to get lines");
    fail("%s has no time on %s:%u; the nearest %s", trace->source, place.file, place.line,
         below && above != NONE ? heap_printf("lines are %u and %u", below, above)
                                : heap_printf("line is %u", below ? below : above));
}

bool *code_paths(const struct trace *trace, const char *code)
{
    const struct call_tree *tree = &trace->tree;
    bool *is_inside = NEW(bool, tree->paths.count);
    for (enum manner manner = 0; manner < MANNER_COUNT; manner++)
        if (mark_frames(tree, code, manner, is_inside))
            return is_inside;
    struct place_in_source place;
    if (parse_place(code, &place))
        refuse_place(trace, place);
    struct strings names = {0};
    EACH (path, tree->plain_paths)
        strings_intern(&names, call_tree_text(tree, path->name));
    const char *nearest =
        words_nearest(code, (const char *const *)names.texts.at, names.texts.count);
    fail("%s has no time in a function '%s'%s", trace->source, code,
         *nearest ? nearest : "; 'nacre report --flat' lists those that have");
}
