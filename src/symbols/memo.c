#include "symbols/memo.h"

#include <stdlib.h>

/* After stdlib.h, since it does not declare size_t for itself. */
#include <hashtab.h>

struct entry {
    uint64_t key;
    void *value;
};

static hashval_t hash_entry(const void *entry)
{
    uint64_t key = ((const struct entry *)entry)->key;
    return key ^ key >> 32;
}

static int same_key(const void *a, const void *b)
{
    return ((const struct entry *)a)->key == ((const struct entry *)b)->key;
}

static void free_entry(void *entry)
{
    free(((struct entry *)entry)->value);
    free(entry);
}

void *memo_find(const struct memo *memo, uint64_t key)
{
    struct entry *entry = memo->table ? htab_find(memo->table, &(struct entry){.key = key}) : NULL;
    return entry ? entry->value : NULL;
}

void *memo_keep(struct memo *memo, uint64_t key, void *value)
{
    /* libiberty's default allocator would exit on failure. */
    if (!memo->table)
        memo->table = htab_create_alloc(64, hash_entry, same_key, free_entry, calloc, free);
    struct entry *entry = memo->table && value ? malloc(sizeof *entry) : NULL;
    if (entry) {
        *entry = (struct entry){key, value};
        void **slot = htab_find_slot(memo->table, entry, INSERT);
        if (slot) {
            *slot = entry;
            return value;
        }
    }
    free(entry);
    free(value);
    return NULL;
}

void memo_free(struct memo *memo)
{
    if (memo->table)
        htab_delete(memo->table);
}
