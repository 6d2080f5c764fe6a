/* Hides the sampling signal and its stack from the program. The program may set that signal's
 * action, block it and have an alternate stack, and reads back what it set, while sampling goes on.
 */
#pragma once

#include <signal.h>
#include <stdbool.h>

/* Programs take real-time signals from the bottom of the range, and other tools from the very top.
 */
enum { SAMPLING_SIGNAL = _NSIG - 5 };

bool signals_take_over(void (*handler)(int, siginfo_t *, void *));

/* False in the child of a vfork, which shares our memory but has actions of its own and no timer.
 */
bool signals_are_owned(void);

/* For the handler: does what the program asked for with a signal that was meant for it. */
void signals_deliver_to_program(int number, siginfo_t *info, void *context);

/* Lets the calling thread receive the signal, on this stack unless it has one of its own. */
void signals_begin_thread(void *stack, size_t size);
void signals_end_thread(void);

/* Whether the program believes that the calling thread blocks the signal. */
bool signals_seem_blocked(void);
void signals_inherit_blocked(bool blocked);
