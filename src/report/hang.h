/* Sums up where the ranks of a job that has not ended stand: those at one place make one group. */
#pragma once

#include "report/overview.h"

#include <stdio.h>

struct stand {
    enum fate fate;
    enum stance stance;
    uint32_t path;
    bool is_first_thread;
    double least_seconds, most_seconds;
    id_array processes;                   /* all four lists are sorted */
    id_array senders, receivers, missing; /* whom any of them waits for */
    bool takes_any_sender, is_awaited;
    bool has_tag, has_many_tags;
    uint32_t tag;
};

struct hang {
    enum fate fate;
    ARRAY(struct stand) stands; /* those that only keep others waiting first; then the largest */
    id_array cycle;             /* each waits for the next, and the last for the first */
};

struct hang hang_of(const struct profile *profile);

/* Prints nothing for a job that has ended. */
void hang_print(FILE *out, const struct profile *profile);
