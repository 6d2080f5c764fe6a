#include "report/words.h"

#include "base/plain_text.h"

#include <math.h>
#include <stdio.h>
#include <unistd.h>

char *words_count(double count)
{
    char *digits = heap_printf("%.0f", count);
    size_t length = strlen(digits);
    char *text = NEW(char, 2 * length), *at = text;
    for (size_t i = 0; i < length; i++) {
        if (i && digits[i - 1] != '-' && (length - i) % 3 == 0)
            *at++ = ',';
        *at++ = digits[i];
    }
    heap_free(digits);
    return text;
}

char *words_number(double value)
{
    double size = fabs(value);
    if (size < 1e15 && (size >= 999.5 || size == floor(size)))
        return heap_printf("%s%s", value < 0 ? "-" : "", words_count(size));
    return heap_printf("%.3g", value);
}

char *words_counted(double count, const char *one, const char *many)
{
    return heap_printf("%s %s", words_count(count), count == 1 ? one : many);
}

char *words_seconds(double seconds)
{
    if (seconds >= 99.95)
        return heap_printf("%s s", words_count(seconds));
    if (seconds >= 0.0995)
        return heap_printf("%.*f s", seconds >= 9.995 ? 1 : 2, seconds);
    if (seconds >= 0.0009995)
        return heap_printf("%.*f ms", seconds < 0.00995, seconds * 1e3);
    return seconds > 0 ? heap_printf("%.*f us", seconds < 9.95e-6, seconds * 1e6)
                       : heap_printf("0");
}

char *words_value(enum unit unit, double value)
{
    if (unit == UNIT_READING && fabs(value) < 9999.5)
        return heap_printf("%.4g", value);
    return unit == UNIT_SECONDS || unit == UNIT_WAITING ? words_seconds(value) : words_count(value);
}

char *words_share(double part, double whole)
{
    double percent = whole > 0 ? fmax(0, 100 * part / whole) : 0;
    return heap_printf("%.*f%%", percent >= 0.05 && percent < 0.95, percent);
}

static char *with_numbers(char *text, const uint32_t *ids, size_t count)
{
    enum { MOST_RUNS = 4 };
    for (size_t first = 0, runs = 0, last; first < count; first = last + 1, runs++) {
        if (runs == MOST_RUNS)
            return heap_printf("%s and %zu more", text, count - first);
        for (last = first; last + 1 < count && ids[last + 1] == ids[last] + 1;)
            last++;
        text = heap_printf("%s%s %u", text, first ? "," : "", ids[first]);
        if (last > first)
            text = heap_printf("%s%s%u", text, last > first + 1 ? "-" : ", ", ids[last]);
    }
    return text;
}

/* " (sort, uniq)", unless they all run what the first process does. */
static const char *words_programs(const struct trace *trace, const uint32_t *ids, size_t count)
{
    enum { MOST_PROGRAMS = 3 };
    const char *first = trace->processes.at->program;
    struct strings programs = {0};
    for (size_t i = 0; trace->is_sampled && i < count && programs.texts.count <= MOST_PROGRAMS; i++)
        strings_intern(&programs, trace->processes.at[ids[i]].program);
    if (!programs.texts.count ||
        (programs.texts.count == 1 && strcmp(*programs.texts.at, first) == 0))
        return "";
    const char *list = *programs.texts.at;
    for (size_t i = 1; i < programs.texts.count; i++)
        list = heap_printf("%s, %s", list, i < MOST_PROGRAMS ? programs.texts.at[i] : "...");
    return words_plain(heap_printf(" (%s)", list));
}

char *words_processes(const struct trace *trace, const uint32_t *ids, size_t count)
{
    bool are_ranks = ids[count - 1] < trace->rank_count;
    if (are_ranks && count == trace->rank_count && count > 2)
        return heap_printf("all ranks");
    const char *ending = count == 1 ? "" : are_ranks ? "s" : "es";
    char *who =
        with_numbers(heap_printf("%s%s", are_ranks ? "rank" : "process", ending), ids, count);
    return are_ranks ? who : heap_printf("%s%s", who, words_programs(trace, ids, count));
}

char *words_threads(const uint32_t *ids, size_t count)
{
    return with_numbers(heap_printf("thread%s", count == 1 ? "" : "s"), ids, count);
}

char *words_plain(const char *text)
{
    return make_plain(heap_printf("%s", text));
}

void append_escaped(packet *out, const char *text)
{
    for (const char *at = text;; text = at) {
        while (*at != ';' && *at != '\\' && !control_length(at))
            at++;
        pack_bytes(out, text, at - text);
        char c = *at, escape[sizeof "\\xff"];
        if (!c)
            return;
        if (strchr("\t\n\r;\\", c)) {
            pack_bytes(out,
                       (char[]){'\\', c == '\t'   ? 't'
                                      : c == '\n' ? 'n'
                                      : c == '\r' ? 'r'
                                                  : c},
                       2);
            at++;
            continue;
        }
        /* Scripts get the other control characters as they are, and a terminal must not. */
        bool is_shown = isatty(STDOUT_FILENO);
        for (size_t left = control_length(at); left > 0; left--, at++)
            pack_bytes(out, escape,
                       sprintf(escape, is_shown ? "\\x%02x" : "%c", (unsigned char)*at));
    }
}

char *words_position(const struct call_tree *tree, struct frame frame)
{
    if (frame.line == 0)
        return heap_printf("%s", "");
    return heap_printf("%s:%u", basename(call_tree_text(tree, frame.file)), frame.line);
}

char *words_function(const struct call_tree *tree, uint32_t path)
{
    char *position = words_position(tree, tree->paths.at[path].frame);
    return words_plain(
        heap_printf("%s%s%s", call_tree_name(tree, path), *position ? "  " : "", position));
}
