/* Debug information that is kept apart from the program. */
#include "support.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Makes "program" and "program.debug" of a sample, and links the first to the second. */
static void separate(const char *sample)
{
    shell("cp '" SAMPLES "/%s' program && objcopy --only-keep-debug --compress-debug-sections "
          "program program.debug && strip program && "
          "objcopy --add-gnu-debuglink=program.debug program",
          sample);
}

/* The debug files are deleted before the first lookup, which shows that they were saved. */
static void assert_complete(const char *source)
{
    struct symbols *symbols = open_module("program");
    shell("rm -rf *.debug .debug root");
    assert_int_not_equal(assert_stacks(symbols, "./program", source), 0);
    symbols_close(symbols);
}

static void assert_stripped(uint64_t address)
{
    struct symbols *symbols = open_module("program");
    struct source_frame frame = frame_at(symbols, address);
    assert_false(frame.is_named);
    assert_null(frame.file);
    symbols_close(symbols);
}

static void a_link_is_followed(void **state)
{
    (void)state;
    separate("c_gcc");
    assert_complete("calls.c");
}

static void a_link_is_followed_into_the_debug_folder_and_checked_by_its_sum(void **state)
{
    (void)state;
    separate("c_gcc_no_id");
    shell("mkdir .debug && cp program.debug .debug && echo altered >> program.debug");
    assert_complete("calls.c");
}

static void a_file_with_another_sum_is_refused(void **state)
{
    (void)state;
    separate("c_gcc_no_id");
    shell("echo altered >> program.debug");
    assert_stripped(address_of("program.debug", "main"));
}

static void a_file_of_another_build_is_refused(void **state)
{
    (void)state;
    separate("c_gcc");
    shell("objcopy --only-keep-debug '" SAMPLES "/c_gcc_g1' program.debug");
    assert_stripped(address_of("program.debug", "main"));
}

static void a_file_is_found_by_build_id(void **state)
{
    (void)state;
    separate("c_gcc");
    char key[MODULE_KEY_SIZE];
    key_of(key, "program");
    shell("mkdir -p root/.build-id/%.2s && mv program.debug root/.build-id/%.2s/%s.debug", key, key,
          key + 2);
    assert_complete("calls.c");
}

static void share_with_dwz(void)
{
    shell("cp '" SAMPLES "/cxx_gcc' program && cp program twin && "
          "dwz -m shared.debug program twin && readelf -S program | grep gnu_debugalt");
}

static void what_dwz_moved_out_is_found(void **state)
{
    (void)state;
    share_with_dwz();
    assert_complete("classes.cc");
}

static void without_the_dwz_file_functions_keep_their_names(void **state)
{
    (void)state;
    share_with_dwz();
    shell("rm shared.debug && mkfifo shared.debug");
    struct symbols *symbols = open_module("program");
    struct source_frame frame = frame_at(symbols, address_of("program", "_ZN7physics4stepEi"));
    assert_string_equal(frame.function, "physics::step");
    assert_int_not_equal(frame.line, 0);
    symbols_close(symbols);
}

/* elfutils reaches servers only through a library that it loads on demand, from libdwfl. */
static void nothing_that_can_reach_a_server_is_linked(void **state)
{
    (void)state;
    const char *imports = shell("nm -Du /proc/%d/exe", getpid());
    assert_non_null(strstr(imports, "dwarf_begin_elf"));
    assert_null(strstr(imports, "dwfl_"));
    assert_null(strstr(imports, "debuginfod"));
}

int main(void)
{
    setenv("NACRE_DEBUG_DIR", "root", 1);
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(a_link_is_followed),
        SCRATCH_TEST(a_link_is_followed_into_the_debug_folder_and_checked_by_its_sum),
        SCRATCH_TEST(a_file_with_another_sum_is_refused),
        SCRATCH_TEST(a_file_of_another_build_is_refused),
        SCRATCH_TEST(a_file_is_found_by_build_id),
        SCRATCH_TEST(what_dwz_moved_out_is_found),
        SCRATCH_TEST(without_the_dwz_file_functions_keep_their_names),
        cmocka_unit_test(nothing_that_can_reach_a_server_is_linked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
