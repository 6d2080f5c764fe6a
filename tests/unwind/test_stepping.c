/* Walks from every instruction of code of each kind. */
#include "harness.h"
#include "stepper.h"

#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>

enum { OTHER_STACK_BYTES = 1 << 20 };

static const char *const WORKLOADS[] = {LIBRARY("workload_O0"), LIBRARY("workload_O2"),
                                        LIBRARY("workload_O3")};

static struct step_counts step_in(const char *file, const char *name, enum oracle oracle)
{
    void *library = library_open(file);
    struct step_counts counts = step_through(library_function(library, name), oracle);
    library_close(library);
    return counts;
}

static void expect_all_right(struct step_counts counts, int least_points)
{
    assert_in_range(counts.points, least_points, INT32_MAX);
    assert_int_equal(counts.wrong, 0);
    assert_int_equal(counts.partial, 0);
    assert_int_equal(counts.unlike_backtrace, 0);
}

static void expect_right_at_each_level(const char *name, enum oracle oracle, int least_points)
{
    for (size_t i = 0; i < sizeof WORKLOADS / sizeof *WORKLOADS; i++)
        expect_all_right(step_in(WORKLOADS[i], name, oracle), least_points);
}

static void prologues_epilogues_and_variable_frames(void **state)
{
    (void)state;
    expect_right_at_each_level("plain_frames", CALLS_AND_BACKTRACE, 2000);
}

static void plt_stubs_lazy_binding_and_libc(void **state)
{
    (void)state;
    expect_right_at_each_level("library_calls", CALLS_AND_BACKTRACE, 5000);
}

static void realigned_frames(void **state)
{
    (void)state;
    expect_right_at_each_level("realigned_frames", CALLS_ONLY, 200);
}

static void the_vdso(void **state)
{
    (void)state;
    struct step_counts counts = step_in(WORKLOADS[1], "read_clock", CALLS_AND_BACKTRACE);
    expect_all_right(counts, 20);
    assert_true(counts.in_vdso > 5);
}

/* longjmp's tables lead straight to its target before its stack pointer moves there. */
static void a_call_that_ends_its_function(void **state)
{
    (void)state;
    enum { MOST_POINTS_IN_LONGJMP = 12 };
    for (size_t i = 0; i < sizeof WORKLOADS / sizeof *WORKLOADS; i++) {
        struct step_counts counts = step_in(WORKLOADS[i], "noreturn_call", CALLS_AND_BACKTRACE);
        assert_in_range(counts.wrong, 0, MOST_POINTS_IN_LONGJMP);
        counts.wrong = 0;
        expect_all_right(counts, 200);
    }
}

static void load_and_unload(void)
{
    library_close(library_open(WORKLOADS[1]));
}

static void the_loader_constructors_destructors_and_their_stubs(void **state)
{
    (void)state;
    expect_all_right(step_through(load_and_unload, CALLS_ONLY), 5000);
}

static void compiled_code_without_tables(void **state)
{
    (void)state;
    expect_all_right(step_in(LIBRARY("workload_untabled"), "plain_frames", CALLS_ONLY), 2000);

    /* A PLT stub that has pushed its arguments for the loader cannot be left by a return. */
    void *library = library_open(LIBRARY("workload_untabled"));
    void (*library_calls)(void) = library_function(library, "library_calls");
    assert_int_equal(step_through(library_calls, CALLS_ONLY).wrong, 0);
    expect_all_right(step_through(library_calls, CALLS_ONLY), 5000);
    library_close(library);
}

static void an_assembly_kernel_without_tables(void **state)
{
    (void)state;
    expect_all_right(step_in(LIBRARY("assembly"), "kernel", CALLS_ONLY), 150);
}

static void assembly_whose_entry_is_blank(void **state)
{
    (void)state;
    expect_all_right(step_in(LIBRARY("assembly"), "with_blank_entry", CALLS_ONLY), 15);
}

static void a_frame_that_only_rbx_locates(void **state)
{
    (void)state;
    expect_all_right(step_in(LIBRARY("assembly"), "frame_from_rbx", CALLS_ONLY), 15);
}

static void code_that_cannot_be_followed_gives_no_false_frame(void **state)
{
    (void)state;
    static const char *const names[] = {"falls_off_the_end", "computed_exit"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        struct step_counts counts = step_in(LIBRARY("assembly"), names[i], CALLS_ONLY);
        assert_true(counts.partial > 0);
        assert_int_equal(counts.wrong, 0);
    }
}

static void *map_pages(size_t size)
{
    void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_ptr_not_equal(pages, MAP_FAILED);
    return pages;
}

static void generated_code_that_is_rewritten(void **state)
{
    (void)state;
    enum { PAGE = 4096 };
    uint8_t *page = map_pages(PAGE);
    for (uint8_t size = 8; size <= 40; size += 16) {
        /* sub $size, %rsp; nop; add $size, %rsp; ret */
        const uint8_t code[] = {0x48, 0x83, 0xec, size, 0x90, 0x48, 0x83, 0xc4, size, 0xc3};
        uint8_t *start = page + PAGE - sizeof code;
        assert_int_equal(mprotect(page, PAGE, PROT_READ | PROT_WRITE), 0);
        memcpy(start, code, sizeof code);
        assert_int_equal(mprotect(page, PAGE, PROT_READ | PROT_EXEC), 0);
        expect_all_right(step_through((void (*)(void))start, CALLS_ONLY), 4);
        assert_null(unwind_module_at((uintptr_t)start));
    }
    munmap(page, PAGE);
}

static volatile struct step_counts counts_elsewhere;

static void step_elsewhere(void)
{
    counts_elsewhere = step_in(WORKLOADS[1], "plain_frames", CALLS_AND_BACKTRACE);
}

static void expect_all_right_elsewhere(void)
{
    expect_all_right(counts_elsewhere, 2000);
    counts_elsewhere = (struct step_counts){0};
}

static void on_signal(int number)
{
    (void)number;
    step_elsewhere();
}

static void signal_handlers_on_either_stack(void **state)
{
    (void)state;
    stack_t alternate = {.ss_sp = map_pages(OTHER_STACK_BYTES), .ss_size = OTHER_STACK_BYTES}, old;
    assert_int_equal(sigaltstack(&alternate, &old), 0);
    for (int on_alternate = 0; on_alternate <= 1; on_alternate++) {
        struct sigaction action = {.sa_handler = on_signal,
                                   .sa_flags = on_alternate ? SA_ONSTACK : 0};
        sigaction(SIGUSR1, &action, NULL);
        raise(SIGUSR1);
        expect_all_right_elsewhere();
    }
    sigaltstack(&old, NULL);
    munmap(alternate.ss_sp, OTHER_STACK_BYTES);
}

static void a_fiber(void **state)
{
    (void)state;
    ucontext_t home, fiber;
    getcontext(&fiber);
    fiber.uc_stack = (stack_t){.ss_sp = map_pages(OTHER_STACK_BYTES), .ss_size = OTHER_STACK_BYTES};
    fiber.uc_link = &home;
    makecontext(&fiber, step_elsewhere, 0);
    swapcontext(&home, &fiber);
    expect_all_right_elsewhere();
    munmap(fiber.uc_stack.ss_sp, OTHER_STACK_BYTES);
}

static void *run_thread(void *argument)
{
    step_elsewhere();
    return argument;
}

static void another_thread(void **state)
{
    (void)state;
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, run_thread, NULL), 0);
    pthread_join(thread, NULL);
    expect_all_right_elsewhere();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(prologues_epilogues_and_variable_frames),
        cmocka_unit_test(plt_stubs_lazy_binding_and_libc),
        cmocka_unit_test(realigned_frames),
        cmocka_unit_test(the_vdso),
        cmocka_unit_test(a_call_that_ends_its_function),
        cmocka_unit_test(the_loader_constructors_destructors_and_their_stubs),
        cmocka_unit_test(compiled_code_without_tables),
        cmocka_unit_test(an_assembly_kernel_without_tables),
        cmocka_unit_test(assembly_whose_entry_is_blank),
        cmocka_unit_test(a_frame_that_only_rbx_locates),
        cmocka_unit_test(code_that_cannot_be_followed_gives_no_false_frame),
        cmocka_unit_test(generated_code_that_is_rewritten),
        cmocka_unit_test(signal_handlers_on_either_stack),
        cmocka_unit_test(a_fiber),
        cmocka_unit_test(another_thread),
    };
    return cmocka_run_group_tests(tests, start_unwinder, NULL);
}
