/* The table of formats, and what they share. */
#include "base/plain_text.h"
#include "base/whole_file.h"
#include "format/run_directory.h"
#include "format/utf8.h"
#include "report/export/export.h"
#include "report/words.h"

#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

static void check_file(const char *path)
{
    export_spare_runs(path);
    whole_file_check(path);
}

const struct export_format export_formats[] = {
    {"otf2", "the trace, for Vampir and Scalasca; PATH is a folder, or ends in .otf2", otf2_check,
     .write_trace = otf2_write},
    {"perfetto", "the trace, for Perfetto's viewer", check_file, .write_trace = perfetto_write},
    {"cube", "the profile, for Cube; PATH should end in .cubex", check_file,
     .print_profile = cube_print},
    {"pprof", "the profile, for pprof", check_file, .print_profile = pprof_print,
     .metrics = EXPORTS_ALL_OR_ONE_METRIC},
    {"folded", "one metric by call path, for flame graphs", check_file,
     .print_profile = folded_print, .metrics = EXPORTS_ONE_METRIC},
    {0},
};

static char *folder_of(const char *path)
{
    return dirname(heap_printf("%s", path));
}

static bool is_part_of_run(const char *path)
{
    static const char *const parts[] = {RUN_MANIFEST,         RUN_CLAIMS_FOLDER, RUN_LOGS_FOLDER,
                                        RUN_MODULES_FOLDER,   RUN_LOOPS_FOLDER,  RUN_SOURCES_FOLDER,
                                        RUN_UNMEASURED_FOLDER};
    const char *slash = strrchr(path, '/');
    for (size_t i = 0; slash && i < COUNT_OF(parts); i++)
        if (strcmp(slash + 1, parts[i]) == 0)
            return run_exists(folder_of(path));
    return false;
}

/* The anchor, the definitions beside it, or the folder of events. */
static bool is_part_of_archive(const char *path)
{
    const char *dot = strrchr(path, '.');
    bool is_file = dot && (strcmp(dot, ".otf2") == 0 || strcmp(dot, ".def") == 0);
    int stem = (int)(is_file ? (size_t)(dot - path) : strlen(path));
    return access(heap_printf("%.*s.otf2", stem, path), F_OK) == 0 &&
           access(heap_printf("%.*s.def", stem, path), F_OK) == 0;
}

void export_spare_runs(const char *path)
{
    char real[PATH_MAX];
    if (!realpath(path, real) && !realpath(folder_of(path), real))
        return;
    const char *places[] = {real, access(path, F_OK) == 0 ? folder_of(real) : real};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        if (is_part_of_run(places[i]))
            fail("will not write %s: that would change the run in %s", path, folder_of(places[i]));
        if (is_part_of_archive(places[i]))
            fail("will not write %s: that would change an OTF2 trace", path);
    }
}

/* XML has no place for the last two. */
static bool is_printable(const char *at, uint32_t code)
{
    return !control_length(at) && code != 0xfffe && code != 0xffff;
}

char *export_text(const char *text)
{
    char *copy = heap_printf("%s", text);
    for (char *at = copy; *at;) {
        uint32_t code;
        size_t length = utf8_decode(at, &code);
        if (length && is_printable(at, code))
            at += length;
        else
            *at = strchr("\t\n\r", *at) ? ' ' : '?';
    }
    return copy;
}

char *export_process_name(const struct trace *trace, uint32_t process)
{
    return words_processes(trace, &process, 1);
}

const char *export_unit(const struct trace *trace, enum metric metric, const char *of_time,
                        const char *of_count)
{
    enum unit unit = unit_of(metric);
    if (unit == UNIT_READING && *trace->counters.at[metric - METRIC_FIRST_COUNTER].unit)
        return trace->counters.at[metric - METRIC_FIRST_COUNTER].unit;
    return unit_is_time(unit) ? of_time : unit == UNIT_BYTES ? "bytes" : of_count;
}
