/* Each capability that perf_event claims, at work. Those that need a PMU are in test_hardware.c. */
#include "counters/support.h"
#include "counters/timers.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { MS = 1000000 };

static bool refuse_call(int number)
{
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
           prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, filter}) == 0;
}

static bool explains_a_refusal(void *unused)
{
    (void)unused;
    return refuse_call(SYS_perf_event_open) && PERF->disabled == COUNTER_NOT_PERMITTED &&
           strstr(PERF->disabled_reason, "perf_event_paranoid") && !PERF->attach &&
           !event_first(PERF_EVENT_COMPONENT) &&
           event_check(event_named("task-clock")) == COUNTER_DISABLED &&
           event_check(event_named("wchar")) == COUNTER_OK;
}

/* It comes first, while nothing has been probed. */
static void a_refusing_kernel_disables_it_with_the_remedy(void **state)
{
    (void)state;
    assert_true(succeeds_in_child(explains_a_refusal, NULL));
}

static void attaching_needs_no_ptrace(void **state)
{
    (void)state;
    skip_unless(PERF->attach, PERF->disabled_reason);
    assert_false(PERF->attach_must_ptrace);
    int go[2];
    assert_int_equal(pipe(go), 0);
    pid_t child = fork();
    if (child == 0) {
        char byte;
        bool told = read(go[0], &byte, 1) == 1;
        touch_pages(3000);
        _exit(!told || write(go[1], "four", 4) != 4);
    }
    struct event_set *set = set_of((&(struct counter_options){.attach = child, .cpu = -1}),
                                   "page-faults", "wchar", NULL);
    assert_ok(event_set_start(set));
    touch_pages(1000);
    assert_int_equal(write(go[1], "!", 1), 1);
    waitid(P_PID, child, &(siginfo_t){0}, WEXITED | WNOWAIT);
    long long values[2];
    assert_ok(event_set_stop(set, values));
    assert_faults(values[0], 3000);
    assert_int_equal(values[1], 4);
    waitpid(child, NULL, 0);
    event_set_destroy(set);
    close(go[0]);
    close(go[1]);
}

static bool touch_2000(void *unused)
{
    (void)unused;
    touch_pages(2000);
    return true;
}

static void *touch_2000_in_thread(void *unused)
{
    touch_2000(unused);
    return NULL;
}

static void inheriting_adds_threads_and_children(void **state)
{
    (void)state;
    skip_unless(PERF->inherit, PERF->disabled_reason);
    struct event_set *all =
        set_of((&(struct counter_options){.inherit = true, .cpu = -1}), "page-faults", NULL);
    struct event_set *own = set_of(NULL, "page-faults", NULL);
    assert_ok(event_set_start(all));
    assert_ok(event_set_start(own));
    pthread_t thread;
    pthread_create(&thread, NULL, touch_2000_in_thread, NULL);
    pthread_join(thread, NULL);
    assert_true(succeeds_in_child(touch_2000, NULL));
    assert_in_range(finish(all), 4000, 5000);
    assert_in_range(finish(own), 0, 1000);
}

static void domains_part_the_user_from_the_kernel(void **state)
{
    (void)state;
    skip_unless(PERF->available_domains & DOMAIN_KERNEL, "this user may not count in the kernel");
    const int expected[] = {1000, 1000, 3000, 4000}; /* by domain */
    for (int domain = 0; domain <= (DOMAIN_USER | DOMAIN_KERNEL); domain++) {
        struct event_set *set = set_of((&(struct counter_options){.domain = domain, .cpu = -1}),
                                       "page-faults", "page-faults:k", "context-switches", NULL);
        assert_ok(event_set_start(set));
        touch_pages(1000);
        have_kernel_touch_pages(3000);
        usleep(1000);
        long long values[3];
        assert_ok(event_set_stop(set, values));
        assert_faults(values[0], expected[domain]);
        assert_faults(values[1], 3000);
        assert_true(values[2] >= 1);
        event_set_destroy(set);
    }
}

static void move_to(int cpu)
{
    cpu_set_t one = {0};
    CPU_SET(cpu, &one);
    assert_int_equal(sched_setaffinity(0, sizeof one, &one), 0);
}

static cpu_set_t allowed_cpus;

static int free_to_move(void **state)
{
    (void)state;
    return sched_setaffinity(0, sizeof allowed_cpus, &allowed_cpus);
}

static void a_cpu_or_all_of_them_count_other_processes(void **state)
{
    (void)state;
    skip_unless(PERF->cpu, "this user may not count whole CPUs");
    int cpu = sched_getcpu();
    move_to(cpu);
    const struct counter_options ways[] = {{.cpu = cpu},
                                           {.granularity = GRANULARITY_CPU, .cpu = -1},
                                           {.granularity = GRANULARITY_ALL_CPUS, .cpu = -1}};
    for (size_t i = 0; i < sizeof ways / sizeof *ways; i++) {
        struct event_set *set = set_of(&ways[i], "page-faults", NULL);
        assert_ok(event_set_start(set));
        assert_true(succeeds_in_child(touch_2000, NULL));
        assert_true(finish(set) >= 2000);
    }
}

/* An event that is tied to one CPU is off while its thread is on another, as if it took turns. */
static void multiplexed_values_are_scaled_to_the_whole_time(void **state)
{
    (void)state;
    skip_unless(PERF->kernel_multiplex && CPU_COUNT(&allowed_cpus) > 1, "needs perf and two CPUs");
    int here = sched_getcpu(), there = 0;
    while (there == here || !CPU_ISSET(there, &allowed_cpus))
        there++;
    move_to(here);
    struct counter_options options = {.attach = getpid(), .cpu = here};
    struct event_set *plain = set_of(&options, "task-clock", NULL);
    options.multiplex = true;
    struct event_set *scaled = set_of(&options, "task-clock", NULL);
    struct event_set *whole = set_of(NULL, "task-clock", NULL);
    assert_ok(event_set_start(whole));
    assert_ok(event_set_start(plain));
    assert_ok(event_set_start(scaled));
    burn_cpu(10 * MS);
    move_to(there);
    burn_cpu(30 * MS);
    long long scaled_ns = finish(scaled), plain_ns = finish(plain), whole_ns = finish(whole);
    assert_true(plain_ns <= whole_ns - 25 * MS);
    assert_in_range(scaled_ns, 36 * MS, whole_ns * 1.1);
}

static struct {
    int calls, elsewhere, blocked;
} seen;

static void note_overflow(struct event_set *set, size_t position, void *address, void *context,
                          void *function)
{
    long long values[2];
    sigset_t blocked;
    sigprocmask(SIG_BLOCK, NULL, &blocked);
    seen.blocked += sigismember(&blocked, overflow_signal());
    seen.calls += context && event_set_read(set, values) == COUNTER_OK && position == 1;
    seen.elsewhere += (uintptr_t)address - (uintptr_t)function > 1000;
}

static struct event_set *overflowing(const char *name, struct overflow overflow)
{
    struct event_set *set = set_of(NULL, "syscw", name, NULL);
    overflow.handler = note_overflow;
    assert_ok(event_set_overflow(set, event_named(name), &overflow));
    memset(&seen, 0, sizeof seen);
    return set;
}

static void overflows_interrupt_the_code_that_caused_them(void **state)
{
    (void)state;
    skip_unless(PERF->hardware_intr, PERF->disabled_reason);
    assert_int_equal(PERF->hardware_intr_sig, overflow_signal());
    struct event_set *set =
        overflowing("page-faults", (struct overflow){.threshold = 500, .data = touch_pages});
    assert_ok(event_set_start(set));
    touch_pages(5100);
    assert_ok(event_set_stop(set, NULL));
    touch_pages(1000);
    assert_int_equal(seen.calls, 10);
    assert_int_equal(seen.blocked, 10);
    assert_int_equal(seen.elsewhere, 0);

    assert_ok(event_set_overflow(set, event_named("page-faults"), &(struct overflow){0}));
    assert_ok(event_set_start(set));
    touch_pages(1000);
    event_set_destroy(set);
    assert_int_equal(seen.calls, 10);
}

static void a_posix_timer_finds_overflows_of_any_component(void **state)
{
    (void)state;
    assert_true(component_describe(component_find("io"))->posix1b_timers);
    struct event_set *set = overflowing("syscr", (struct overflow){.threshold = 10});
    assert_ok(event_set_start(set));
    for (int round = 1; round <= 3; round++) {
        have_kernel_touch_pages(10);
        for (int waited = 0; *(volatile int *)&seen.calls < round && waited < 5000; waited++)
            burn_cpu(MS);
    }
    burn_cpu(20 * MS);
    event_set_destroy(set);
    assert_int_equal(seen.calls, 3);
}

static bool tells_time_with_no_system_call(void *unused)
{
    (void)unused;
    long long before = timer_real_ns();
    if (!refuse_call(SYS_clock_gettime))
        return false;
    errno = 0;
    return timer_real_ns() > before && errno == 0;
}

static void the_fast_timer_makes_no_system_call(void **state)
{
    (void)state;
    skip_unless(PERF->fast_real_timer, "the kernel's clock source cannot be read in user mode");
    assert_true(succeeds_in_child(tells_time_with_no_system_call, NULL));
}

static void real_time_passes_in_a_sleep_and_virtual_time_does_not(void **state)
{
    (void)state;
    double cycles_per_ns = timer_cycles_per_second() / 1e9;
    long long real = timer_real_ns(), cycles = timer_real_cycles();
    long long virtual = timer_virtual_ns(), virtual_cycles = timer_virtual_cycles();
    usleep(40000);
    burn_cpu(10 * MS);
    assert_in_range((timer_virtual_cycles() - virtual_cycles) / cycles_per_ns, 9 * MS, 40 * MS);
    assert_in_range(timer_virtual_ns() - virtual, 10 * MS, 40 * MS);
    double ns_by_cycles = (double)(timer_real_cycles() - cycles) / cycles_per_ns;
    assert_in_range(ns_by_cycles, 49 * MS, (timer_real_ns() - real) * 1.02);
}

/* Nothing claims these, so there is nothing to exercise. */
static void no_component_claims_what_has_no_test(void **state)
{
    (void)state;
    for (int c = 0; c < component_count(); c++) {
        assert_false(component_describe(c)->kernel_profile);
        assert_false(component_describe(c)->fast_virtual_timer);
    }
}

int main(void)
{
    sched_getaffinity(0, sizeof allowed_cpus, &allowed_cpus);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_refusing_kernel_disables_it_with_the_remedy),
        cmocka_unit_test(attaching_needs_no_ptrace),
        cmocka_unit_test(inheriting_adds_threads_and_children),
        cmocka_unit_test(domains_part_the_user_from_the_kernel),
        cmocka_unit_test_teardown(a_cpu_or_all_of_them_count_other_processes, free_to_move),
        cmocka_unit_test_teardown(multiplexed_values_are_scaled_to_the_whole_time, free_to_move),
        cmocka_unit_test(overflows_interrupt_the_code_that_caused_them),
        cmocka_unit_test(a_posix_timer_finds_overflows_of_any_component),
        cmocka_unit_test(the_fast_timer_makes_no_system_call),
        cmocka_unit_test(real_time_passes_in_a_sleep_and_virtual_time_does_not),
        cmocka_unit_test(no_component_claims_what_has_no_test),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
