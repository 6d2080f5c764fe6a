#include "symbols/unit_index.h"

#include "symbols/range_map.h"

#include <dwarf.h>

/* Keeps damaged input from exhausting the stack. */
enum { MOST_NESTING = 512 };

static const uint32_t no_scope = UINT32_MAX;

/* A function with code, or an inlined call. */
struct scope {
    Dwarf_Die die;
    uint32_t caller; /* no_scope for a function */
    uint32_t depth;  /* the number of its callers */
};

/* Where in the tree of entries a walk is. */
struct place {
    uint32_t scope;
    int nesting;
    bool in_function; /* also in one that has no code of its own */
};

bool die_add_ranges(Dwarf_Die *die, struct list *ranges, uint32_t value)
{
    Dwarf_Addr base, start, end;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;) {
        /* Linkers leave the entries of discarded functions behind, at address 0. */
        if (start && !range_map_add(ranges, start, end, value))
            return false;
    }
    return true;
}

/* Sets `added` to the new scope, or to no_scope if the entry has no code. */
static bool add_scope(struct unit_index *index, Dwarf_Die *die, uint32_t caller, uint32_t *added)
{
    size_t ranges_before = index->ranges.count;
    struct scope scope = {*die, caller, 0};
    if (caller != no_scope)
        scope.depth = ((struct scope *)index->scopes.items)[caller].depth + 1;
    *added = index->scopes.count;
    if (!LIST_PUSH(&index->scopes, scope) || !die_add_ranges(die, &index->ranges, *added))
        return false;
    if (index->ranges.count == ranges_before) {
        index->scopes.count--;
        *added = no_scope;
    }
    return true;
}

static bool add_children(struct unit_index *index, Dwarf_Die *parent, struct place place);

static bool add_entry(struct unit_index *index, Dwarf_Die *die, struct place place)
{
    switch (dwarf_tag(die)) {
    case DW_TAG_subprogram:
        place.in_function = true;
        return add_scope(index, die, no_scope, &place.scope) && add_children(index, die, place);
    case DW_TAG_inlined_subroutine:
        return place.scope == no_scope || (add_scope(index, die, place.scope, &place.scope) &&
                                           add_children(index, die, place));
    case DW_TAG_class_type:
    case DW_TAG_structure_type:
    case DW_TAG_union_type:
        /* Types are most of a C++ unit, and only local ones hold their methods' code. */
        return !place.in_function || add_children(index, die, place);
    case DW_TAG_namespace:
    case DW_TAG_module:
    case DW_TAG_lexical_block:
    case DW_TAG_try_block:
    case DW_TAG_catch_block:
        return add_children(index, die, place);
    default:
        return true;
    }
}

static bool add_children(struct unit_index *index, Dwarf_Die *parent, struct place place)
{
    if (++place.nesting > MOST_NESTING)
        return true;
    Dwarf_Die child;
    for (int end = dwarf_child(parent, &child); !end; end = dwarf_siblingof(&child, &child))
        if (!add_entry(index, &child, place))
            return false;
    return true;
}

bool unit_index_build(struct unit_index *index, Dwarf_Die *unit)
{
    index->scopes.count = index->ranges.count = 0;
    index->is_built = add_children(index, unit, (struct place){.scope = no_scope});
    range_map_finish(&index->ranges);
    return index->is_built;
}

size_t unit_index_find(const struct unit_index *index, uint64_t address, Dwarf_Die **chain,
                       size_t capacity)
{
    const struct range *range = range_map_find(index->ranges.items, index->ranges.count, address);
    if (!range)
        return 0;
    struct scope *scopes = index->scopes.items;
    for (uint32_t i = range->value; i != no_scope; i = scopes[i].caller)
        if (scopes[i].depth < capacity)
            chain[scopes[i].depth] = &scopes[i].die;
    size_t count = scopes[range->value].depth + 1;
    return count < capacity ? count : capacity;
}

void unit_index_free(struct unit_index *index)
{
    free(index->scopes.items);
    free(index->ranges.items);
}
