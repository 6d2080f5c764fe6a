/* Interrupts a function at every instruction, and walks the stack there. The true path is known
 * without any table, from the calls and returns that have been stepped over. */
#pragma once

#include <stdbool.h>

struct step_counts {
    int points;
    int partial; /* right as far as it went */
    int wrong;
    int unlike_backtrace;
    int in_vdso;
};

/* backtrace() cannot leave code that has no table, and may crash in a realigned frame. */
enum oracle { CALLS_ONLY, CALLS_AND_BACKTRACE };

struct step_counts step_through(void (*function)(void), enum oracle oracle);
