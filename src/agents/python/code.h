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

/* Starts each walk as zeros, and then holds the last code that was read. */
struct python_code {
    uintptr_t address;
    uint64_t fingerprint; /* tells it from what had the address before */

    uintptr_t file;
    uint64_t file_hash;

    /* In bytes, where the object holds its instructions: their length, and that of their set-up. */
    int64_t length, set_up_length;
};

/* `walk` is NULL if the interpreter is in order, and the address is that of a live frame's code. */
bool python_code_read(struct nacre_walk *walk, const struct python_interpreter *python,
                      uintptr_t address, struct python_code *code);

enum { PYTHON_OFFSET_BITS = 26 };

static inline struct nacre_logical_ip python_code_ip(const struct python_code *code,
                                                     uint64_t offset)
{
    return nacre_logical_ip_of(code->address, code->fingerprint << PYTHON_OFFSET_BITS | offset);
}

/* For a pointer that this walk has found. */
bool python_code_describe(const struct python_interpreter *python, struct nacre_logical_ip ip,
                          struct nacre_source *source);
