#include "agents/python/lines.h"

/* Pairs: how far on the next line starts, and the step to it. */
static int64_t in_lnotab(const uint8_t *at, const uint8_t *end, int64_t line, uint64_t offset)
{
    for (uint64_t start = 0; end - at >= 2 && (start += at[0]) <= offset; at += 2)
        line += (int8_t)at[1];
    return line;
}

/* Pairs: the length of a range, and the step to its line. */
static int64_t in_ranges(const uint8_t *at, const uint8_t *end, int64_t line, uint64_t offset)
{
    enum { NO_LINE = -128 };
    for (uint64_t start = 0; end - at >= 2 && start <= offset; start += at[0], at += 2)
        if ((int8_t)at[1] != NO_LINE)
            line += (int8_t)at[1];
    return line;
}

/* Six bits a byte, the lowest first, and the sign in the lowest of all. */
static int64_t signed_number(const uint8_t *at, const uint8_t *end)
{
    enum { BITS = 6, MORE = 1 << BITS };
    int64_t number = 0;
    for (int shift = 0; at < end && shift <= 32; shift += BITS) {
        number |= (int64_t)(*at & (MORE - 1)) << shift;
        if (!(*at++ & MORE))
            break;
    }
    return number & 1 ? -(number >> 1) : number >> 1;
}

/* Only an entry's first byte has its top bit set. That byte holds its form and its length. */
static int64_t in_locations(const uint8_t *at, const uint8_t *end, int64_t line, uint64_t offset)
{
    enum { FIRST_BYTE = 0x80, FORM_STEP_0 = 10, FORM_STEP_2 = 12, FORM_NO_LINE = 15 };
    for (uint64_t start = 0; at < end && start <= offset; at++) {
        if (!(*at & FIRST_BYTE))
            continue;
        int form = *at >> 3 & 15;
        if (form >= FORM_STEP_0 && form <= FORM_STEP_2)
            line += form - FORM_STEP_0;
        else if (form > FORM_STEP_2 && form != FORM_NO_LINE)
            line += signed_number(at + 1, end);
        start += ((*at & 7) + 1) * PYTHON_INSTRUCTION_BYTES;
    }
    return line;
}

uint32_t python_line_at(enum python_line_format format, const uint8_t *table, size_t size,
                        int first_line, uint64_t offset)
{
    static __typeof__(in_lnotab) *const decoders[] = {
        [LINES_LNOTAB] = in_lnotab, [LINES_RANGES] = in_ranges, [LINES_LOCATIONS] = in_locations};
    int64_t line = decoders[format](table, table + size, first_line, offset);
    /* A module's first instruction is on line 0. */
    return line > 0 && line <= INT32_MAX ? (uint32_t)line : first_line > 0 ? first_line : 0;
}
