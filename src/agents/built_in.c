#include "agents/built_in.h"

#define AGENT(name) extern const struct nacre_agent name##_agent;
#include "agents/agents.def"
#undef AGENT

const struct nacre_agent *const built_in_agents[] = {
#define AGENT(name) &name##_agent,
#include "agents/agents.def"
#undef AGENT
    NULL,
};
