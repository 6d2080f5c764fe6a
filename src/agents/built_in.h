/* The agents that are part of the recorder. */
#pragma once

#include <nacre/agent.h>

/* Ends with NULL. */
extern const struct nacre_agent *const built_in_agents[];
