/* Created counters, and those who watch them for overflow. */
#pragma once

#include "sde/tools.h"

void created_watch(struct sde_event *event, struct sde_watch *watch);
void created_unwatch(struct sde_event *event, struct sde_watch *watch);

/* PAPI's own library has one function that hears of every increment. */
void created_watch_for_papi(struct sde_event *event, bool is_wanted);
