/* Functions, inlined calls and lines, over languages, compilers and their options. */
#include "support.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static void assert_program(const char *path, const char *source, bool has_inlined_calls)
{
    struct symbols *symbols = open_module(path);
    int inlined = assert_stacks(symbols, path, source);
    assert_int_equal(inlined > 0, has_inlined_calls);
    symbols_close(symbols);
}

/* One test each, so that a failure names the sample. */
#define SAMPLES_WITH_STACKS(X)                                                                     \
    X(c_gcc, "calls.c", true)                                                                      \
    X(c_gcc_dwarf4_fixed, "calls.c", true)                                                         \
    X(c_gcc_g1, "calls.c", true)                                                                   \
    X(c_gcc_lto, "calls.c", true)                                                                  \
    X(c_gcc_compressed, "calls.c", true)                                                           \
    X(c_clang, "calls.c", true)                                                                    \
    X(c_clang_dwarf4, "calls.c", true)                                                             \
    X(cxx_gcc_O0, "classes.cc", false)                                                             \
    X(cxx_gcc, "classes.cc", true)                                                                 \
    X(cxx_gcc_lto, "classes.cc", true)                                                             \
    X(cxx_gcc_plain, NULL, false)                                                                  \
    X(cxx_clang_O0, "classes.cc", false)                                                           \
    X(cxx_clang, "classes.cc", true)                                                               \
    X(fortran_O0, "procedures.F90", false)                                                         \
    X(fortran, "procedures.F90", true)                                                             \
    X(fortran_lto, "procedures.F90", true)

#define DEFINE_TEST(sample, source, has_inlined_calls)                                             \
    static void stacks_are_right_in_##sample(void **state)                                         \
    {                                                                                              \
        (void)state;                                                                               \
        assert_program(SAMPLES "/" #sample, source, has_inlined_calls);                            \
    }
#define LIST_TEST(sample, source, has_inlined_calls) SCRATCH_TEST(stacks_are_right_in_##sample),

SAMPLES_WITH_STACKS(DEFINE_TEST)

static void assert_named(const char *path, const char *symbol, const char *name)
{
    struct symbols *symbols = open_module(path);
    struct source_frame frame = frame_at(symbols, address_of(path, symbol) + 1);
    assert_string_equal(frame.function, name);
    assert_true(frame.is_named);
    assert_null(frame.file);
    symbols_close(symbols);
}

static void without_dwarf_functions_have_names_but_no_lines(void **state)
{
    (void)state;
    assert_named(SAMPLES "/c_gcc_plain", "cloned[.].*", "cloned");
    assert_named(SAMPLES "/c_gcc_plain", "with_cold_part.cold", "with_cold_part");
    assert_named(SAMPLES "/c_gcc_plain", "not_fortran_", "not_fortran_");
    assert_named(SAMPLES "/fortran_plain", "__mesh_MOD_refine", "refine");
    assert_named(SAMPLES "/fortran_plain", "smooth_", "smooth");
    assert_named(SAMPLES "/fortran_plain", "split_cell[.].*", "split_cell");
}

static void split_dwarf_gives_functions_and_lines(void **state)
{
    (void)state;
    struct symbols *symbols = open_module(SAMPLES "/c_gcc_split");
    uint64_t address = address_of(SAMPLES "/c_gcc_split", "not_fortran_");
    struct source_frame frame = frame_at(symbols, address);
    assert_string_equal(frame.function, "not_fortran_");
    assert_string_equal(frame.file, SAMPLE_SOURCES "/calls.c");

    const char *place = shell("addr2line -e '" SAMPLES "/c_gcc' %" PRIx64,
                              address_of(SAMPLES "/c_gcc", "not_fortran_"));
    assert_int_equal(frame.line, strtoul(strrchr(place, ':') + 1, NULL, 10));
    symbols_close(symbols);
}

static void dwarf_alone_names_functions(void **state)
{
    (void)state;
    shell("strip --strip-all --keep-section='.debug*' -o program '" SAMPLES "/cxx_gcc'");
    assert_program("./program", "classes.cc", true);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(without_dwarf_functions_have_names_but_no_lines),
        SCRATCH_TEST(split_dwarf_gives_functions_and_lines),
        SCRATCH_TEST(dwarf_alone_names_functions), SAMPLES_WITH_STACKS(LIST_TEST)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
