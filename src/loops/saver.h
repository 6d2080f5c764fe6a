/* Saves in a run the loops of the functions that its logs mention, while the program runs. These
 * need no heap's guard, and a failure only leaves loops out. */
#pragma once

#include "format/log_reader.h"

struct loop_saver;

/* NULL for want of memory, which the others accept. */
struct loop_saver *loop_saver_new(const char *run);
void loop_saver_free(struct loop_saver *saver);

/* Notes the code that is new to it, and holds its files open, or copies them, so that a rebuild
 * does no harm. */
void loop_saver_look(struct loop_saver *saver, const struct log_process *log);

/* Saves what it has noted in modules that have a snapshot, asking before each step. */
void loop_saver_save(struct loop_saver *saver, bool (*may_go_on)(void *), void *context);
