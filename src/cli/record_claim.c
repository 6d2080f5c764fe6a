/* Finds the directory for a new run, which is never one that holds an earlier run. */
#include "cli/recording.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool try_claim(struct recording *recording, struct error *error)
{
    sighandler_t on_large_file = signal(SIGXFSZ, SIG_IGN);
    recording->claim = run_claim(recording->run, recording->job.key, recording->job.rank, error);
    signal(SIGXFSZ, on_large_file);
    return recording->claim == RUN_CLAIMED;
}

/* All ranks of a job try the same names in the same order, so they end up in the same run. */
static bool claim_default_run(struct recording *recording, struct error *error)
{
    const char *program = basename(program_measured(recording->command));
    for (unsigned number = 1;; number++) {
        snprintf(recording->run, PATH_MAX, "nacre-%.200s-%u", program, number);
        if (try_claim(recording, error))
            return true;
        if (recording->claim == RUN_IN_USE)
            continue;
        /* Another user's run is no reason to give up, but what we have just begun to make is. */
        if (access(recording->run, F_OK) != 0 ||
            (recording->claim == RUN_NO_ROOM && access(recording->run, W_OK) == 0))
            return false;
    }
}

bool recording_claim_run(struct recording *recording, struct error *error)
{
    if (recording->output) {
        recording->output_existed = access(recording->output, F_OK) == 0;
        snprintf(recording->run, PATH_MAX, "%s", recording->output);
        if (!try_claim(recording, error))
            return false;
    } else if (!claim_default_run(recording, error)) {
        return false;
    }
    return realpath(recording->run, recording->absolute_run) ||
           error_set(error, "cannot open %s: %s", recording->run, strerror(errno));
}

void recording_remove_empty_run(const struct recording *recording)
{
    run_remove_empty(recording->run);
    if (!recording->output_existed && !*recording->job.key)
        rmdir(recording->run);
}
