/* Every value of the profile, one a line. */
#include "report/view.h"

void report_tsv(FILE *out, const struct profile *profile, const struct report_options *options)
{
    struct view view;
    view_start(&view, &profile->trace->tree, options->view, options->lines);
    row_array rows = view_rows(&view, profile, options->metric);
    packet path = {0};
    fputs("metric\tcallpath\trank\tthread\tvalue\n", out);
    EACH (row, rows) {
        if (row == rows.at || row->path != row[-1].path) {
            path.count = 0;
            view_append_path(&view, row->path, &path);
            pack_text(&path, "");
        }
        enum unit unit = metrics[row->metric].unit;
        fprintf(out, "%s\t%s\t%u\t%u\t%.*g\n", metrics[row->metric].name, (const char *)path.at,
                row->process, row->thread, digits_of(unit), row->value);
    }
}
