/* Modules: their names and keys, and what happens when they come and go. */
#include "harness.h"
#include "unwind/loader.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

struct plugin {
    void *library;
    void (*call_back)(struct path *path, void (*function)(struct path *));
};

static struct plugin plugin_open(const char *file)
{
    void *library = library_open(file);
    return (struct plugin){library, library_function(library, "call_back")};
}

static const struct unwind_module *module_of(struct plugin plugin)
{
    const struct unwind_module *module = unwind_module_at((uintptr_t)plugin.call_back);
    assert_non_null(module);
    return module;
}

static bool walks_right_through(struct plugin plugin)
{
    struct path path;
    plugin.call_back(&path, path_capture);
    return path.matches_backtrace;
}

static void expect_same_file(const char *path, const char *expected)
{
    char left[PATH_MAX], right[PATH_MAX];
    assert_int_equal(path[0], '/');
    assert_non_null(realpath(path, left));
    assert_non_null(realpath(expected, right));
    assert_string_equal(left, right);
}

static void the_program_has_its_path_and_data_has_no_module(void **state)
{
    const struct unwind_module *module = unwind_module_at((uintptr_t)path_capture);
    assert_non_null(module);
    expect_same_file(module->path, "/proc/self/exe");
    assert_null(unwind_module_at((uintptr_t)&main_stack));
    assert_null(unwind_module_at((uintptr_t)&state));
    assert_null(unwind_module_at(0));
}

static void a_library_has_its_bias_and_build_id(void **state)
{
    (void)state;
    struct plugin plugin = plugin_open(LIBRARY("plugin_small"));
    Dl_info info;
    assert_true(dladdr(plugin.call_back, &info));
    assert_int_equal(module_of(plugin)->bias, (uintptr_t)info.dli_fbase);
    assert_string_equal(module_of(plugin)->key, "0123456789abcdef"); /* given to the linker */
    library_close(plugin.library);
}

static void a_library_without_a_build_id_is_keyed_by_its_file(void **state)
{
    (void)state;
    struct stat file;
    char key[MODULE_KEY_SIZE];
    assert_int_equal(stat(LIBRARY("plugin_anonymous"), &file), 0);
    module_key_from_stat(key, &file);
    struct plugin plugin = plugin_open(LIBRARY("plugin_anonymous"));
    assert_string_equal(module_of(plugin)->key, key);
    library_close(plugin.library);
}

static void a_relative_name_is_resolved_after_a_change_of_directory(void **state)
{
    (void)state;
    assert_int_equal(chdir(LIBRARY_FOLDER), 0);
    struct plugin plugin = plugin_open("./plugin_large.so");
    assert_int_equal(chdir("/"), 0);
    expect_same_file(module_of(plugin)->path, LIBRARY("plugin_large"));
    library_close(plugin.library);
}

static void a_close_that_unloads_nothing_changes_nothing(void **state)
{
    (void)state;
    struct plugin plugin = plugin_open(LIBRARY("plugin_small"));
    const struct unwind_module *module = module_of(plugin);
    uint32_t generation = unwind_generation;
    library_close(library_open(LIBRARY("plugin_small")));
    assert_int_equal(unwind_generation, generation);
    assert_ptr_equal(module_of(plugin), module);
    library_close(plugin.library);
}

static void a_reused_address_gets_a_new_module_and_new_rules(void **state)
{
    (void)state;
    const struct unwind_module *program = unwind_module_at((uintptr_t)path_capture);
    struct plugin first = plugin_open(LIBRARY("plugin_small"));
    assert_true(walks_right_through(first));
    const struct unwind_module *old = module_of(first);
    uint32_t generation = unwind_generation;
    library_close(first.library);
    assert_int_not_equal(unwind_generation, generation);

    struct plugin second = plugin_open(LIBRARY("plugin_large"));
    assert_ptr_equal(second.call_back, first.call_back);
    assert_true(walks_right_through(second));
    assert_true(module_of(second)->id > old->id);
    assert_string_equal(module_of(second)->path, LIBRARY("plugin_large"));
    assert_string_equal(old->path, LIBRARY("plugin_small"));
    assert_ptr_equal(unwind_module_at((uintptr_t)path_capture), program);
    library_close(second.library);
}

static void an_address_may_be_reused_before_the_unloading_is_over(void **state)
{
    (void)state;
    struct plugin first = plugin_open(LIBRARY("plugin_small"));
    assert_true(walks_right_through(first));
    unwind_unload_begin();
    dlclose(first.library);
    struct plugin second = plugin_open(LIBRARY("plugin_large"));
    bool right_meanwhile = walks_right_through(second);
    unwind_unload_end();

    assert_ptr_equal(second.call_back, first.call_back);
    assert_true(right_meanwhile);
    assert_true(walks_right_through(second));
    library_close(second.library);
}

static void a_library_that_left_unannounced_is_not_read(void **state)
{
    (void)state;
    struct plugin plugin = plugin_open(LIBRARY("plugin_small"));
    module_of(plugin);
    dlclose(plugin.library);

    struct path path;
    path_capture(&path);
    path.start.pc = (uintptr_t)plugin.call_back + 1;
    unwind_from_caller(path_prepare(&path), &main_stack, path.start);
    assert_int_equal(path.walk.depth, 0);
    assert_null(unwind_module_at((uintptr_t)plugin.call_back));
}

static struct path early;

/* The loader calls this as it calls the constructors of libraries, before the program starts. */
__attribute__((no_sanitize_address)) static void walk_early(void)
{
    early.walk.addresses = early.addresses;
    early.walk.capacity = MOST_FRAMES;
    if (unwind_start())
        unwind_from_caller(&early.walk, &main_stack, UNWIND_CALLER());
}

__attribute__((used, section(".preinit_array"))) static void (*const run_early)(void) = walk_early;

static void a_walk_before_the_program_starts_ends_in_the_loader(void **state)
{
    (void)state;
    assert_true(early.walk.complete);
    const struct unwind_module *root = unwind_module_at(early.addresses[early.walk.depth - 1]);
    assert_non_null(root);
    assert_int_equal(root->bias, getauxval(AT_BASE));
}

static void the_search_for_old_systems_agrees_with_dladdr(void **state)
{
    (void)state;
    struct plugin plugin = plugin_open(LIBRARY("plugin_small"));
    void *places[] = {path_capture, plugin.call_back, dlsym(RTLD_NEXT, "getpid"),
                      (char *)getauxval(AT_SYSINFO_EHDR) + 1000};
    for (size_t i = 0; i < sizeof places / sizeof *places; i++) {
        Dl_info info;
        struct loaded_object object;
        assert_true(dladdr(places[i], &info));
        assert_true(loader_search_list((uintptr_t)places[i], &object));
        assert_int_equal(object.header, (uintptr_t)info.dli_fbase);
    }
    library_close(plugin.library);
}

static bool forbid_process_vm_readv(void)
{
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_process_vm_readv, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    struct sock_fprog program = {sizeof filter / sizeof *filter, filter};
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
           prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0;
}

static void modules_are_found_in_a_strict_container(void **state)
{
    (void)state;
    enum { RIGHT, WRONG, NO_SECCOMP };
    pid_t child = fork();
    if (child == 0) {
        if (!forbid_process_vm_readv())
            _exit(NO_SECCOMP);
        struct plugin plugin = plugin_open(LIBRARY("plugin_large"));
        uintptr_t address = (uintptr_t)plugin.call_back;
        bool found = walks_right_through(plugin) && unwind_module_at(address);
        library_close(plugin.library);
        _exit(found && !unwind_module_at(address) ? RIGHT : WRONG);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    if (WEXITSTATUS(status) == NO_SECCOMP)
        skip();
    assert_int_equal(status, RIGHT);
}

static void *begin_unloading_and_wait(void *barrier)
{
    unwind_unload_begin();
    pthread_barrier_wait(barrier);
    pthread_barrier_wait(barrier);
    unwind_unload_end();
    return NULL;
}

static void a_child_does_not_wait_for_another_thread_to_finish_unloading(void **state)
{
    (void)state;
    pthread_barrier_t barrier;
    pthread_t thread;
    struct path path;
    pthread_barrier_init(&barrier, NULL, 2);
    assert_int_equal(pthread_create(&thread, NULL, begin_unloading_and_wait, &barrier), 0);
    pthread_barrier_wait(&barrier);
    pid_t child = fork();
    path_capture(&path);
    if (child == 0)
        _exit(path.matches_backtrace && path.walk.repeatable ? 0 : 1);
    pthread_barrier_wait(&barrier);
    pthread_join(thread, NULL);

    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    assert_true(path.matches_backtrace);
    assert_false(path.walk.repeatable);
}

static void *load_walk_and_unload(void *file)
{
    for (int i = 0; i < 300; i++) {
        struct plugin plugin = plugin_open(file);
        bool right = walks_right_through(plugin);
        library_close(plugin.library);
        if (!right)
            return file;
    }
    return NULL;
}

static void threads_may_trade_addresses(void **state)
{
    (void)state;
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, load_walk_and_unload, LIBRARY("plugin_small")),
                     0);
    void *failed_here = load_walk_and_unload(LIBRARY("plugin_large")), *failed_there;
    pthread_join(thread, &failed_there);
    assert_null(failed_here);
    assert_null(failed_there);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_program_has_its_path_and_data_has_no_module),
        cmocka_unit_test(a_library_has_its_bias_and_build_id),
        cmocka_unit_test(a_library_without_a_build_id_is_keyed_by_its_file),
        cmocka_unit_test(a_relative_name_is_resolved_after_a_change_of_directory),
        cmocka_unit_test(a_close_that_unloads_nothing_changes_nothing),
        cmocka_unit_test(a_reused_address_gets_a_new_module_and_new_rules),
        cmocka_unit_test(an_address_may_be_reused_before_the_unloading_is_over),
        cmocka_unit_test(a_library_that_left_unannounced_is_not_read),
        cmocka_unit_test(a_walk_before_the_program_starts_ends_in_the_loader),
        cmocka_unit_test(the_search_for_old_systems_agrees_with_dladdr),
        cmocka_unit_test(modules_are_found_in_a_strict_container),
        cmocka_unit_test(a_child_does_not_wait_for_another_thread_to_finish_unloading),
        cmocka_unit_test(threads_may_trade_addresses),
    };
    return cmocka_run_group_tests(tests, start_unwinder, NULL);
}
