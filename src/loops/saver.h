/* Saves in a run the loops of the functions that its logs mention, while the program runs. These
 * need no heap's guard, and a failure only leaves loops out. */
#pragma once

#include "format/log_reader.h"

struct loop_saver;

/* NULL for want of memory, which the others accept. */
struct loop_saver *loop_saver_new(const char *run);
void loop_saver_free(struct loop_saver *saver);

/* Deals with the code that is new to it. The log's modules should have been saved. */
void loop_saver_look(struct loop_saver *saver, const struct log_process *log);
