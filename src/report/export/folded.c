/* Folded stacks: a line for each call path, with one metric's sum over all locations. */
#include "report/export/export.h"
#include "report/view.h"

#include <math.h>

/* The format has no escapes. A semicolon would split the frame, and a number after a space at its
 * end would be read as the first of two counts. */
static char *frame_text(const char *name)
{
    char *text = export_text(name);
    for (char *at = text; (at = strchr(at, ';'));)
        *at = ':';
    char *end = text + strlen(text);
    while (end > text && strchr("0123456789. ", end[-1]))
        end--;
    while ((end = strchr(end, ' ')))
        *end = '_';
    return text;
}

void folded_print(FILE *out, const struct profile *profile, const struct report_options *options)
{
    struct view view;
    view_start(&view, &profile->trace->tree, VIEW_TOP_DOWN, options->lines);
    view.loops = options->loops;
    row_array rows = view_rows(&view, profile, options->metric);
    EACH (label, view.labels)
        label->text = frame_text(label->text);
    double scale = unit_is_time(unit_of(options->metric)) ? 1e6 : 1, sum = 0;
    id_array labels = {0};
    EACH (row, rows) {
        sum += row->value;
        if (row < &LAST(rows) && row[1].path == row->path)
            continue;
        double count = rint(sum * scale);
        sum = 0;
        if (count < 1)
            continue;
        for (uint32_t node = row->path; node; node = view.nodes.values.at[node].parent)
            PUSH(labels, view.nodes.values.at[node].label);
        while (labels.count) {
            fputs(view.labels.at[labels.at[--labels.count]].text, out);
            fputc(labels.count ? ';' : ' ', out);
        }
        fprintf(out, "%.0f\n", count);
    }
}
