/* The parts of `nacre record`, some of which `nacre stat` shares. */
#pragma once

#include "base/error.h"
#include "launch/injection.h"
#include "launch/job.h"
#include "launch/program.h"
#include "launch/settings.h"

#include <limits.h>
#include <signal.h>
#include <sys/types.h>

/* record_program.c: what the command line names. */

/* The word of a command that names the program to be measured: the first, unless that is a
 * launcher. */
const char *program_measured(char *const command[]);

/* Whether a launcher would find an executable by this word. */
bool program_is_named_by(const char *word);

/* Says so, and returns the exit status that a shell would. */
int cannot_run(const char *program, int error);

/* record_counters.c: the option -e. Each function returns 0 or an exit status. */

struct counter_choice {
    const char *lists[64];
    size_t list_count;
    char plan[SETTINGS_COUNTERS_BYTES];
};

int counters_choose_list(struct counter_choice *choice, const char *list);

/* Resolves the names, and fills in `plan`. */
int counters_plan(struct counter_choice *choice);

/* record_witness.c: tells a signal for the whole process group from one for this process. */

struct witness {
    pid_t pid; /* or -1 */
    int socket;
};

/* The signals to be asked about must be blocked. */
struct witness witness_start(char *const command[]);

/* Whether it has had the signal too, since it was last asked. */
bool witness_has_seen(const struct witness *witness, const siginfo_t *info);
void witness_stop(const struct witness *witness);

/* record_child.c: the command's process. */

struct child {
    pid_t pid;
    struct witness witness;
    sigset_t watched; /* blocked in this process from child_start on */
};

/* Returns 0, or the errno value of the fork or exec that failed. */
int child_start(struct child *child, char *const command[], char *const environment[]);

/* Passes signals on until the child ends, and returns its wait status. From then on, signals act on
 * this process again. */
int child_wait(struct child *child);

/* The same, with a call of `look`, unless that is NULL, every few seconds. */
int child_wait_looking(struct child *child, void (*look)(void *), void *context);

/* Dies of the child's signal, or else returns its exit status. */
int child_imitate_end(int status);

/* record_injection.c: the recorder in the command's process. */

bool recorder_find(char library[PATH_MAX], struct error *error);

/* As child_start. */
int child_start_recorded(struct child *child, char *const command[],
                         const struct injection *injection);

/* record_death.c: notes in its log how a process on this host has just ended. */
void death_note(const char *run, pid_t pid, int status);

/* record_allowance.c: the CPU time that a thread may take beside the job. That is a thousandth of
 * the run, or a twentieth on a core that nobody wants. */

struct allowance {
    int64_t run_ns, spent_ns;
    int64_t cpu_ns; /* at the last question */
    bool had_spare_core;
};

/* After a pause, or work that does not count. The job has run for so long. */
void allowance_resume(struct allowance *allowance, int64_t run_ns);

/* To be asked before each step, and after the last. */
bool allowance_remains(void *allowance);

/* record_chores.c: what is yet to be saved of the modules, their loops and their sources. */

struct chores {
    const char *run;
    char *folder; /* of the modules */
    struct loop_saver *loops;
    struct chore *list;
    struct allowance allowance;
    int full_errno; /* if a module found no room */
};

/* `started` is when the process did that names it. */
void chores_add_module(struct chores *chores, const char *key, const char *path, time_t started);
void chores_add_script(struct chores *chores, const char *path, time_t started);

/* Does those that are due, now that the job has run for so long, and any that it can afford. */
void chores_do_some(struct chores *chores, int64_t run_us);

/* Does the rest, and frees the loops' saver. */
void chores_finish(struct chores *chores);

/* record_inventory.c: once the modules are saved. A failure leaves the run without one. */
void take_inventory(const char *run, const struct job *job);

/* record_modules.c: saves the modules that the logs name, while the job runs. */

struct module_saver;

/* Inside a launcher, it looks only at this rank's logs. May return NULL, which the next accepts. */
struct module_saver *module_saver_start(const char *run, const struct job *job);

/* Saves what is left, and frees the saver. Returns whether there was any log to look at. */
bool module_saver_finish(struct module_saver *saver);
