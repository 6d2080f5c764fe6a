/* What the harnesses share. Each is one function that takes any bytes, and aborts on a fault.
 * libFuzzer calls it in `make fuzz`, and replay.c in the ordinary tests. */
#pragma once

#include "base/memory.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define REQUIRE(condition) ((condition) ? (void)0 : fuzz_abort(__FILE__, __LINE__, #condition))

_Noreturn void fuzz_abort(const char *file, int line, const char *what);

struct input {
    const uint8_t *at, *end;
};

/* Little-endian, of up to 8 bytes. Past the end come zeros. */
uint64_t input_take(struct input *input, size_t bytes);

/* Runs `work` on a heap of its own. It may refuse the input, but not for want of memory. */
void fuzz_guarded(void (*work)(void *input), const uint8_t *data, size_t size);

/* A path in a folder that lasts as long as the process. This and the rest need the guard. */
const char *scratch_path(const char *name);
void scratch_write(const char *name, const void *bytes, size_t size);
void scratch_remove(const char *name);

/* The one module of the released run, which lies in RELEASED_RUN. */
#define RELEASED_KEY "49ee624cabae5fa361267eeb685e57fd94544e26"
enum { RELEASED_CODE_START = 0x1000, RELEASED_CODE_END = 0x1690 };
