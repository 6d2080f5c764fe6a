/* What the options of `nacre record` ask of the recorder, and the word that carries them there. */
#pragma once

#include <stdint.h>

/* Zero is the default of each. */
struct settings {
    uint64_t size_limit_bytes;
    uint64_t period_ns;
    uint64_t start_realtime_ns;
    uint64_t profile_only;
    const char *counters; /* see counters/plan.h */
};

enum { SETTINGS_COUNTERS_BYTES = 3800, SETTINGS_TEXT_BYTES = SETTINGS_COUNTERS_BYTES + 200 };

/* Returns the text, or NULL if all are defaults. */
const char *settings_write(const struct settings *settings, char text[SETTINGS_TEXT_BYTES]);

/* The text may be NULL. `counters` points into it. */
struct settings settings_read(const char *text);
