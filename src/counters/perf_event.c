/* The component for the processor's counters and the kernel's software events. Each capability is
 * found by trying it. */
#include "counters/core_kinds.h"
#include "counters/event_set.h"
#include "counters/libpfm.h"
#include "counters/perf_group.h"
#include "counters/perf_open.h"

#include <errno.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>

enum {
    /* What Intel's and AMD's processors have at least, for one that libpfm4 does not know. */
    FEWEST_COUNTERS = 4,
    PROBE_PERIOD = 1000000,
};

static void explain_refusal(int error, struct component_info *info)
{
    info->disabled = counter_status_of_errno(error);
    if (info->disabled == COUNTER_NOT_PERMITTED)
        snprintf(info->disabled_reason, COMPONENT_TEXT,
                 "perf_event_open is denied: set kernel.perf_event_paranoid to 2 or less, and in "
                 "a container allow the call");
    else if (error == ENOSYS)
        snprintf(info->disabled_reason, COMPONENT_TEXT,
                 "There is no perf_event_open: use a kernel with CONFIG_PERF_EVENTS");
    else
        snprintf(info->disabled_reason, COMPONENT_TEXT, "perf_event_open failed: %s",
                 strerror(error));
}

static void describe_hardware(struct component_info *info)
{
    const char *lack = "Only software events: the kernel finds no PMU. In a virtual machine, have "
                       "the host pass it through";
    if (perf_has_hardware()) {
        info->num_cntrs = FEWEST_COUNTERS;
        lack = libpfm_describe(info);
        if (!lack && core_kind_count() > 1)
            lack = "A vendor's event counts on one kind of core only: bind threads to that kind, "
                   "or use generic events and presets";
        info->fast_counter_read = perf_reads_in_user_mode();
        struct perf_event_attr cycles = perf_attributes(
            &(struct perf_encoding){.type = PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_CPU_CYCLES},
            DOMAIN_USER);
        cycles.sample_period = PROBE_PERIOD;
        cycles.precise_ip = 1;
        info->precise_intr = perf_can_open(&cycles, 0, -1);
    }
    snprintf(info->partially_disabled_reason, COMPONENT_TEXT, "%s", lack ? lack : "");
}

static void describe(struct component_info *info)
{
    info->short_name = "perf";
    info->description = "The processor's counters and the kernel's software events";
    const struct perf_encoding clock = {.type = PERF_TYPE_SOFTWARE,
                                        .config = PERF_COUNT_SW_CPU_CLOCK};
    struct perf_event_attr user = perf_attributes(&clock, DOMAIN_USER);
    struct perf_event_attr kernel = perf_attributes(&clock, DOMAIN_KERNEL);
    if (!perf_can_open(&user, 0, -1)) {
        explain_refusal(errno, info);
        return;
    }
    info->pmu_names[0] = "perf";
    info->num_cntrs = info->num_mpx_cntrs = PERF_BATCH_MOST;
    info->default_domain = info->available_domains = DOMAIN_USER;
    if (perf_can_open(&kernel, 0, -1))
        info->available_domains |= DOMAIN_KERNEL | DOMAIN_SUPERVISOR;
    info->default_granularity = info->available_granularities = GRANULARITY_THREAD;
    info->cpu = perf_can_open(&user, -1, sched_getcpu());
    if (info->cpu)
        info->available_granularities |= GRANULARITY_CPU | GRANULARITY_ALL_CPUS;
    info->hardware_intr_sig = overflow_signal();
    info->hardware_intr = info->kernel_multiplex = info->attach = info->inherit = true;
    describe_hardware(info);
}

static int find(const char *name, struct event_facts *facts)
{
    struct perf_encoding encoding;
    return perf_encode(name, &encoding, facts);
}

struct visit {
    event_visitor *visit;
    void *context;
};

static void visit_if_countable(const char *name, void *context)
{
    const struct visit *visit = context;
    struct perf_encoding encoding;
    if (perf_encode(name, &encoding, NULL) != COUNTER_OK)
        return;
    struct perf_event_attr attributes = perf_attributes(&encoding, DOMAIN_USER);
    if (perf_can_open(&attributes, 0, -1))
        visit->visit(name, visit->context);
}

static void list(event_visitor *visit, void *context)
{
    perf_list_generic(visit_if_countable, &(struct visit){visit, context});
    if (perf_has_hardware())
        libpfm_list(visit_if_countable, &(struct visit){visit, context});
}

static void list_masks(const char *name, event_visitor *visit, void *context)
{
    if (perf_has_hardware())
        libpfm_list_masks(name, visit_if_countable, &(struct visit){visit, context});
}

const struct component perf_event_component = {
    .name = "perf_event",
    .describe = describe,
    .find = find,
    .list = list,
    .list_masks = list_masks,
    .open = perf_group_open,
    .close = perf_group_close,
    .start = perf_group_start,
    .stop = perf_group_stop,
    .read = perf_group_read,
    .take = perf_group_take,
    .coverage = perf_group_coverage,
};
