/* A run outlives its binaries, and copes with whatever has become of its own files. */
#include "support.h"
#include "symbols/extract.h"

#include <dlfcn.h>
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define LIBRARY SAMPLES "/library.so"

static struct error error;

static void assert_refused(const char *folder, const char *key, const char *path, const char *cause)
{
    assert_false(symbols_save(folder, key, path, &error));
    assert_non_null(strstr(error.text, path));
    assert_non_null(strstr(error.text, cause));
}

static void assert_exported_is_found(const char *key, const char *path)
{
    struct symbols *symbols = symbols_open(SAVED, key, path, &error);
    assert_true(symbols_found(symbols));
    assert_string_equal(frame_at(symbols, address_of(LIBRARY, "exported")).function, "exported");
    symbols_close(symbols);
}

static void assert_not_found(const char *key, const char *path)
{
    struct symbols *symbols = symbols_open(SAVED, key, path, &error);
    assert_false(symbols_found(symbols));
    char expected[64];
    snprintf(expected, sizeof expected, "%s+0x1234", basename(path));
    struct source_frame frame = frame_at(symbols, 0x1234);
    assert_string_equal(frame.function, expected);
    assert_false(frame.is_named);
    symbols_close(symbols);
}

static void a_saved_program_may_be_rebuilt_and_its_run_moved(void **state)
{
    (void)state;
    char key[MODULE_KEY_SIZE];
    key_of(key, SAMPLES "/c_gcc");
    shell("cp '" SAMPLES "/c_gcc' program");
    assert_true(symbols_save(SAVED, key, "program", &error));
    shell("cat '" SAMPLES "/cxx_gcc' > program");
    assert_true(symbols_save(SAVED, key, "program", &error));
    shell("mv " SAVED " moved");
    struct symbols *symbols = symbols_open("moved", key, "program", &error);
    assert_stacks(symbols, SAMPLES "/c_gcc", "calls.c");
    symbols_close(symbols);
}

static void an_unsaved_program_is_read_in_place(void **state)
{
    (void)state;
    char key[MODULE_KEY_SIZE];
    key_of(key, SAMPLES "/c_gcc");
    struct symbols *symbols = symbols_open(SAVED, key, SAMPLES "/c_gcc", &error);
    assert_stacks(symbols, SAMPLES "/c_gcc", "calls.c");
    symbols_close(symbols);
    assert_string_equal(shell("ls -A"), "");
}

static void a_changed_file_is_not_mistaken_for_the_one_that_ran(void **state)
{
    (void)state;
    char key[MODULE_KEY_SIZE];
    key_of(key, LIBRARY);
    assert_refused(SAVED, key, SAMPLES "/library_rebuilt.so", "changed");
    assert_not_found(key, SAMPLES "/library_rebuilt.so");

    shell("cp '" SAMPLES "/c_gcc_no_id' program");
    key_of(key, "program");
    shell("touch -d yesterday program");
    assert_refused(SAVED, key, "program", "changed");
}

static void a_file_that_is_overwritten_while_it_is_saved_gives_no_copy(void **state)
{
    (void)state;
    char key[MODULE_KEY_SIZE];
    key_of(key, LIBRARY);
    shell("cp '" LIBRARY "' library.so && touch -d yesterday library.so");
    struct elf_file module;
    assert_true(extract_open(&module, key, "library.so", &error));
    shell("cp '" SAMPLES "/library_rebuilt.so' library.so");
    int fd = open("copy", O_RDWR | O_CREAT, 0600);
    assert_false(extract_write(&module, key, "library.so", fd));
    assert_int_equal(errno, ESTALE);
    close(fd);
    elf_file_close(&module);
}

static void paths_that_are_no_modules_are_refused(void **state)
{
    (void)state;
    shell("mkfifo fifo && mkdir folder " SAVED " && echo text > text && mkfifo " SAVED "/cd");
    assert_refused(SAVED, "ab", "fifo", "not a regular file");
    assert_refused(SAVED, "ab", "folder", "not a regular file");
    assert_refused(SAVED, "ab", "text", "not a 64-bit ELF file");
    assert_refused(SAVED, "ab", "missing", "No such file");
    assert_not_found("cd", "fifo");
}

static void a_key_cannot_lead_out_of_the_folder(void **state)
{
    (void)state;
    char key[MODULE_KEY_SIZE], escaping[MODULE_KEY_SIZE + 16];
    key_of(key, LIBRARY);
    assert_true(symbols_save("other", key, LIBRARY, &error));
    shell("mkdir " SAVED);
    snprintf(escaping, sizeof escaping, "../other/%s", key);
    assert_refused(SAVED, escaping, LIBRARY, "key");
    assert_refused(SAVED, "", LIBRARY, "key");
    assert_not_found(escaping, "missing");
}

static void a_failed_save_leaves_nothing_behind(void **state)
{
    (void)state;
    char key[MODULE_KEY_SIZE];
    key_of(key, LIBRARY);
    struct rlimit before;
    getrlimit(RLIMIT_FSIZE, &before);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){512, before.rlim_max});
    bool saved = symbols_save(SAVED, key, LIBRARY, &error);
    setrlimit(RLIMIT_FSIZE, &before);
    assert_false(saved);
    assert_non_null(strstr(error.text, "File too large"));
    assert_string_equal(shell("ls -A " SAVED), "");
}

static void racing_processes_leave_one_whole_copy(void **state)
{
    (void)state;
    char key[MODULE_KEY_SIZE];
    key_of(key, LIBRARY);
    for (int i = 0; i < 16; i++)
        if (fork() == 0)
            _exit(!symbols_save(SAVED, key, LIBRARY, &error));
    for (int status; wait(&status) > 0;)
        assert_int_equal(status, 0);
    assert_string_equal(shell("ls -A " SAVED " | tr -d '\\n'"), key);
    assert_exported_is_found(key, "missing");
}

static void flip_byte(int fd, off_t offset)
{
    unsigned char byte;
    assert_int_equal(pread(fd, &byte, 1, offset), 1);
    byte ^= 0xff;
    assert_int_equal(pwrite(fd, &byte, 1, offset), 1);
}

static void a_damaged_copy_gives_way_to_the_original(void **state)
{
    (void)state;
    char key[MODULE_KEY_SIZE], path[sizeof SAVED + MODULE_KEY_SIZE];
    key_of(key, LIBRARY);
    assert_true(symbols_save(SAVED, key, LIBRARY, &error));
    snprintf(path, sizeof path, SAVED "/%s", key);
    int fd = open(path, O_RDWR);
    off_t size = lseek(fd, 0, SEEK_END);
    for (off_t offset = 0; offset < size; offset += 7) {
        flip_byte(fd, offset);
        assert_not_found(key, "missing");
        flip_byte(fd, offset);
    }
    for (; size > 0; size /= 2) {
        assert_int_equal(ftruncate(fd, size / 2), 0);
        assert_not_found(key, "missing");
    }
    close(fd);
    assert_exported_is_found(key, LIBRARY);
}

static void a_damaged_module_still_gives_a_frame_for_each_address(void **state)
{
    (void)state;
    uint64_t start = address_of(SAMPLES "/cxx_gcc", "main");
    shell("cp '" SAMPLES "/cxx_gcc' program");
    int fd = open("program", O_RDWR);
    for (off_t offset = lseek(fd, 0, SEEK_END) - 1; offset >= 0; offset -= 13) {
        flip_byte(fd, offset);
        struct stat status;
        char key[MODULE_KEY_SIZE];
        fstat(fd, &status);
        module_key_from_stat(key, &status);
        struct symbols *symbols = symbols_open(SAVED, key, "program", &error);
        for (uint64_t address = start; address < start + 1024; address += 8)
            assert_non_null(frame_at(symbols, address).function);
        symbols_close(symbols);
        flip_byte(fd, offset);
    }
    close(fd);
}

static void the_vdso_is_saved_from_memory(void **state)
{
    (void)state;
    void *vdso = dlopen("linux-vdso.so.1", RTLD_NOW | RTLD_NOLOAD);
    uintptr_t base = getauxval(AT_SYSINFO_EHDR);
    if (!vdso) {
        skip();
        return;
    }
    uint64_t address = (uintptr_t)dlsym(vdso, "__vdso_time") - base;
    dlclose(vdso);

    const Elf64_Ehdr *header = (const Elf64_Ehdr *)base;
    FILE *copy = fopen("vdso", "w");
    fwrite(header, header->e_shoff + header->e_shnum * sizeof(Elf64_Shdr), 1, copy);
    fclose(copy);
    char key[MODULE_KEY_SIZE];
    key_of(key, "vdso");

    assert_refused(SAVED, "ab", MODULE_VDSO, "changed");
    assert_true(symbols_save(SAVED, key, MODULE_VDSO, &error));
    struct symbols *symbols = symbols_open(SAVED, key, "missing", &error);
    assert_string_equal(frame_at(symbols, address).function, "time");
    symbols_close(symbols);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(a_saved_program_may_be_rebuilt_and_its_run_moved),
        SCRATCH_TEST(an_unsaved_program_is_read_in_place),
        SCRATCH_TEST(a_changed_file_is_not_mistaken_for_the_one_that_ran),
        SCRATCH_TEST(a_file_that_is_overwritten_while_it_is_saved_gives_no_copy),
        SCRATCH_TEST(paths_that_are_no_modules_are_refused),
        SCRATCH_TEST(a_key_cannot_lead_out_of_the_folder),
        SCRATCH_TEST(a_failed_save_leaves_nothing_behind),
        SCRATCH_TEST(racing_processes_leave_one_whole_copy),
        SCRATCH_TEST(a_damaged_copy_gives_way_to_the_original),
        SCRATCH_TEST(a_damaged_module_still_gives_a_frame_for_each_address),
        SCRATCH_TEST(the_vdso_is_saved_from_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
