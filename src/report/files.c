/* The summary's list of the files that take most time. */
#include "report/overview.h"
#include "report/words.h"

enum { MOST_FILES = 5 };

/* The list is shown if I/O has the first share of the time, and a file if it has the second. */
static const double least_share_of_io = 0.05, least_share_of_file = 0.01;

static char *words_bytes(double bytes)
{
    static const char *const units[] = {"B", "kB", "MB", "GB", "TB"};
    size_t unit = 0;
    for (; bytes >= 999.5 && unit + 1 < COUNT_OF(units); unit++)
        bytes /= 1000;
    return heap_printf("%.*f %s", unit && bytes < 9.95, bytes, units[unit]);
}

void print_files(FILE *out, const struct profile *profile, const struct overview *overview)
{
    if (overview->uses[USE_IO] < least_share_of_io * overview->working)
        return;
    for (size_t i = 0; i < profile->files.count && i < MOST_FILES; i++) {
        const struct file_use *file = &profile->files.at[i];
        if (file->seconds <= least_share_of_file * overview->working)
            break;
        if (i == 0)
            fprintf(out, "\nFiles that take most time\n%8s  %8s  %8s\n", "time", "read", "written");
        fprintf(out, "%8s  %8s  %8s  %s\n", words_seconds(file->seconds),
                words_bytes(file->bytes_read), words_bytes(file->bytes_written),
                words_plain(file->name));
    }
}
