/* Chooses the line after which a machine loop is named: that of its test, or the best stand-in
 * where the compiler made the test up. */
#pragma once

#include "loops/survey.h"

/* Call this once for a function, before its loops are named. */
void naming_begin(struct places *places, struct function_extent function, const struct nest *nest,
                  struct survey *surveys);

/* Returns a place, or NONE if the loop has no lines. The machine loop `parent` must have been named
 * already, and `outer_loop` is the source loop that it became. */
uint32_t naming_choose(struct places *places, struct survey *surveys, uint32_t loop,
                       uint32_t parent, uint32_t outer_loop);
