/* What the tests of symbols share: a scratch folder, other tools' answers, and the samples' own. */
#pragma once

#include "format/module_key.h"
#include "symbols/symbols.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

/* The test runs in an empty folder of its own, where modules are saved under SAVED. */
#define SCRATCH_TEST(test) cmocka_unit_test_setup_teardown(test, enter_scratch, leave_scratch)
#define SAVED "saved"
int enter_scratch(void **state);
int leave_scratch(void **state);

/* Runs a shell command that must succeed. Its output lives until the next call. */
const char *shell(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* A symbol's address according to nm. */
uint64_t address_of(const char *path, const char *symbol);

/* From the build id according to readelf, or else from the file's status. */
void key_of(char key[MODULE_KEY_SIZE], const char *path);

/* Saves the module, then opens it. */
struct symbols *open_module(const char *path);

/* The outermost frame. */
struct source_frame frame_at(struct symbols *symbols, uint64_t address);

/* Runs a sample program, and checks each stack that it prints against what it says of itself.
 * `source` is the name of its file, or NULL if there should be no lines. Returns the number of
 * frames that were inlined. */
int assert_stacks(struct symbols *symbols, const char *program, const char *source);
