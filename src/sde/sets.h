/* Counting sets. A thread inserts into a hash table of its own, and removes from that if it can and
 * else from another's. A reading adds the tables up. All of these need the lock. */
#pragma once

#include "sde/events.h"

/* Keeps every thread from its table. */
void set_lock_shards(struct sde_event *event);
void set_unlock_shards(struct sde_event *event);

/* Makes a list for the reader to free, unless that is NULL, and may empty the set in the same step.
 */
int set_read(struct sde_event *event, cset_list_object_t **list, bool empties);
