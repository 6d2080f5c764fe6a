#include "adapters/mpi/handles.h"

static void lock(struct handle_table *table)
{
    if (table->is_shared)
        spin_lock(&table->lock);
}

static struct handle_entry **bucket_of(struct handle_table *table, uintptr_t handle)
{
    return &table->buckets[hash_spread(handle) >> (64 - HANDLE_BUCKET_BITS)];
}

static struct handle_entry **link_to(struct handle_table *table, uintptr_t handle, uint64_t moment)
{
    struct handle_entry **link = bucket_of(table, handle);
    while (*link && ((*link)->handle != handle || (*link)->stamp >= moment))
        link = &(*link)->next;
    return link;
}

union handle_value *handles_add(struct handle_table *table, uintptr_t handle,
                                const union handle_value *value)
{
    lock(table);
    struct handle_entry *entry = table->free;
    if (entry)
        table->free = entry->next;
    else
        entry = arena_take(&table->arena, sizeof *entry);
    if (entry) {
        struct handle_entry **bucket = bucket_of(table, handle);
        *entry = (struct handle_entry){*bucket, handle, table->next_stamp, *value};
        __atomic_store_n(&table->next_stamp, entry->stamp + 1, __ATOMIC_RELAXED);
        *bucket = entry;
    }
    spin_unlock(&table->lock);
    return entry ? &entry->value : NULL;
}

union handle_value *handles_find(struct handle_table *table, uintptr_t handle)
{
    lock(table);
    struct handle_entry *entry = *link_to(table, handle, HANDLES_NOW);
    spin_unlock(&table->lock);
    return entry ? &entry->value : NULL;
}

bool handles_take(struct handle_table *table, uintptr_t handle, uint64_t moment,
                  union handle_value *value)
{
    lock(table);
    struct handle_entry **link = link_to(table, handle, moment), *entry = *link;
    if (entry) {
        *value = entry->value;
        *link = entry->next;
        entry->next = table->free;
        table->free = entry;
    }
    spin_unlock(&table->lock);
    return entry;
}
