/* Says on standard error, once in a process, that the recorder cannot do something. All but
 * warning_start is safe in a signal handler and keeps errno. */
#pragma once

/* Before the program runs. `run` is named in the warning, and must last. */
void warning_start(const char *run);

/* `what` follows "cannot". The two texts together are at most 200 bytes. */
void warn_because(const char *what, const char *why);

/* These take an errno value: of any system call, and of one on a file of the run. */
void warn_of_error(const char *what, int error);
void warn_of_file_error(const char *what, int error);
