/* A process that is killed while it is blocked leaves no sign of how long it had waited. Its parent
 * knows when it died, and writes that where a courier would have. Nor does one that exits
 * by a system call of its own, as Go's runtime does, leave a sign that it ended normally. */
#include "base/now.h"
#include "cli/record.h"
#include "format/encoding.h"
#include "format/log_reader.h"
#include "format/run_directory.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

static void stamp(const char *path, int status, uint64_t realtime_ns)
{
    int descriptor = open(path, O_RDWR | O_CLOEXEC);
    if (descriptor < 0)
        return;
    struct log_header header;
    if (pread(descriptor, &header, sizeof header, 0) == sizeof header &&
        header.ending == LOG_UNFINISHED) {
        /* A rank's log is left open if its MPI has ended it. */
        if (WIFEXITED(status) && !header.uses_mpi && !header.write_errno) {
            header.ending = LOG_EXITED;
        } else if (!header.seen_realtime_ns) {
            header.is_gone = true;
            header.seen_realtime_ns = realtime_ns;
        }
        (void)!pwrite(descriptor, &header, sizeof header, 0);
    }
    close(descriptor);
}

void death_note(const char *run, pid_t pid, int status)
{
    uint64_t realtime_ns = now_ns(CLOCK_REALTIME);
    struct utsname system;
    struct run_listing listing;
    struct error error;
    if (uname(&system) != 0 || !run_list(run, &listing, &error))
        return;
    char part_of_name[sizeof system.nodename + 16];
    snprintf(part_of_name, sizeof part_of_name, ".%s.%d.", system.nodename, pid);
    for (size_t i = 0; i < listing.log_count; i++)
        if (strstr(basename(listing.logs[i]), part_of_name))
            stamp(listing.logs[i], status, realtime_ns);
    run_listing_free(&listing);
}
