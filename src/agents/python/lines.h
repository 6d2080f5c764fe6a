/* Decodes the three forms of table in which CPython has kept the line of each instruction. */
#pragma once

#include "agents/python/layouts.h"

/* The line of the instruction at `offset` bytes. One that has no line gets that of the last before
 * it that has. A damaged table gives some line, but is never read past its end. */
uint32_t python_line_at(enum python_line_format format, const uint8_t *table, size_t size,
                        int first_line, uint64_t offset);
