/* The parts of `nacre record`. */
#pragma once

#include "launch/job.h"

#include <limits.h>
#include <signal.h>
#include <sys/types.h>

/* record_program.c: what the command line names. */

/* Searches PATH as execvp does. Returns 0 or an errno value. */
int program_find(const char *name, char path[PATH_MAX]);

/* The word of a command that names the program to be measured: the first, unless that is a
 * launcher. */
const char *program_measured(char *const command[]);

/* Why the loader will not put the recorder into this program, or NULL. */
const char *program_obstacle(const char *path);

/* record_child.c: the command's process. */

struct child {
    pid_t pid;
    sigset_t watched; /* blocked in this process from child_start on */
};

/* Returns 0, or the errno value of the fork or exec that failed. */
int child_start(struct child *child, char *const command[], char *const environment[]);

/* Passes signals on until the child ends, and returns its wait status. From then on, signals act on
 * this process again. */
int child_wait(struct child *child);

/* Dies of the child's signal, or else returns its exit status. */
int child_imitate_end(int status);

/* record_modules.c: saves the modules that the logs name, while the job runs. */

struct module_saver;

/* Inside a launcher, it looks only at this rank's logs. May return NULL, which the next accepts. */
struct module_saver *module_saver_start(const char *run, const struct job *job);

/* Saves what is left, and frees the saver. Returns whether there was any log to look at. */
bool module_saver_finish(struct module_saver *saver);
