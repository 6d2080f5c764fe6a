/* What must happen before Ctrl-C, SIGTERM or SIGHUP ends the command, such as the removal of a file
 * that is half written. The command then dies of the signal, as its shell expects. */
#pragma once

struct last_act {
    void (*run)(const void *context); /* in a signal handler, while other threads go on */
    const void *context;
    struct last_act *next;
};

/* Between these two, which do not nest, a signal waits. Nothing there may `fail` or take long. */
void interruption_hold(void);
void interruption_allow(void);

/* While signals wait. The latest act runs first. */
void last_act_add(struct last_act *act);

/* Does no harm if it was not added. Once a signal has come, this does not return. */
void last_act_remove(struct last_act *act);

/* Removes a file, or a folder with all that is in it. It is fit to be an act. */
void remove_tree(const void *path);

/* Opens a new file, and adds its removal as an act. Returns -1 and sets errno if it cannot. */
int create_draft(const char *path, struct last_act *removal);
