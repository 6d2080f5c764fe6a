/* Where each version of CPython keeps what the agent reads. The tests compare every number with the
 * headers of each Python that is installed. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* What ties Python frames to the native frame that evaluates them. */
enum python_pairing {
    PAIR_BY_COUNT,       /* each has an evaluation frame to itself */
    PAIR_BY_C_FRAME,     /* each evaluation frame holds a record that points to its innermost */
    PAIR_BY_ENTRY_FRAME, /* each holds a dummy Python frame, linked in after its outermost */
};

enum python_line_format { LINES_LNOTAB, LINES_RANGES, LINES_LOCATIONS };

/* The same in every known version. A free-threaded build has a longer object header. */
enum {
    PYTHON_OBJECT_TYPE = 8,
    PYTHON_OBJECT_LENGTH = 16, /* of a string, of bytes, and of code that holds its instructions */
    PYTHON_TYPE_NAME = 24,
    PYTHON_BYTES_DATA = 32,
    PYTHON_STRING_STATE = 32,
    PYTHON_STRING_KIND_SHIFT = 2,
    PYTHON_STRING_COMPACT = 1 << 5,
    PYTHON_STRING_ASCII = 1 << 6,
    PYTHON_INSTRUCTION_BYTES = 2,
    PYTHON_OWNER_THREAD = 0,
    PYTHON_OWNER_GENERATOR = 1,
    PYTHON_OWNER_ENTRY = 3, /* frames with this owner or a higher one run no code of the user's */
};

/* The numbers are offsets in bytes, unless they say otherwise. */
struct python_layout {
    const char *new_symbol; /* for those without Py_Version: what no earlier one exports */
    unsigned minor;
    enum python_pairing pairing;
    enum python_line_format line_format;
    struct {
        uint16_t innermost; /* a frame, or a C frame */
        uint16_t stack_top, stack_limit, root_c_frame;
        uint16_t owner; /* what pthread_self gives in its thread */
    } thread;
    struct {
        uint16_t innermost, previous;
        bool has_entry_frame; /* too */
    } c_frame;
    struct {
        uint16_t code, previous, owner;
        uint16_t instruction;
        uint16_t instruction_unit; /* the bytes that it counts in, or 0 if it is a pointer */
        uint16_t code_tag_mask;
        uint16_t saved_stack; /* where callers may be suspended: 32 bits, which while it runs are */
        int16_t while_running;
        uint16_t size; /* up to the end of the last of these fields */
    } frame;
    struct {
        uint16_t name, file, first_line, line_table, first_traceable;
        uint16_t size; /* likewise; where the object holds its instructions, they follow */
    } code;
    struct {
        uint16_t ascii_data, compact_data;
    } string;
};

/* The oldest first. */
extern const struct python_layout python_layouts[];
extern const size_t python_layout_count;
