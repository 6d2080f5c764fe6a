#include "report/digits.h"

#include <math.h>

enum { MOST_DIGITS = 20, DECIMALS = 9, BILLION = 1000000000 };

static void append_digits(packet *out, uint64_t number, int fewest)
{
    char digits[MOST_DIGITS], *end = digits + MOST_DIGITS, *first = end;
    for (; number || end - first < fewest; number /= 10)
        *--first = (char)('0' + number % 10);
    pack_bytes(out, first, end - first);
}

void append_whole(packet *out, uint64_t number)
{
    append_digits(out, number, 1);
}

void append_seconds(packet *out, double seconds)
{
    if (signbit(seconds))
        append_text(out, "-");
    uint64_t whole = (uint64_t)fabs(seconds);
    /* In a double, the product would be rounded twice. */
    uint64_t decimals = llrintl((long double)(fabs(seconds) - (double)whole) * BILLION);
    append_whole(out, whole + decimals / BILLION);
    append_text(out, ".");
    append_digits(out, decimals % BILLION, DECIMALS);
}
