#include "papi/hardware.h"

#include "counters/timers.h"

#include <pthread.h>
#include <unistd.h>

static PAPI_hw_info_t hardware;

static int at_least_one(int count)
{
    return count > 1 ? count : 1;
}

static void describe_topology(int cpu)
{
    struct id_list list;
    hardware.totalcpus = at_least_one((int)sysconf(_SC_NPROCESSORS_ONLN));
    id_list_read(&list, CPU_FILE(cpu, "topology/thread_siblings_list"));
    hardware.threads = at_least_one(id_list_count(&list));
    id_list_read(&list, CPU_FILE(cpu, "topology/core_siblings_list"));
    int in_socket = id_list_count(&list) ? id_list_count(&list) : hardware.totalcpus;
    hardware.cores = at_least_one(in_socket / hardware.threads);
    hardware.sockets = at_least_one(hardware.totalcpus / in_socket);
    id_list_read(&list, NODES_FOLDER "/has_cpu");
    hardware.nnodes = at_least_one(id_list_count(&list));
    hardware.ncpu = at_least_one(hardware.totalcpus / hardware.nnodes);
}

static void describe_clock(int cpu)
{
    long long most_khz = system_number(CPU_FILE(cpu, "cpufreq/cpuinfo_max_freq"));
    long long least_khz = system_number(CPU_FILE(cpu, "cpufreq/cpuinfo_min_freq"));
    hardware.cpu_max_mhz =
        most_khz ? (int)(most_khz / 1000) : (int)((timer_cycles_per_second() + 5e5) / 1e6);
    hardware.cpu_min_mhz = least_khz ? (int)(least_khz / 1000) : hardware.cpu_max_mhz;
    hardware.clock_mhz = hardware.cpu_max_mhz;
    hardware.mhz = (float)hardware.cpu_max_mhz;
}

#define CACHE_FILE(name) NUMBERED_PATH(CPU_FILE(cpu, "cache/index"), index, name)

static void describe_caches(int cpu)
{
    PAPI_mh_info_t *hierarchy = &hardware.mem_hierarchy;
    int found[PAPI_MAX_MEM_HIERARCHY_LEVELS] = {0};
    char type[16];
    for (int index = 0; system_text(type, sizeof type, CACHE_FILE("type")); index++) {
        int level = (int)system_number(CACHE_FILE("level"));
        if (level < 1 || level > PAPI_MAX_MEM_HIERARCHY_LEVELS ||
            found[level - 1] == PAPI_MH_MAX_LEVELS)
            continue;
        PAPI_mh_cache_info_t *cache = &hierarchy->level[level - 1].cache[found[level - 1]++];
        cache->type = *type == 'D'   ? PAPI_MH_TYPE_DATA
                      : *type == 'I' ? PAPI_MH_TYPE_INST
                                     : PAPI_MH_TYPE_UNIFIED;
        long long bytes = system_number(CACHE_FILE("size")) * 1024;
        cache->size = bytes < INT_MAX ? (int)bytes : INT_MAX;
        cache->line_size = (int)system_number(CACHE_FILE("coherency_line_size"));
        cache->num_lines = cache->line_size ? cache->size / cache->line_size : 0;
        cache->associativity = system_number(CACHE_FILE("number_of_sets")) == 1
                                   ? SHRT_MAX
                                   : (int)system_number(CACHE_FILE("ways_of_associativity"));
        if (level > hierarchy->levels)
            hierarchy->levels = level;
    }
}

static void describe(void)
{
    struct id_list online;
    int cpu = id_list_read(&online, CPUS_FOLDER "/online") ? id_list_next(&online, -1) : 0;
    processor_describe(&hardware);
    describe_topology(cpu);
    describe_clock(cpu);
    describe_caches(cpu);
}

const PAPI_hw_info_t *hardware_info(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, describe);
    return &hardware;
}

const PAPI_hw_info_t *PAPI_get_hardware_info(void)
{
    return PAPI_is_initialized() ? hardware_info() : NULL;
}
