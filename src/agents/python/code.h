/* Reads code objects: the logical pointer of an instruction, and its function, file and line. In a
 * sample nothing is taken on trust, and false means that the address holds no code object. */
#pragma once

#include "agents/python/interpreter.h"

#include <string.h>

static inline uintptr_t python_word(const char *structure, size_t offset)
{
    uintptr_t word;
    memcpy(&word, structure + offset, sizeof word);
    return word;
}

static inline int32_t python_int(const char *structure, size_t offset)
{
    int32_t number;
    memcpy(&number, structure + offset, sizeof number);
    return number;
}

/* Whether all that the functions below read of a code object is there. With no `walk`, pointers
 * are taken on trust and only the type is tested. */
bool python_code_is_sound(struct nacre_walk *walk, const struct python_interpreter *python,
                          uintptr_t address);

enum { PYTHON_OFFSET_BITS = 26 };

/* Each pointer comes as sound code and an offset in it. Above the offset, this puts what tells the
 * code from any that had its address before. */
void python_code_fingerprint(const struct python_layout *layout, struct nacre_logical_ip *ips,
                             uint32_t count, bool is_hurried);

/* For a pointer that this walk has found. */
bool python_code_describe(const struct python_interpreter *python, struct nacre_logical_ip ip,
                          struct nacre_source *source);
