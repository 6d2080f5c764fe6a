/* A run in other tools' formats. Each format is a view of either the profile or the trace, and has
 * a file here and a line in formats.c. All of it runs under the guard of the trace's heap. */
#pragma once

#include "report/report.h"
#include "trace/matching.h"

struct export_format {
    const char *name, *purpose;

    /* Fails if the output cannot or should not go there. */
    void (*check)(const char *path);

    /* A format has one of these two. The leading worker prints a profile, and every worker takes
     * part in writing a trace. */
    void (*print_profile)(FILE *out, const struct profile *profile,
                          const struct report_options *options);
    void (*write_trace)(const char *path, const struct matching *matching, bool lines);

    enum { EXPORTS_ALL, EXPORTS_ALL_OR_ONE_METRIC, EXPORTS_ONE_METRIC } metrics;
};

/* It ends with one that has no name. */
extern const struct export_format export_formats[];

/* Fails if writing there would harm a run or an OTF2 archive. */
void export_spare_runs(const char *path);

/* A copy on the heap in which all that is not printable UTF-8 is replaced. */
char *export_text(const char *text);

/* "rank 3", "process 4" */
char *export_process_name(const struct trace *trace, uint32_t process);

/* The caller names the units of times and counts. */
const char *export_unit(const struct trace *trace, enum metric metric, const char *of_time,
                        const char *of_count);

void folded_print(FILE *out, const struct profile *profile, const struct report_options *options);
void pprof_print(FILE *out, const struct profile *profile, const struct report_options *options);
void cube_print(FILE *out, const struct profile *profile, const struct report_options *options);
void perfetto_write(const char *path, const struct matching *matching, bool lines);
void otf2_check(const char *path);
void otf2_write(const char *path, const struct matching *matching, bool lines);
