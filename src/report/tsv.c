/* Every value of the profile, one a line. */
#include "report/view.h"
#include "report/words.h"

void report_tsv(FILE *out, const struct profile *profile, const struct report_options *options)
{
    struct view view;
    view_start(&view, &profile->trace->tree, options->view, options->lines);
    view.loops = options->loops;
    row_array rows = view_table_rows(&view, profile, options);
    packet metric = {0}, path = {0};
    fputs("metric\tcallpath\trank\tthread\tvalue\n", out);
    EACH (row, rows) {
        if (row == rows.at || row->metric != row[-1].metric) {
            metric.count = 0;
            append_escaped(&metric, options->ratio.ratio
                                        ? options->ratio.ratio->name
                                        : metric_of_trace(profile->trace, row->metric).name);
            pack_text(&metric, "");
        }
        if (row == rows.at || row->path != row[-1].path) {
            path.count = 0;
            view_append_path(&view, row->path, &path);
            pack_text(&path, "");
        }
        enum unit unit = unit_of(row->metric);
        fprintf(out, "%s\t%s\t%u\t%u\t%.*g\n", (const char *)metric.at, (const char *)path.at,
                row->process, row->thread, digits_of(unit), row->value);
    }
}
