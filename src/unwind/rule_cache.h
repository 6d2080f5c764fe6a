/* Remembers, for all threads, how to leave the frame at each address. It takes no lock, so a
 * signal or a fork may come at any point. */
#pragma once

#include "unwind/frame.h"

#include <stdatomic.h>

enum short_kind {
    SHORT_NONE,
    SHORT_FROM_SP,   /* the CFA is sp + cfa_offset */
    SHORT_FROM_BP,   /* the CFA is bp + cfa_offset */
    SHORT_REALIGNED, /* the CFA is saved at bp + cfa_offset, and the caller's bp at bp */
    SHORT_OUTERMOST,
};

/* The rules of nearly every frame, as far as they concern pc, sp and bp, in one word. The return
 * address is just below the CFA. */
union short_rule {
    struct {
        int32_t cfa_offset;
        int16_t bp_offset; /* from the CFA to the caller's bp, or 0 if bp is unchanged */
        uint16_t kind;
    };
    uint64_t bits;
};

/* The seal ties the rule to its address, so that a half-written entry matches nothing. */
struct rule_entry {
    _Atomic uint64_t seal, rule;
};

/* A walk's view of the table, which stays safe to use when the table grows. */
struct rule_cache {
    const struct rule_entry *entries;
    uintptr_t mask;
};

enum { RULE_CACHE_PROBES = 8 };

/* SHORT_NONE if the rules have no short form. */
union short_rule short_rule_from(const struct frame_rules *rules);

bool rule_cache_start(void);
struct rule_cache rule_cache_view(void);
struct rule_cache rule_cache_empty_view(void);
void rule_cache_add(uintptr_t address, union short_rule rule);
void rule_cache_clear(void);

static inline uint64_t rule_seal(uintptr_t address, uint64_t rule)
{
    return address ^ rule * UINT64_C(0x9e3779b97f4a7c15);
}

/* The low bits of a code address are spread well enough, and hashing them would lengthen the chain
 * of dependent loads that sets a walk's speed. */
static inline union short_rule rule_cache_find(struct rule_cache cache, uintptr_t address)
{
    const struct rule_entry *entry = &cache.entries[address & cache.mask];
    for (int probe = 0; probe < RULE_CACHE_PROBES; probe++, entry++) {
        uint64_t rule = atomic_load_explicit(&entry->rule, memory_order_relaxed);
        uint64_t seal = atomic_load_explicit(&entry->seal, memory_order_relaxed);
        if (__builtin_expect(seal == rule_seal(address, rule), 1))
            return (union short_rule){.bits = rule};
    }
    return (union short_rule){.kind = SHORT_NONE};
}
