#include "unwind/rule_cache.h"

#include "unwind/memory.h"

#include <string.h>

/* Room for the largest table is reserved at once, and only the part in use is ever touched. */
enum { FIRST_ENTRIES = 1 << 9, MOST_ENTRIES = 1 << 21, GROWTH = 8 };

static struct rule_entry *entries;
static _Atomic uintptr_t entry_count = FIRST_ENTRIES;

static size_t table_bytes(uintptr_t count)
{
    return (count + RULE_CACHE_PROBES) * sizeof *entries;
}

union short_rule short_rule_from(const struct frame_rules *rules)
{
    const union short_rule none = {.kind = SHORT_NONE};
    const struct rule *registers = rules->row.registers;
    struct rule cfa = rules->row.cfa, pc = registers[REGISTER_PC], bp = registers[REGISTER_BP];
    if (pc.kind == RULE_UNDEFINED)
        return (union short_rule){.kind = SHORT_OUTERMOST};
    if (rules->signal_frame || registers[REGISTER_SP].kind != RULE_SAME ||
        !rule_is(pc, RULE_SAVED, REGISTER_CFA) || pc.offset != -WORD_BYTES)
        return none;

    union short_rule rule = {.cfa_offset = cfa.offset};
    if (rule_is(cfa, RULE_SAVED, REGISTER_BP)) {
        rule.kind = SHORT_REALIGNED;
        return rule_is(bp, RULE_SAVED, REGISTER_BP) && bp.offset == 0 ? rule : none;
    }
    if (rule_is(cfa, RULE_VALUE, REGISTER_SP))
        rule.kind = SHORT_FROM_SP;
    else if (rule_is(cfa, RULE_VALUE, REGISTER_BP))
        rule.kind = SHORT_FROM_BP;
    else
        return none;

    if (rule_is(bp, RULE_SAVED, REGISTER_CFA) && bp.offset < 0 && bp.offset >= INT16_MIN)
        rule.bp_offset = (int16_t)bp.offset;
    else if (bp.kind != RULE_SAME)
        return none;
    return rule;
}

bool rule_cache_start(void)
{
    /* A page that is first read and then written faults twice. */
    if (!entries && (entries = memory_reserve(table_bytes(MOST_ENTRIES))))
        memset(entries, 0, table_bytes(FIRST_ENTRIES));
    return entries != NULL;
}

struct rule_cache rule_cache_view(void)
{
    return (struct rule_cache){entries, entry_count - 1};
}

struct rule_cache rule_cache_empty_view(void)
{
    static const struct rule_entry nothing[RULE_CACHE_PROBES];
    return (struct rule_cache){nothing, 0};
}

static struct rule_entry *find_room(uintptr_t address, uintptr_t count)
{
    struct rule_entry *entry = &entries[address & (count - 1)];
    for (int probe = 0; probe < RULE_CACHE_PROBES; probe++, entry++)
        if (entry->rule == 0 || entry->seal == rule_seal(address, entry->rule))
            return entry;
    return NULL;
}

void rule_cache_add(uintptr_t address, union short_rule rule)
{
    uintptr_t count = entry_count;
    struct rule_entry *entry = find_room(address, count);
    if (!entry) {
        /* Rules can be worked out again, so growing drops them and moves nothing. */
        if (count < MOST_ENTRIES &&
            atomic_compare_exchange_strong(&entry_count, &count, count * GROWTH))
            memory_clear(entries, table_bytes(count));
        entry = &entries[address & (entry_count - 1)];
    }
    atomic_store_explicit(&entry->rule, rule.bits, memory_order_relaxed);
    atomic_store_explicit(&entry->seal, rule_seal(address, rule.bits), memory_order_relaxed);
}

void rule_cache_clear(void)
{
    memory_clear(entries, table_bytes(entry_count));
}
