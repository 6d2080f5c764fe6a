#include "sde/sets.h"

#include "format/spin_lock.h"
#include "sde/hash.h"
#include "sde/lanes.h"

#include <stdlib.h>

enum { FIRST_SLOTS = 16 };

struct key {
    const void *bytes;
    size_t size;
    uint32_t type_id;
    uint64_t hash;
};

struct element {
    uint64_t count;
    size_t size, key_size;
    uint32_t type_id;
    char bytes[];
};

/* Open addressing, at most half full. */
struct multiset {
    size_t count, mask;
    struct slot {
        uint64_t hash;
        struct element *element; /* NULL in a free one */
    } slots[];
};

static struct key key_of(const void *bytes, size_t size, uint32_t type_id)
{
    return (struct key){bytes, size, type_id, hash_bytes(bytes, size, type_id)};
}

static inline bool slot_has(const struct slot *slot, const struct key *key)
{
    const struct element *element = slot->element;
    return slot->hash == key->hash && element->type_id == key->type_id &&
           element->key_size == key->size && memcmp(element->bytes, key->bytes, key->size) == 0;
}

/* NULL if it is not there. */
static inline struct slot *find(struct multiset *set, const struct key *key)
{
    for (size_t i = key->hash; set && set->slots[i & set->mask].element; i++)
        if (slot_has(&set->slots[i & set->mask], key))
            return &set->slots[i & set->mask];
    return NULL;
}

static void put(struct multiset *set, struct slot slot)
{
    size_t i = slot.hash;
    while (set->slots[i & set->mask].element)
        i++;
    set->slots[i & set->mask] = slot;
    set->count++;
}

static bool make_room(struct multiset **place)
{
    struct multiset *old = *place;
    if (old && 2 * old->count < old->mask)
        return true;
    size_t count = old ? 2 * (old->mask + 1) : FIRST_SLOTS;
    struct multiset *set = calloc(1, sizeof *set + count * sizeof *set->slots);
    if (!set)
        return false;
    set->mask = count - 1;
    for (size_t i = 0; old && i <= old->mask; i++)
        if (old->slots[i].element)
            put(set, old->slots[i]);
    free(old);
    *place = set;
    return true;
}

/* The key is the start of the element. */
static inline bool add(struct multiset **set, const struct key *key, size_t size, uint64_t count)
{
    struct slot *slot = find(*set, key);
    if (slot) {
        slot->element->count += count;
        return true;
    }
    struct element *element = make_room(set) ? malloc(sizeof *element + size) : NULL;
    if (!element)
        return false;
    *element = (struct element){count, size, key->size, key->type_id};
    memcpy(element->bytes, key->bytes, size);
    put(*set, (struct slot){key->hash, element});
    return true;
}

/* Returns whether there was one to take. */
static bool take_one(struct multiset *set, const struct key *key)
{
    struct slot *slot = find(set, key);
    if (!slot || --slot->element->count > 0)
        return slot;
    free(slot->element);
    set->count--;
    /* Those that were pushed past the hole move back into it. */
    size_t hole = slot - set->slots, mask = set->mask;
    for (size_t i = (hole + 1) & mask; set->slots[i].element; i = (i + 1) & mask)
        if (((i - set->slots[i].hash) & mask) >= ((i - hole) & mask)) {
            set->slots[hole] = set->slots[i];
            hole = i;
        }
    set->slots[hole].element = NULL;
    return true;
}

static void destroy(struct multiset *set)
{
    for (size_t i = 0; set && i <= set->mask; i++)
        free(set->slots[i].element);
    free(set);
}

void set_lock_shards(struct sde_event *event)
{
    for (struct shard *shard = event->shards; shard; shard = shard->next)
        spin_lock(&shard->is_locked);
}

void set_unlock_shards(struct sde_event *event)
{
    for (struct shard *shard = event->shards; shard; shard = shard->next)
        spin_unlock(&shard->is_locked);
}

/* This thread's shard, locked, if the handle is good for it. Whoever unregisters the set recalls
 * the handles and then takes this lock to empty it. */
static inline struct shard *lock_own_shard(const void *handle)
{
    struct shard *shard = shard_recall(handle, SOURCE_SET);
    if (!shard)
        return NULL;
    spin_lock(&shard->is_locked);
    if (__atomic_load_n(&shard->quick[SOURCE_SET], __ATOMIC_RELAXED) == handle)
        return shard;
    spin_unlock(&shard->is_locked);
    return NULL;
}

static int prepare_own_shard(const void *handle)
{
    sde_lock();
    const struct source *source = source_of_handle(handle, SOURCE_SET);
    int status = !source ? SDE_EINVAL : shard_prepare(source) ? SDE_OK : SDE_ENOMEM;
    sde_unlock();
    return status;
}

int papi_sde_counting_set_insert(void *set, size_t element_size, size_t key_size,
                                 const void *element, uint32_t type_id)
{
    if (!set)
        return SDE_OK;
    if (!element || key_size > element_size || element_size > PTRDIFF_MAX)
        return SDE_EINVAL;
    struct shard *shard;
    while (!(shard = lock_own_shard(set))) {
        int status = prepare_own_shard(set);
        if (status != SDE_OK)
            return status;
    }
    struct key key = key_of(element, key_size, type_id);
    bool is_added = add(&shard->elements, &key, element_size, 1);
    spin_unlock(&shard->is_locked);
    return is_added ? SDE_OK : SDE_ENOMEM;
}

/* With all tables locked at once, an element cannot slip from one to another unseen. */
static int remove_from_any(const void *handle, const struct key *key)
{
    sde_lock();
    const struct source *source = source_of_handle(handle, SOURCE_SET);
    if (source) {
        set_lock_shards(source->owner);
        struct shard *shard = source->owner->shards;
        while (shard && !take_one(shard->elements, key))
            shard = shard->next;
        set_unlock_shards(source->owner);
    }
    sde_unlock();
    return source ? SDE_OK : SDE_EINVAL;
}

int papi_sde_counting_set_remove(void *set, size_t key_size, const void *element, uint32_t type_id)
{
    if (!set)
        return SDE_OK;
    if (!element || key_size > PTRDIFF_MAX)
        return SDE_EINVAL;
    struct key key = key_of(element, key_size, type_id);
    struct shard *shard = lock_own_shard(set);
    bool is_removed = shard && take_one(shard->elements, &key);
    if (shard)
        spin_unlock(&shard->is_locked);
    return is_removed ? SDE_OK : remove_from_any(set, &key);
}

static bool add_all(struct multiset **sum, const struct multiset *set)
{
    for (size_t i = 0; set && i <= set->mask; i++) {
        const struct element *element = set->slots[i].element;
        if (element && !add(sum,
                            &(struct key){element->bytes, element->key_size, element->type_id,
                                          set->slots[i].hash},
                            element->size, element->count))
            return false;
    }
    return true;
}

static bool prepend(cset_list_object_t **list, const struct element *element)
{
    cset_list_object_t *node = malloc(sizeof *node);
    if (!node)
        return false;
    *node = (cset_list_object_t){element->count < UINT32_MAX ? element->count : UINT32_MAX,
                                 element->type_id, element->size, malloc(element->size + 1), *list};
    *list = node;
    return node->ptr && memcpy(node->ptr, element->bytes, element->size);
}

int set_read(struct sde_event *event, cset_list_object_t **list, bool empties)
{
    struct multiset *sum = NULL;
    bool is_whole = true;
    set_lock_shards(event);
    for (struct shard *shard = event->shards; shard; shard = shard->next) {
        is_whole = is_whole && (!list || add_all(&sum, shard->elements));
        if (empties) {
            destroy(shard->elements);
            shard->elements = NULL;
        }
    }
    set_unlock_shards(event);
    if (!list)
        return SDE_OK;
    *list = NULL;
    for (size_t i = 0; sum && i <= sum->mask && is_whole; i++)
        is_whole = !sum->slots[i].element || prepend(list, sum->slots[i].element);
    destroy(sum);
    for (cset_list_object_t *next; !is_whole && *list; *list = next) {
        next = (*list)->next;
        free((*list)->ptr);
        free(*list);
    }
    return is_whole ? SDE_OK : SDE_ENOMEM;
}
