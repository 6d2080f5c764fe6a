/* A component is a source of counters behind one table of functions. This is how it describes
 * itself, and what it has to provide. Nothing is probed or loaded before it is asked for.
 *
 * The whole library returns errors (status.h), never prints or exits, and may be called from any
 * thread. */
#pragma once

#include "counters/events.h"

#include <sys/types.h>

/* Bits, with PAPI's values. */
enum { DOMAIN_USER = 1, DOMAIN_KERNEL = 2, DOMAIN_OTHER = 4, DOMAIN_SUPERVISOR = 8 };
enum {
    GRANULARITY_THREAD = 1,
    GRANULARITY_PROCESS = 2,
    GRANULARITY_PROCESS_GROUP = 4,
    GRANULARITY_CPU = 8,         /* PAPI_GRN_SYS: all that runs on one CPU */
    GRANULARITY_ALL_CPUS = 0x10, /* PAPI_GRN_SYS_CPU */
};

enum { COMPONENT_TEXT = 128, COMPONENT_PMUS = 40 };

/* The fields of PAPI_component_info_t. A capability is claimed only if it works on this machine for
 * this user. Strings live as long as the process, and none is NULL. */
struct component_info {
    const char *name, *short_name, *description, *version, *support_version, *kernel_version;
    char disabled_reason[COMPONENT_TEXT];           /* the cause and the remedy */
    char partially_disabled_reason[COMPONENT_TEXT]; /* the same, if only some events work */
    int disabled;                                   /* 0, or a status */
    int index;                                      /* CmpIdx */
    int num_cntrs, num_mpx_cntrs;
    int num_preset_events, num_native_events; /* filled in by component_census alone */
    int default_domain, available_domains, default_granularity, available_granularities;
    int hardware_intr_sig, component_type;
    const char *pmu_names[COMPONENT_PMUS]; /* NULL after the last */
    bool hardware_intr, precise_intr, posix1b_timers, kernel_profile, kernel_multiplex;
    bool fast_counter_read, fast_real_timer, fast_virtual_timer;
    bool attach, attach_must_ptrace, cntr_umasks, cpu, inherit;
};

/* Components are numbered from 0. */
enum { PERF_EVENT_COMPONENT };

int component_count(void);
/* Neither of these probes. The index, or COUNTER_NO_COMPONENT; the name, or NULL. */
int component_find(const char *name);
const char *component_name(int index);
/* Probes on the first call. NULL if there is no such component. */
const struct component_info *component_describe(int index);
/* The description with the present numbers of events. It lists them, which can take long. */
int component_census(int index, struct component_info *info);

/* What and where a set counts. All zero but `cpu` is the calling thread, with the defaults. */
struct counter_options {
    int domain;      /* 0: the component's default */
    int granularity; /* 0: the component's default */
    pid_t attach;    /* a thread to count instead of the caller, or 0 */
    int cpu;         /* a CPU on which to count everything, or -1 */
    bool inherit;    /* threads and children that are created later count too */
    bool multiplex;  /* events may take turns on the hardware; values are scaled */
    bool on_exec;    /* a started set begins to count when `attach` calls exec */
};

/* The rest of this file is for those who write a component. */

struct counter_request {
    const struct counter_event *event; /* never a preset */
    /* If not 0, the component reports each time that the value has grown by so much. Only an event
     * that `interrupts` is asked to. */
    long long threshold;
};

/* Where overflows go. `member` indexes the requests, and `context` is a ucontext_t or NULL. It may
 * be called in a signal handler. */
struct overflow_sink {
    void (*notify)(void *owner, size_t member, void *context);
    void *owner;
};

struct file_counter;

typedef void event_visitor(const char *name, void *context);

/* Names here lack the "component:::" in front. No lock of the library is held during a call. A
 * group is the events that one set has of this component; its values are in the order of the
 * requests, and its functions are never called at the same time, except that a signal handler may
 * call `read` while a set with a threshold runs. */
struct component {
    const char *name;
    /* Called once. `info` is zero but for names, versions, index and timers. */
    void (*describe)(struct component_info *info);
    /* Fills in the part of `event` that is a component's to fill. The strings are copied. */
    int (*find)(const char *name, struct event_facts *event);
    /* Visits the events that can be added now. */
    void (*list)(event_visitor *visit, void *context);
    /* Optional. Visits the whole name of each unit mask of an event. */
    void (*list_masks)(const char *name, event_visitor *visit, void *context);
    /* Optional. Where the event is, if it is a number in a file. `counter` comes zeroed. */
    int (*locate)(const char *name, const struct counter_options *options,
                  struct file_counter *counter);

    /* Makes a stopped group. The arguments do not outlive the call. */
    int (*open)(const struct counter_request *requests, size_t count,
                const struct counter_options *options, struct overflow_sink sink, void **group);
    void (*close)(void *group);
    int (*start)(void *group); /* from zero */
    int (*stop)(void *group, long long *values);
    int (*read)(void *group, long long *values); /* while it runs */
    /* While it runs: reads, and goes on from zero with nothing lost in between. */
    int (*take)(void *group, long long *values);
    /* Optional: the same without a reading, where that would make memory for the reader. */
    int (*reset)(void *group);
    /* Optional: see event_set_coverage. */
    double (*coverage)(const void *group);
    /* Optional; while it runs. */
    int (*write)(void *group, const long long *values);
};

const struct component *component_table(int index);
