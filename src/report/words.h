/* Numbers and names as people read them. The results are on the heap. */
#pragma once

#include "analysis/profile.h"

/* "6,800" */
char *words_count(double count);

/* "-6,800", or "0.0123" for one that is small and not whole */
char *words_number(double value);

/* "1 rank", "2 ranks" */
char *words_counted(double count, const char *one, const char *many);

/* "0.85 s", "12 ms" */
char *words_seconds(double seconds);

char *words_value(enum unit unit, double value);

/* "13%", "0.4%" */
char *words_share(double part, double whole);

/* "rank 1", "ranks 0-3, 8", "process 4". The ids are sorted and distinct. */
char *words_processes(const struct trace *trace, const uint32_t *ids, size_t count);

/* "threads 1-3", likewise. */
char *words_threads(const uint32_t *ids, size_t count);

/* A name from the measured program, made safe for a terminal. */
char *words_plain(const char *text);

/* The same for a field of a table, where the name can be recovered. */
void append_escaped(packet *out, const char *text);

/* "mesh.c:212", or "" */
char *words_position(const struct call_tree *tree, struct frame frame);

/* "exchange  halo.c:57" */
char *words_function(const struct call_tree *tree, uint32_t path);
