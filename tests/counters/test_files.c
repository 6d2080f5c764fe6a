/* The components that read the kernel's files: io, net, and powercap on a tree made here. */
#include "counters/file_counter.h"
#include "counters/support.h"

#include <arpa/inet.h>
#include <ftw.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static char folder[] = "/tmp/nacre-powercap-XXXXXX";

static const char *path_of(const char *name)
{
    static char path[256];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    return path;
}

static void put(const char *name, const char *line)
{
    FILE *file = fopen(path_of(name), "w");
    assert_non_null(file);
    fprintf(file, "%s\n", line);
    fclose(file);
}

static int make_tree(void **state)
{
    (void)state;
    if (!mkdtemp(folder) || mkdir(path_of("intel-rapl:0"), 0700) != 0 ||
        mkdir(path_of("intel-rapl:0:0"), 0700) != 0)
        return -1;
    put("intel-rapl:0/name", "package-0");
    put("intel-rapl:0/energy_uj", "900");
    put("intel-rapl:0/max_energy_range_uj", "1000");
    put("intel-rapl:0/constraint_0_power_limit_uw", "65000000");
    put("intel-rapl:0:0/name", "dram");
    put("intel-rapl:0:0/energy_uj", "5");
    return setenv("NACRE_POWERCAP", folder, true);
}

static int remove_one(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static int remove_tree(void **state)
{
    (void)state;
    return nftw(folder, remove_one, 4, FTW_DEPTH);
}

static bool powercap_explains_its_absence(void *unused)
{
    (void)unused;
    setenv("NACRE_POWERCAP", path_of("nothing"), true);
    const struct component_info *info = component_describe(component_find("powercap"));
    return info->disabled && strstr(info->disabled_reason, "modprobe") && !event_first(info->index);
}

static void powercap_lists_what_the_tree_has(void **state)
{
    (void)state;
    assert_true(succeeds_in_child(powercap_explains_its_absence, NULL));
    const char *names[] = {"ENERGY_UJ:ZONE0", "MAX_ENERGY_RANGE_UJ:ZONE0", "POWER_LIMIT_A_UW:ZONE0",
                           "ENERGY_UJ:ZONE0_SUBZONE0"};
    const struct counter_event *event = event_first(component_find("powercap"));
    for (size_t i = 0; i < 4; i++, event = event_next(event))
        assert_string_equal(event->local_name, names[i]);
    assert_null(event);
    assert_non_null(strstr(event_named(names[3])->description, "dram"));
    assert_int_equal(event_find("ENERGY_UJ:ZONE1", &event), COUNTER_NO_EVENT);
    assert_int_equal(event_find("ENERGY_UJ:ZONE0x", &event), COUNTER_NO_EVENT);
}

static void energy_survives_a_wrap_and_limits_can_be_set(void **state)
{
    (void)state;
    struct event_set *set = set_of(NULL, "ENERGY_UJ:ZONE0", "POWER_LIMIT_A_UW:ZONE0", NULL);
    assert_ok(event_set_start(set));
    put("intel-rapl:0/energy_uj", "50");
    long long values[2];
    assert_ok(event_set_read(set, values));
    assert_int_equal(values[0], 150);
    assert_int_equal(values[1], 65000000);

    values[1] = 40000000;
    assert_ok(event_set_write(set, values));
    char line[32];
    read_first_line(path_of("intel-rapl:0/constraint_0_power_limit_uw"), line, sizeof line);
    assert_string_equal(line, "40000000");

    put("intel-rapl:0/energy_uj", "damaged");
    assert_int_equal(event_set_stop(set, values), COUNTER_LOST);
    event_set_destroy(set);
}

static void io_leaves_out_the_reading_of_counters(void **state)
{
    (void)state;
    struct event_set *set = set_of(NULL, "rchar", "syscr", "net:::lo:rx:bytes", NULL);
    assert_ok(event_set_start(set));
    long long values[3];
    for (int i = 1; i <= 5; i++) {
        have_kernel_touch_pages(7); /* a byte each */
        assert_ok(event_set_read(set, values));
        assert_int_equal(values[0], 7 * i);
        assert_int_equal(values[1], 7 * i);
    }
    event_set_destroy(set);
}

static void *read_30_bytes(void *unused)
{
    have_kernel_touch_pages(30);
    return unused;
}

static void io_counts_a_thread_or_the_process(void **state)
{
    (void)state;
    const struct counter_options ways[] = {
        {.cpu = -1}, {.granularity = GRANULARITY_PROCESS, .cpu = -1}, {.inherit = true, .cpu = -1}};
    for (int i = 0; i < 3; i++) {
        struct event_set *set = set_of(&ways[i], "rchar", NULL);
        assert_ok(event_set_start(set));
        pthread_t thread;
        pthread_create(&thread, NULL, read_30_bytes, NULL);
        pthread_join(thread, NULL);
        assert_int_equal(finish(set), i ? 30 : 0);
    }
}

static void net_counts_datagrams_on_loopback(void **state)
{
    (void)state;
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    int own = socket(AF_INET, SOCK_DGRAM, 0);
    assert_int_equal(bind(own, (void *)&address, sizeof address), 0);
    getsockname(own, (void *)&address, &(socklen_t){sizeof address});
    struct event_set *set = set_of(NULL, "lo:tx:packets", "lo:rx:bytes", "lo:tx:colls", NULL);
    assert_ok(event_set_start(set));
    char bytes[1000] = "";
    for (int i = 0; i < 20; i++) {
        sendto(own, bytes, sizeof bytes, 0, (void *)&address, sizeof address);
        recv(own, bytes, sizeof bytes, 0);
    }
    long long values[3];
    assert_ok(event_set_stop(set, values));
    assert_true(values[0] >= 20 && values[1] >= 20000);
    assert_int_equal(values[2], 0);
    event_set_destroy(set);
    close(own);
}

static void any_line_of_a_long_file_is_found(void **state)
{
    (void)state;
    FILE *file = fopen(path_of("long"), "w");
    for (int i = 0; i < 500; i++)
        fprintf(file, "%*sveth%d:%d  %d\n", i % 7, "", i, i * 1000, i * i);
    fclose(file);
    for (int i = 0; i <= 500; i++) {
        struct file_counter counter = {.column = 1};
        snprintf(counter.path, sizeof counter.path, "%s", path_of("long"));
        snprintf(counter.key, sizeof counter.key, "veth%d:", i);
        uint64_t value = UINT64_MAX;
        assert_int_equal(file_counter_peek(&counter, &value), i < 500);
        assert_true(i == 500 || value == (uint64_t)i * i);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(powercap_lists_what_the_tree_has),
        cmocka_unit_test(energy_survives_a_wrap_and_limits_can_be_set),
        cmocka_unit_test(io_leaves_out_the_reading_of_counters),
        cmocka_unit_test(io_counts_a_thread_or_the_process),
        cmocka_unit_test(net_counts_datagrams_on_loopback),
        cmocka_unit_test(any_line_of_a_long_file_is_found),
    };
    return cmocka_run_group_tests(tests, make_tree, remove_tree);
}
