/* Loads libraries into this process, so that the sde component lists their events. Both run under a
 * heap's guard. */
#pragma once

#include <stdbool.h>

/* Before any component is asked anything. */
void sde_load(void);

/* Returns false if the word does not look like the name of a shared library. */
bool sde_load_library(const char *word);
