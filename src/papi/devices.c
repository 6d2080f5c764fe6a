/* The device calls: a second view of the hardware. Processors are the one type of device, and each
 * socket is a device. */
#include "papi/hardware.h"

static char processors; /* its address is their handle */

int PAPI_enum_dev_type(int modifier, void **type)
{
    static __thread bool visited;
    if (!type)
        return reported(PAPI_EINVAL);
    if (modifier == PAPI_DEV_TYPE_ENUM__FIRST) {
        *type = &processors;
        visited = false;
        return PAPI_OK;
    }
    /* After the end, the enumeration begins again. */
    visited = !visited && (modifier & PAPI_DEV_TYPE_ENUM__CPU);
    *type = visited ? &processors : NULL;
    return visited ? PAPI_OK : PAPI_EINVAL;
}

static int give_number(void *value, long long number)
{
    if (number < 0)
        return reported(PAPI_EINVAL);
    *(unsigned *)value = (unsigned)number;
    return PAPI_OK;
}

static int give_text(void *value, const char *text)
{
    *(const char **)value = text;
    return PAPI_OK;
}

int PAPI_get_dev_type_attr(void *type, PAPI_dev_type_attr_e attribute, void *value)
{
    if (type != &processors || !value)
        return reported(PAPI_EINVAL);
    switch (attribute) {
    case PAPI_DEV_TYPE_ATTR__INT_PAPI_ID:
        return give_number(value, PAPI_DEV_TYPE_ID__CPU);
    case PAPI_DEV_TYPE_ATTR__INT_VENDOR_ID:
        return give_number(value, hardware_info()->vendor);
    case PAPI_DEV_TYPE_ATTR__INT_COUNT:
        return give_number(value, hardware_info()->sockets);
    case PAPI_DEV_TYPE_ATTR__CHAR_NAME:
        return give_text(value, hardware_info()->vendor_string);
    case PAPI_DEV_TYPE_ATTR__CHAR_STATUS:
        return give_text(value, "Device Initialized");
    }
    return reported(PAPI_ENOSUPP);
}

/* The attributes come in runs: a field of each of the caches L1I, L1D, L2 and L3. */
static int cache_attribute(int index)
{
    static const struct {
        int level, type;
    } caches[] = {{0, PAPI_MH_TYPE_INST},
                  {0, PAPI_MH_TYPE_DATA},
                  {1, PAPI_MH_TYPE_UNIFIED},
                  {2, PAPI_MH_TYPE_UNIFIED}};
    size_t which = index % COUNT_OF(caches), field = index / COUNT_OF(caches);
    const PAPI_mh_level_t *level = &hardware_info()->mem_hierarchy.level[caches[which].level];
    for (const PAPI_mh_cache_info_t *c = level->cache; c < level->cache + PAPI_MH_MAX_LEVELS; c++)
        if (c->type == caches[which].type)
            return (int[]){c->size, c->line_size, c->num_lines, c->associativity}[field];
    return 0;
}

/* Each of these gives -1 if there is no such node or CPU. */

static int cpus_of_node(int node)
{
    struct id_list cpus;
    return id_list_read(&cpus, NODE_FILE(node, "cpulist")) ? id_list_count(&cpus) : -1;
}

static long long mib_of_node(int node)
{
    char text[256];
    if (!system_text(text, sizeof text, NODE_FILE(node, "meminfo")))
        return -1;
    return number_after(text, "MemTotal:") / 1024;
}

static int node_of_cpu(int cpu)
{
    struct id_list nodes, cpus;
    id_list_read(&nodes, NODES_FOLDER "/has_cpu");
    for (int node = -1; cpu >= 0 && (node = id_list_next(&nodes, node)) >= 0;)
        if (id_list_read(&cpus, NODE_FILE(node, "cpulist")) && id_list_next(&cpus, cpu - 1) == cpu)
            return node;
    return -1;
}

int PAPI_get_dev_attr(void *type, int id, PAPI_dev_attr_e attribute, void *value)
{
    if (type != &processors || !value)
        return reported(PAPI_EINVAL);
    const PAPI_hw_info_t *hardware = hardware_info();
    switch (attribute) {
    case PAPI_DEV_ATTR__CPU_CHAR_NAME:
        return give_text(value, hardware->model_string);
    case PAPI_DEV_ATTR__CPU_UINT_L1I_CACHE_SIZE ... PAPI_DEV_ATTR__CPU_UINT_L3U_CACHE_ASSOC:
        return give_number(
            value, cache_attribute((int)attribute - PAPI_DEV_ATTR__CPU_UINT_L1I_CACHE_SIZE));
    case PAPI_DEV_ATTR__CPU_UINT_SOCKET_COUNT:
        return give_number(value, hardware->sockets);
    case PAPI_DEV_ATTR__CPU_UINT_NUMA_COUNT:
        return give_number(value, hardware->nnodes);
    case PAPI_DEV_ATTR__CPU_UINT_CORE_COUNT:
        return give_number(value, hardware->cores);
    case PAPI_DEV_ATTR__CPU_UINT_THREAD_COUNT:
        return give_number(value, hardware->totalcpus);
    case PAPI_DEV_ATTR__CPU_UINT_FAMILY:
        return give_number(value, hardware->cpuid_family);
    case PAPI_DEV_ATTR__CPU_UINT_MODEL:
        return give_number(value, hardware->cpuid_model);
    case PAPI_DEV_ATTR__CPU_UINT_STEPPING:
        return give_number(value, hardware->cpuid_stepping);
    case PAPI_DEV_ATTR__CPU_UINT_NUMA_MEM_SIZE:
        return give_number(value, mib_of_node(id));
    case PAPI_DEV_ATTR__CPU_UINT_THR_NUMA_AFFINITY:
        return give_number(value, node_of_cpu(id));
    case PAPI_DEV_ATTR__CPU_UINT_THR_PER_NUMA:
        return give_number(value, cpus_of_node(id));
    default:
        return reported(PAPI_ENOSUPP);
    }
}
