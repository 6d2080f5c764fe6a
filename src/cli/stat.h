/* The parts of `nacre stat`. All run under a heap's guard. */
#pragma once

#include "cli/event_names.h"
#include "launch/injection.h"
#include "launch/job.h"

#include <stdio.h>

enum { STAT_MOST_EVENTS = 64 };

/* What one or more commands counted. Ranks pass it on as it is, in a file. */
struct tally {
    char host[72];
    uint32_t ranks, count;
    uint32_t lacks_kernel; /* some event would also count there, if that were allowed */
    double missed_share;   /* of the time, by the event that had the fewest turns on the hardware */
    double seconds;        /* of the longest */
    struct tally_entry {
        char name[160], units[16];
        uint32_t is_machine_wide, is_level;
        long long value;
        double real_part; /* of a software-defined event, what is not in `value` */
    } entries[STAT_MOST_EVENTS];
};

/* stat_counting.c: counts the next command that this process starts, and all its descendants. */

struct counting;

/* Those that this machine has. */
void counting_add_usual(event_array *events);

struct counting *counting_start(event_array events);
/* Now and then, so that an energy counter cannot wrap twice between readings. */
void counting_look(void *counting);
/* Once the command has been waited for. */
void counting_finish(struct counting *counting, struct tally *tally);

/* stat_sde.c: software-defined events, whose names may have a shell's wildcards. */

void stat_sde_check(const name_array *names);
/* Returns a run that goes with the heap, and fills in what makes a command write to it. */
const char *stat_sde_prepare(struct injection *injection);
void stat_sde_finish(const char *run, const name_array *names, struct tally *tally);
void stat_sde_name_missing(const name_array *names, const struct tally *tally);

/* stat_ranks.c: brings the ranks' tallies together, through a folder that they all see. */

/* Where the program's word is in a launcher's command; 0 unless that is certain. */
size_t launcher_find_program(char *const command[]);

bool tally_hand_in(const struct tally *tally, const char *folder);
/* Adds up and removes all that were handed in, and then the folder. */
void tallies_collect(const char *folder, struct tally *sum);

/* Inside a launcher. Returns whether this rank is to print `tally`, which is then the sum of all
 * that ended in time, or else its own. */
bool tallies_meet(const struct job *job, bool is_in_a_hurry, struct tally *tally);

/* stat_print.c */

void tally_print(FILE *out, const struct tally *tally, const char *whose);
void tally_print_json(FILE *out, void *tally);
