/* Which function an address belongs to: stripped code, aliases and stubs. */
#include "support.h"

#include "symbols/range_map.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>

#define LIBRARY SAMPLES "/library.so"

static void assert_unnamed(struct symbols *symbols, uint64_t address, uint64_t start)
{
    char expected[64];
    snprintf(expected, sizeof expected, "module+0x%" PRIx64, start);
    struct source_frame frame = frame_at(symbols, address);
    assert_string_equal(frame.function, expected);
    assert_false(frame.is_named);
}

static void assert_function(struct symbols *symbols, uint64_t address, const char *name)
{
    assert_string_equal(frame_at(symbols, address).function, name);
}

static void stripped_functions_never_take_a_neighbours_name(void **state)
{
    (void)state;
    shell("strip -o stripped.so '" LIBRARY "'");
    struct symbols *symbols = open_module("stripped.so");
    assert_function(symbols, address_of(LIBRARY, "exported") + 2, "exported");
    assert_function(symbols, address_of(LIBRARY, "unsized") + 2, "unsized");

    uint64_t start = address_of(LIBRARY, "hidden_after_exported");
    assert_unnamed(symbols, start, start);
    assert_unnamed(symbols, start + 5, start);
    start = address_of(LIBRARY, "hidden_after_unsized");
    assert_unnamed(symbols, start, start);
    assert_unnamed(symbols, start + 2, start);

    uint64_t address = address_of(LIBRARY, "hidden_without_unwind") + 1;
    assert_unnamed(symbols, address, address);
    assert_unnamed(symbols, 0, 0);
    assert_unnamed(symbols, UINT64_MAX, UINT64_MAX);
    symbols_close(symbols);
}

static void the_public_alias_wins_over_the_name_in_dwarf(void **state)
{
    (void)state;
    struct symbols *symbols = open_module(LIBRARY);
    struct source_frame frame = frame_at(symbols, address_of(LIBRARY, "PMPI_Sample"));
    assert_string_equal(frame.function, "MPI_Sample");
    assert_non_null(frame.file);
    symbols_close(symbols);
}

static void stubs_are_named_as_objdump_names_them(void **state)
{
    (void)state;
    const char *paths[] = {LIBRARY, SAMPLES "/library_ibt.so"};
    for (int i = 0; i < 2; i++) {
        struct symbols *symbols = open_module(paths[i]);
        const char *line = shell("objdump -d '%s' | grep '<getenv@plt>:'", paths[i]);
        assert_function(symbols, strtoull(line, NULL, 16) + 1, "getenv@plt");
        symbols_close(symbols);
    }
}

/* Opens the C library that this process uses, and finds what a call to `name` reaches. */
static struct symbols *open_libc(const char *name, uint64_t *address)
{
    void *libc = dlopen("libc.so.6", RTLD_NOW);
    struct link_map *map;
    assert_int_equal(dlinfo(libc, RTLD_DI_LINKMAP, &map), 0);
    *address = (uintptr_t)dlsym(libc, name) - map->l_addr;
    struct symbols *symbols = open_module(map->l_name);
    dlclose(libc);
    return symbols;
}

static void the_c_library_has_the_names_that_programs_call(void **state)
{
    (void)state;
    const char *names[] = {"malloc", "free", "write", "fopen", "pthread_mutex_lock"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        uint64_t address;
        struct symbols *symbols = open_libc(names[i], &address);
        assert_function(symbols, address, names[i]);
        symbols_close(symbols);
    }
}

static void an_implementation_is_named_after_its_dispatcher(void **state)
{
    (void)state;
    struct symbols *symbols = open_module(LIBRARY);
    assert_function(symbols, address_of(LIBRARY, "__copy_avx_unaligned"), "copy");
    symbols_close(symbols);
}

static void ranges_added_in_any_order_end_up_by_start_and_value(void **state)
{
    (void)state;
    enum { COUNT = 3000, ALIASES = 3 };
    unsigned short seed[3] = {0};
    for (int shift = 0; shift < 54; shift += 7) {
        struct list ranges = {0};
        uint32_t order[COUNT] = {0};
        for (uint32_t i = 0; i < COUNT; i++) {
            uint32_t other = nrand48(seed) % (i + 1);
            order[i] = order[other];
            order[other] = i;
        }
        for (uint32_t i = 0; i < COUNT; i++) {
            uint64_t start = (uint64_t)(order[i] / ALIASES) << shift;
            assert_true(range_map_add(&ranges, start, start + 1, order[i]));
        }
        range_map_finish(&ranges);
        for (uint32_t i = 0; i < COUNT; i++)
            assert_int_equal(((struct range *)ranges.items)[i].value, i);
        free(ranges.items);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(stripped_functions_never_take_a_neighbours_name),
        SCRATCH_TEST(the_public_alias_wins_over_the_name_in_dwarf),
        SCRATCH_TEST(stubs_are_named_as_objdump_names_them),
        SCRATCH_TEST(the_c_library_has_the_names_that_programs_call),
        SCRATCH_TEST(an_implementation_is_named_after_its_dispatcher),
        SCRATCH_TEST(ranges_added_in_any_order_end_up_by_start_and_value),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
