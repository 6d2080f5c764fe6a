/* The members of groups. */
#pragma once

#include "sde/events.h"

/* Under the lock, for two registered events. It refuses a cycle, and a change of operation. */
int group_add(struct sde_event *group, struct sde_event *event, uint32_t operation);
