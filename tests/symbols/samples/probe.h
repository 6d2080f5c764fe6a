/* Lets a sample program say what its stack should look like, in its own words. */
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

/* Notes a caller of the next probe; outermost first. */
void expect(const char *function, int line);

/* Prints "expect LINE FUNCTION" for the caller, then "stack ADDRESS..." with the program's own
 * frames as addresses of its ELF file, innermost first. */
void probe(const char *function, int line);

#ifdef __cplusplus
}
#endif

#define INLINED inline __attribute__((always_inline))
#define NOT_INLINED __attribute__((noinline))
