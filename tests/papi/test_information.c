/* Names, components, errors, timers, and what is said of the machine and the process. */
#include "support.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

static void presets_have_their_codes_and_families(void **state)
{
    GIVES((int)0x80000000, code_of("PAPI_L1_DCM"));
    GIVES((int)0x80000032, code_of("PAPI_TOT_INS"));
    GIVES((int)0x8000003b, code_of("PAPI_TOT_CYC"));
    GIVES((int)0x8000006b, code_of("PAPI_REF_CYC"));
    int code = PAPI_PRESET_MASK, count = 0;
    PAPI_event_info_t info;
    for (int step = PAPI_ENUM_FIRST; PAPI_enum_event(&code, step) == PAPI_OK; count++) {
        OK(PAPI_get_event_info(code, &info));
        GIVES(code, code_of(info.symbol));
        assert_true(*info.long_descr && info.event_type);
        GIVES(info.count > 0, PAPI_query_event(code) == PAPI_OK);
        GIVES(info.count > 0, PAPI_add_event(empty_set(), code) == PAPI_OK);
        step = PAPI_ENUM_EVENTS;
    }
    GIVES(108, count);

    static const int of_tlbs[] = {PAPI_TLB_DM, PAPI_TLB_IM, PAPI_TLB_TL, PAPI_TLB_SD};
    code = PAPI_PRESET_MASK;
    for (int i = 0; i < 4; i++) {
        OK(PAPI_enum_event(&code, PAPI_PRESET_ENUM_TLB));
        GIVES(of_tlbs[i], code);
    }
    GIVES(PAPI_ENOEVNT, PAPI_enum_event(&code, PAPI_PRESET_ENUM_TLB));
}

static void each_listed_event_has_a_name_and_can_be_added(void **state)
{
    for (int component = 0; component < PAPI_num_components(); component++) {
        const PAPI_component_info_t *info = PAPI_get_component_info(component);
        GIVES(component, PAPI_get_component_index(info->name));
        int code = PAPI_NATIVE_MASK, count = 0;
        for (; PAPI_enum_cmp_event(&code, count ? PAPI_ENUM_EVENTS : PAPI_ENUM_FIRST, component) ==
               PAPI_OK;
             count++) {
            char name[PAPI_MAX_STR_LEN];
            int set = empty_set();
            OK(PAPI_event_code_to_name(code, name));
            GIVES(code, code_of(name));
            GIVES(component, PAPI_get_event_component(code));
            OK(PAPI_add_event(set, code));
            OK(PAPI_cleanup_eventset(set));
        }
        GIVES(info->num_native_events, count);
        if (strcmp(info->name, "sde") == 0)
            GIVES(VARIABLES, count);
    }
}

static void what_is_unknown_gets_its_code(void **state)
{
    static char long_name[5000];
    memset(long_name, 'x', sizeof long_name - 1);
    const char *const names[] = {"",           "nothing",      "PAPI_NOTHING",  ":::",    "sde:::",
                                 "sde:::test", "io:::nothing", "nowhere:::one", long_name};
    int set = empty_set(), code;
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        GIVES(PAPI_ENOEVNT, PAPI_event_name_to_code(names[i], &code));
        GIVES(PAPI_ENOEVNT, PAPI_query_named_event(names[i]));
        GIVES(PAPI_ENOEVNT, PAPI_add_named_event(set, names[i]));
    }
    char name[PAPI_MAX_STR_LEN];
    GIVES(PAPI_ENOTPRESET, PAPI_event_code_to_name(PAPI_END, name));
    GIVES(PAPI_ENOEVNT, PAPI_event_code_to_name(INT_MAX, name));
    GIVES(PAPI_ENOEVNT, PAPI_event_code_to_name(-1, name));
    GIVES(PAPI_EINVAL, PAPI_add_event(set, 0));
    GIVES(PAPI_EINVAL, PAPI_event_name_to_code(NULL, &code));
    GIVES(PAPI_EINVAL, PAPI_event_name_to_code("PAPI_TOT_CYC", NULL));
    GIVES(PAPI_EINVAL, PAPI_get_event_info(PAPI_TOT_CYC, NULL));
    GIVES(PAPI_EINVAL, PAPI_enum_event(NULL, PAPI_ENUM_FIRST));
    GIVES(PAPI_ENOCMP, PAPI_get_component_index("nowhere"));
    GIVES(PAPI_ENOCMP, PAPI_assign_eventset_component(set, 99));
    assert_null(PAPI_get_component_info(-1));
    GIVES(PAPI_EINVAL, PAPI_lock(PAPI_NUM_LOCK));
    GIVES(PAPI_EINVAL, PAPI_set_thr_specific(PAPI_NUM_TLS, NULL));
    GIVES(PAPI_EINVAL, PAPI_set_opt(99, &(PAPI_option_t){.hw_info = NULL}));
    for (int option = -1; option < 40; option++) {
        GIVES(PAPI_EINVAL, PAPI_set_opt(option, NULL));
        bool needs_none = option == PAPI_DEFDOM || option == PAPI_DEFGRN ||
                          option == PAPI_MAX_MPX_CTRS || option == PAPI_CLOCKRATE ||
                          option == PAPI_MAX_HWCTRS || option == PAPI_MAX_CPUS ||
                          option == PAPI_LIB_VERSION;
        GIVES(needs_none, PAPI_get_opt(option, NULL) >= 0);
    }
}

static void *look_up(void *code)
{
    PAPI_event_name_to_code("sde:::test::42", code);
    return NULL;
}

static void an_unregistered_thread_can_look_up_a_name(void **state)
{
    int code = 0;
    pthread_t thread;
    OK(PAPI_thread_init(pthread_self));
    OK(pthread_create(&thread, NULL, look_up, &code));
    OK(pthread_join(thread, NULL));
    char name[PAPI_MAX_STR_LEN];
    OK(PAPI_event_code_to_name(code, name));
    assert_string_equal(name, "sde:::test::42");
}

static int seen_error;

static int note_error(int error)
{
    seen_error = error;
    return PAPI_EMISC;
}

static void errors_have_words_and_reach_the_handler(void **state)
{
    for (int error = 0; error < PAPI_NUM_ERRORS; error++)
        assert_non_null(PAPI_strerror(-error));
    assert_null(PAPI_strerror(1));
    assert_null(PAPI_strerror(-PAPI_NUM_ERRORS));
    assert_null(PAPI_strerror(INT_MIN));
    PAPI_option_t usual;
    OK(PAPI_get_opt(PAPI_DEBUG, &usual));
    OK(PAPI_set_opt(PAPI_DEBUG, &(PAPI_option_t){.debug = {PAPI_QUIET, note_error}}));
    int result = PAPI_start(PAPI_NULL);
    OK(PAPI_set_opt(PAPI_DEBUG, &usual));
    assert_true(result == PAPI_EMISC && seen_error == PAPI_ENOEVST);
}

static long long ns_of(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static void a_sleep_takes_real_time_and_no_virtual_time(void **state)
{
    long long outer = ns_of(CLOCK_MONOTONIC), outer_cpu = ns_of(CLOCK_THREAD_CPUTIME_ID);
    long long ns = PAPI_get_real_nsec(), us = PAPI_get_real_usec(), cpu = PAPI_get_virt_usec();
    usleep(20000);
    ns = PAPI_get_real_nsec() - ns, us = PAPI_get_real_usec() - us,
    cpu = PAPI_get_virt_usec() - cpu;
    outer = ns_of(CLOCK_MONOTONIC) - outer, outer_cpu = ns_of(CLOCK_THREAD_CPUTIME_ID) - outer_cpu;
    assert_in_range(ns, 19900000, outer * 1.01);
    assert_in_range(us, 19900, outer * 1.01 / 1000);
    assert_in_range(cpu, 0, outer_cpu / 1000 + 1);
}

static void expect_in_cpuinfo(const char *text, const char *label, int number, const char *string)
{
    const char *value = strstr(strstr(text, label), ": ") + 2;
    if (string)
        assert_memory_equal(value, string, strlen(string));
    else
        GIVES(number, strtol(value, NULL, 10));
}

static void the_hardware_is_what_the_kernel_says(void **state)
{
    static char text[4096];
    FILE *file = fopen("/proc/cpuinfo", "r");
    assert_true(fread(text, 1, sizeof text - 1, file) > 0);
    fclose(file);
    const PAPI_hw_info_t *info = PAPI_get_hardware_info();
    assert_true(*info->vendor_string && *info->model_string && info->cpu_max_mhz > 100);
    expect_in_cpuinfo(text, "vendor_id", 0, info->vendor_string);
    expect_in_cpuinfo(text, "model name", 0, info->model_string);
    expect_in_cpuinfo(text, "cpu family", info->cpuid_family, NULL);
    expect_in_cpuinfo(text, "model\t", info->cpuid_model, NULL);
    GIVES(strstr(text, " hypervisor") != NULL, info->virtualized);
    GIVES(sysconf(_SC_NPROCESSORS_ONLN), info->totalcpus);

    void *type;
    unsigned bytes;
    OK(PAPI_enum_dev_type(PAPI_DEV_TYPE_ENUM__ALL, &type));
    OK(PAPI_get_dev_attr(type, 0, PAPI_DEV_ATTR__CPU_UINT_L1D_CACHE_LINE_SIZE, &bytes));
    if (access("/sys/devices/system/cpu/cpu0/cache/index0/type", R_OK) == 0)
        expect_in_cpuinfo(text, "clflush size", (int)bytes, NULL);
    GIVES(PAPI_EINVAL, PAPI_enum_dev_type(PAPI_DEV_TYPE_ENUM__ALL, &type));
    GIVES(PAPI_EINVAL, PAPI_get_dev_attr(&bytes, 0, PAPI_DEV_ATTR__CPU_UINT_MODEL, &bytes));
}

static bool is_within(const void *address, vptr_t start, vptr_t end)
{
    return (uintptr_t)address >= (uintptr_t)start && (uintptr_t)address < (uintptr_t)end;
}

static void code_and_data_lie_where_they_are_said_to(void **state)
{
    const PAPI_address_map_t *map = &PAPI_get_executable_info()->address_info;
    static int initialised = 1;
    assert_string_equal(map->name, "test_papi_information");
    assert_true(is_within(look_up, map->text_start, map->text_end));
    assert_true(is_within(&initialised, map->data_start, map->data_end));
    assert_true(is_within(&seen_error, map->bss_start, map->bss_end));

    int before = PAPI_get_shared_lib_info()->count;
    void *function = dlsym(dlopen("libresolv.so.2", RTLD_NOW), "inet_net_pton");
    const PAPI_shlib_info_t *libraries = PAPI_get_shared_lib_info();
    GIVES(before + 1, libraries->count);
    map = &libraries->map[before];
    assert_non_null(strstr(map->name, "libresolv"));
    assert_true(is_within(function, map->text_start, map->text_end));
}

static void memory_is_in_kib(void **state)
{
    PAPI_dmem_info_t before, after;
    OK(PAPI_get_dmem_info(&before));
    void *pages = mmap(NULL, 16 << 20, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    OK(PAPI_get_dmem_info(&after));
    munmap(pages, 16 << 20);
    assert_in_range(after.size - before.size, 16 << 10, 20 << 10);
    assert_in_range(after.resident - before.resident, 8 << 10, 24 << 10);
    GIVES(getpagesize(), after.pagesize);
    GIVES(PAPI_EINVAL, PAPI_get_dmem_info(NULL));
}

/* Last, because it cannot be undone. */
static void a_disabled_component_has_no_events(void **state)
{
    int code = code_of_variable(0);
    GIVES(PAPI_ENOINIT, PAPI_disable_component_by_name("sde"));
    PAPI_shutdown();
    OK(PAPI_disable_component_by_name("sde"));
    begin_test(state);
    assert_true(PAPI_get_component_info(PAPI_get_component_index("sde"))->disabled);
    GIVES(PAPI_ECMP_DISABLED, PAPI_add_event(empty_set(), code));
    GIVES(PAPI_ENOEVNT, PAPI_query_event(code));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(an_unregistered_thread_can_look_up_a_name),
        TEST(presets_have_their_codes_and_families),
        TEST(each_listed_event_has_a_name_and_can_be_added),
        TEST(what_is_unknown_gets_its_code),
        TEST(errors_have_words_and_reach_the_handler),
        TEST(a_sleep_takes_real_time_and_no_virtual_time),
        TEST(the_hardware_is_what_the_kernel_says),
        TEST(code_and_data_lie_where_they_are_said_to),
        TEST(memory_is_in_kib),
        TEST(a_disabled_component_has_no_events),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
