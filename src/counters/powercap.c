/* The component for the energy and the power limits of RAPL's zones, with PAPI's names:
 * "ENERGY_UJ:ZONE0" for a package, and "ENERGY_UJ:ZONE0_SUBZONE1" for a part of it. */
#include "counters/file_counter.h"
#include "counters/file_group.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const struct quantity {
    const char *name, *file, *units, *description;
} quantities[] = {
    {"ENERGY_UJ", "energy_uj", "uJ", "Energy used"},
    {"MAX_ENERGY_RANGE_UJ", "max_energy_range_uj", "uJ", "Range of the energy counter"},
    {"MAX_POWER_A_UW", "constraint_0_max_power_uw", "uW", "Highest long-term power limit"},
    {"POWER_LIMIT_A_UW", "constraint_0_power_limit_uw", "uW", "Long-term power limit"},
    {"TIME_WINDOW_A_US", "constraint_0_time_window_us", "us", "Window of the long-term limit"},
    {"MAX_POWER_B_UW", "constraint_1_max_power_uw", "uW", "Highest short-term power limit"},
    {"POWER_LIMIT_B_UW", "constraint_1_power_limit_uw", "uW", "Short-term power limit"},
    {"TIME_WINDOW_B_US", "constraint_1_time_window_us", "us", "Window of the short-term limit"},
    {"ENABLED", "enabled", "", "Whether the limits apply"},
};

enum { ENERGY, ENERGY_RANGE, QUANTITIES = sizeof quantities / sizeof *quantities };
enum { WHOLE = -1, MOST_ZONES = 256 };

struct zone {
    long number, part;
};

static const char *root(void)
{
    const char *folder = secure_getenv("NACRE_POWERCAP");
    return folder && *folder ? folder : "/sys/class/powercap";
}

static struct file_counter file_of(struct zone zone, const char *file)
{
    struct file_counter counter = {0};
    char part[32] = "";
    if (zone.part != WHOLE)
        snprintf(part, sizeof part, ":%ld", zone.part);
    if (snprintf(counter.path, sizeof counter.path, "%s/intel-rapl:%ld%s/%s", root(), zone.number,
                 part, file) >= (int)sizeof counter.path)
        counter.path[0] = '\0';
    return counter;
}

static bool has(struct zone zone, const char *file)
{
    struct file_counter counter = file_of(zone, file);
    return access(counter.path, F_OK) == 0;
}

static bool peek(struct zone zone, const char *file, uint64_t *value)
{
    struct file_counter counter = file_of(zone, file);
    return file_counter_peek(&counter, value);
}

static void write_name(char name[EVENT_NAME_MAX], const struct quantity *quantity, struct zone zone)
{
    int length = snprintf(name, EVENT_NAME_MAX, "%s:ZONE%ld", quantity->name, zone.number);
    if (zone.part != WHOLE)
        snprintf(name + length, EVENT_NAME_MAX - length, "_SUBZONE%ld", zone.part);
}

/* NULL unless the name is one that write_name gives, and its file exists. */
static const struct quantity *read_name(const char *name, struct zone *zone)
{
    const char *number = strstr(name, ":ZONE"), *part = strstr(name, "_SUBZONE");
    if (!number)
        return NULL;
    *zone = (struct zone){strtol(number + strlen(":ZONE"), NULL, 10),
                          part ? strtol(part + strlen("_SUBZONE"), NULL, 10) : WHOLE};
    for (size_t i = 0; i < QUANTITIES; i++) {
        char known[EVENT_NAME_MAX];
        write_name(known, &quantities[i], *zone);
        if (strcmp(name, known) == 0 && has(*zone, quantities[i].file))
            return &quantities[i];
    }
    return NULL;
}

static void describe(struct component_info *info)
{
    info->description = "Energy and power limits of processors and memory (RAPL)";
    const struct zone first = {0, WHOLE};
    if (!has(first, "name")) {
        info->disabled = COUNTER_UNSUPPORTED;
        snprintf(info->disabled_reason, COMPONENT_TEXT,
                 "The kernel shows no RAPL zone: modprobe intel_rapl_msr. Virtual machines seldom "
                 "have one");
        return;
    }
    file_group_describe(info);
    if (!peek(first, quantities[ENERGY].file, &(uint64_t){0}))
        snprintf(info->partially_disabled_reason, COMPONENT_TEXT,
                 "No energy: %s. Have root make /sys/class/powercap/*/energy_uj readable",
                 strerror(errno));
}

static int find(const char *name, struct event_facts *facts)
{
    struct zone zone;
    const struct quantity *quantity = read_name(name, &zone);
    if (!quantity)
        return COUNTER_NO_EVENT;
    struct file_counter name_file = file_of(zone, "name");
    char zone_name[64];
    read_first_line(name_file.path, zone_name, sizeof zone_name);
    snprintf(facts->description, sizeof facts->description, "%s: %s", quantity->description,
             zone_name);
    snprintf(facts->units, sizeof facts->units, "%s", quantity->units);
    facts->instant = quantity != &quantities[ENERGY];
    return COUNTER_OK;
}

static void list(event_visitor *visit, void *context)
{
    for (struct zone zone = {0, WHOLE}; zone.number < MOST_ZONES && has(zone, "name");
         zone = (struct zone){zone.number + 1, WHOLE}) {
        for (; zone.part < MOST_ZONES && has(zone, "name"); zone.part++) {
            for (size_t i = 0; i < QUANTITIES; i++) {
                char name[EVENT_NAME_MAX];
                write_name(name, &quantities[i], zone);
                if (peek(zone, quantities[i].file, &(uint64_t){0}))
                    visit(name, context);
            }
        }
    }
}

static int locate(const char *name, const struct counter_options *options,
                  struct file_counter *counter)
{
    (void)options;
    struct zone zone;
    const struct quantity *quantity = read_name(name, &zone);
    if (!quantity)
        return COUNTER_NO_EVENT;
    *counter = file_of(zone, quantity->file);
    if (quantity == &quantities[ENERGY])
        peek(zone, quantities[ENERGY_RANGE].file, &counter->wrap);
    return COUNTER_OK;
}

const struct component powercap_component = {
    .name = "powercap",
    .describe = describe,
    .find = find,
    .list = list,
    .locate = locate,
    FILE_GROUP_FUNCTIONS,
    .write = file_group_write,
};
