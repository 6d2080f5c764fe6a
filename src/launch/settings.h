/* What the options of `nacre record` ask of the recorder, and the word that carries them there. */
#pragma once

#include <stdint.h>

/* Zero is the default of each. */
struct settings {
    uint64_t size_limit_bytes;
    uint64_t period_ns;
    uint64_t start_realtime_ns;
    uint64_t profile_only;
};

enum { SETTINGS_TEXT_BYTES = 128 };

/* Returns the text, or NULL if all are defaults. */
const char *settings_write(const struct settings *settings, char text[SETTINGS_TEXT_BYTES]);

/* The text may be NULL. */
struct settings settings_read(const char *text);
