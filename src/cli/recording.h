/* One use of `nacre record`: what was asked for, and where it goes. */
#pragma once

#include "cli/record.h"
#include "format/run_directory.h"

struct recording {
    char **command;
    const char *output; /* as the user gave it, or NULL */
    bool output_existed;
    enum run_claim claim;
    struct settings settings;
    struct counter_choice counters;
    struct job job; /* that this process is a rank of */
    char plug_ins[PATH_MAX];
    unsigned plug_in_count;
    char library[PATH_MAX];
    char run[PATH_MAX], absolute_run[PATH_MAX];
};

enum { PROCEED = -1 };

/* record_options.c. Returns PROCEED or an exit status. */
int recording_parse(int argc, char **argv, struct recording *recording);

/* record_claim.c. The first sets `claim`, `run` and `absolute_run`. */
bool recording_claim_run(struct recording *recording, struct error *error);
void recording_remove_empty_run(const struct recording *recording);
