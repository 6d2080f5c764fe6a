#include "symbols/die_names.h"

#include "symbols/cxx_names.h"
#include "symbols/list.h"
#include "symbols/names.h"

#include <dwarf.h>
#include <stdio.h>

/* Bounds on chains that damaged input could make circular or endless. */
enum { MOST_REFERENCES = 16, MOST_SCOPES = 64 };

static const char *name_at_depth(struct die_names *names, Dwarf_Die *die, int depth);

static const char *string_attribute(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static const char *linkage_name(Dwarf_Die *die)
{
    const char *name = string_attribute(die, DW_AT_linkage_name);
    return name ? name : string_attribute(die, DW_AT_MIPS_linkage_name);
}

Dwarf_Die die_declaration(Dwarf_Die *function)
{
    Dwarf_Die die = *function, next;
    for (int i = 0; i < MOST_REFERENCES; i++) {
        Dwarf_Attribute link;
        if (!dwarf_formref_die(dwarf_attr(&die, DW_AT_abstract_origin, &link), &next) &&
            !dwarf_formref_die(dwarf_attr(&die, DW_AT_specification, &link), &next))
            break;
        die = next;
    }
    return die;
}

/* Link-time optimisation mixes languages in one unit, but leaves declarations in their own. The
 * units that dwz makes have no language. */
static int language(Dwarf_Die *function)
{
    Dwarf_Die declaration = die_declaration(function), unit;
    int declared = dwarf_srclang(dwarf_diecu(&declaration, &unit, NULL, NULL));
    return declared >= 0 ? declared : dwarf_srclang(dwarf_diecu(function, &unit, NULL, NULL));
}

bool die_is_fortran(Dwarf_Die *function)
{
    switch (language(function)) {
    case DW_LANG_Fortran77:
    case DW_LANG_Fortran90:
    case DW_LANG_Fortran95:
    case DW_LANG_Fortran03:
    case DW_LANG_Fortran08:
        return true;
    default:
        return false;
    }
}

/* The addresses of an entry's children, in rising order after their count. */
static const uintptr_t *children_of(struct die_names *names, Dwarf_Die *parent)
{
    const uintptr_t *known = memo_find(&names->children, (uintptr_t)parent->addr);
    if (known)
        return known;
    struct list list = {0};
    uintptr_t address = 0;
    bool ok = LIST_PUSH(&list, address);
    Dwarf_Die child;
    for (int end = dwarf_child(parent, &child); ok && !end; end = dwarf_siblingof(&child, &child)) {
        address = (uintptr_t)child.addr;
        ok = LIST_PUSH(&list, address);
    }
    if (!ok) {
        free(list.items);
        return NULL;
    }
    *(uintptr_t *)list.items = list.count - 1;
    return memo_keep(&names->children, (uintptr_t)parent->addr, list.items);
}

/* The child that is the entry at `address` or holds it; 0 if there is none. */
static uintptr_t child_around(const uintptr_t *children, uintptr_t address)
{
    size_t low = 0, high = children[0];
    while (low < high) {
        size_t middle = high - (high - low) / 2;
        if (children[middle] <= address)
            low = middle;
        else
            high = middle - 1;
    }
    return low ? children[low] : 0;
}

/* The namespace, type or function around an entry. DWARF has no links upwards, and libdw's search
 * reads the whole unit each time, so descend through remembered lists of children. */
static bool find_scope(struct die_names *names, Dwarf_Die *die, Dwarf_Die *scope)
{
    Dwarf_Die at;
    bool found = false;
    if (!dwarf_diecu(die, &at, NULL, NULL))
        return false;
    for (int depth = 0; depth < MOST_SCOPES; depth++) {
        const uintptr_t *children = children_of(names, &at);
        uintptr_t child = children ? child_around(children, (uintptr_t)die->addr) : 0;
        if (child == (uintptr_t)die->addr)
            return found;
        if (!child || !dwarf_die_addr_die(dwarf_cu_getdwarf(die->cu), (void *)child, &at))
            break;
        if (dwarf_tag(&at) != DW_TAG_lexical_block) {
            *scope = at;
            found = true;
        }
    }
    return false;
}

static const char *own_name(Dwarf_Die *die)
{
    const char *name = dwarf_diename(die);
    if (name)
        return name;
    switch (dwarf_tag(die)) {
    case DW_TAG_namespace:
        return "(anonymous namespace)";
    case DW_TAG_structure_type:
    case DW_TAG_class_type:
        return "{lambda}"; /* other nameless types rarely have code */
    default:
        return "";
    }
}

/* GCC gives no mangled name to functions that are private to a file, lambdas among them. */
static char *qualified_name(struct die_names *names, Dwarf_Die *die, int depth)
{
    const char *own = own_name(die), *outer = "";
    Dwarf_Die declaration = die_declaration(die), scope;
    if (*own && depth < MOST_SCOPES && find_scope(names, &declaration, &scope)) {
        bool is_extern_c =
            dwarf_tag(&scope) == DW_TAG_namespace && dwarf_hasattr(&declaration, DW_AT_external);
        if (!is_extern_c)
            outer = name_at_depth(names, &scope, depth + 1);
    }
    char *full;
    if (!outer || asprintf(&full, "%s%s%s::", outer, *outer ? "::" : "", own) < 0)
        return NULL;
    /* With "::" after it, an anonymous namespace is recognised and dropped. */
    char *simple = cxx_name_simplify(full);
    free(full);
    size_t length = simple ? strlen(simple) : 0;
    if (length >= 2 && strcmp(simple + length - 2, "::") == 0)
        simple[length - 2] = 0;
    return simple;
}

/* An OpenMP region is named after the symbol of the procedure around it: "MAIN__._omp_fn.0". */
static char *fortran_name(struct die_names *names, Dwarf_Die *die, int depth)
{
    const char *own = own_name(die), *region = strstr(own, "._omp_fn.");
    if (!region)
        return strdup(own);
    Dwarf_Die declaration = die_declaration(die), scope;
    if (depth >= MOST_SCOPES || !find_scope(names, &declaration, &scope) ||
        dwarf_tag(&scope) != DW_TAG_subprogram)
        return name_from_symbol(own, true);
    const char *outer = name_at_depth(names, &scope, depth + 1);
    char *name;
    if (!outer || asprintf(&name, "%.*s%s", (int)strcspn(outer, "."), outer, region) < 0)
        return NULL;
    return name;
}

static char *make_name(struct die_names *names, Dwarf_Die *die, int depth)
{
    if (die_is_fortran(die))
        return fortran_name(names, die, depth);
    int tag = dwarf_tag(die);
    if (tag != DW_TAG_subprogram && tag != DW_TAG_inlined_subroutine)
        return qualified_name(names, die, depth);

    const char *symbol = linkage_name(die), *own = own_name(die);
    if (symbol && (strncmp(symbol, "_Z", 2) == 0 || !*own))
        return name_from_symbol(symbol, false);
    /* What the compiler made up, such as an OpenMP region, has its symbol as its name. */
    if (strchr(own, '.') && !strchr(own, '<'))
        return name_from_symbol(own, false);
    switch (language(die)) {
    case DW_LANG_C89:
    case DW_LANG_C:
    case DW_LANG_C99:
    case DW_LANG_C11:
        return strdup(own);
    default:
        return qualified_name(names, die, depth);
    }
}

static const char *name_at_depth(struct die_names *names, Dwarf_Die *die, int depth)
{
    uintptr_t key = (uintptr_t)die_declaration(die).addr;
    const char *known = memo_find(&names->names, key);
    if (known)
        return known;
    char *name = make_name(names, die, depth);
    /* Circular scopes come by here again while the name is being made. */
    known = memo_find(&names->names, key);
    if (!known)
        return memo_keep(&names->names, key, name);
    free(name);
    return known;
}

const char *die_name(struct die_names *names, Dwarf_Die *function)
{
    return name_at_depth(names, function, 0);
}

void die_names_free(struct die_names *names)
{
    memo_free(&names->names);
    memo_free(&names->children);
}
