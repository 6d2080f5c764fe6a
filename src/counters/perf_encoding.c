#include "counters/perf_encoding.h"

#include "counters/libpfm.h"
#include "counters/perf_open.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

#define SOFTWARE(id) "PERF_COUNT_SW_" #id, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##id
#define HARDWARE(id) "PERF_COUNT_HW_" #id, PERF_TYPE_HARDWARE, PERF_COUNT_HW_##id
#define CACHE(cache, operation, result)                                                            \
    NULL, PERF_TYPE_HW_CACHE,                                                                      \
        PERF_COUNT_HW_CACHE_##cache | PERF_COUNT_HW_CACHE_OP_##operation << 8 |                    \
            PERF_COUNT_HW_CACHE_RESULT_##result << 16

static const struct generic_event {
    const char *name, *alias, *constant;
    uint32_t type, config;
    const char *description;
} generic_events[] = {
    {"task-clock", NULL, SOFTWARE(TASK_CLOCK), "Time on a CPU"},
    {"cpu-clock", NULL, SOFTWARE(CPU_CLOCK), "Time on a CPU, by that CPU's clock"},
    {"page-faults", "faults", SOFTWARE(PAGE_FAULTS), "Page faults"},
    {"minor-faults", NULL, SOFTWARE(PAGE_FAULTS_MIN), "Page faults that needed no I/O"},
    {"major-faults", NULL, SOFTWARE(PAGE_FAULTS_MAJ), "Page faults that needed I/O"},
    {"context-switches", "cs", SOFTWARE(CONTEXT_SWITCHES), "Times that a thread left its CPU"},
    {"cpu-migrations", "migrations", SOFTWARE(CPU_MIGRATIONS), "Moves to another CPU"},
    {"alignment-faults", NULL, SOFTWARE(ALIGNMENT_FAULTS), "Unaligned accesses the kernel mended"},
    {"emulation-faults", NULL, SOFTWARE(EMULATION_FAULTS), "Instructions the kernel emulated"},
    {"cycles", "cpu-cycles", HARDWARE(CPU_CYCLES), "Cycles"},
    {"instructions", NULL, HARDWARE(INSTRUCTIONS), "Instructions retired"},
    {"cache-references", NULL, HARDWARE(CACHE_REFERENCES),
     "Accesses of the last cache; of L2 on AMD"},
    {"cache-misses", NULL, HARDWARE(CACHE_MISSES), "Misses of the last cache; of L2 on AMD"},
    {"branches", "branch-instructions", HARDWARE(BRANCH_INSTRUCTIONS), "Branches retired"},
    {"branch-misses", NULL, HARDWARE(BRANCH_MISSES), "Mispredicted branches"},
    {"bus-cycles", NULL, HARDWARE(BUS_CYCLES), "Cycles of the bus"},
    {"stalled-cycles-frontend", "idle-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND),
     "Cycles stalled in fetching and decoding"},
    {"stalled-cycles-backend", "idle-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND),
     "Cycles stalled in execution"},
    {"ref-cycles", NULL, HARDWARE(REF_CPU_CYCLES), "Cycles of the reference clock"},
    {"L1-dcache-loads", NULL, CACHE(L1D, READ, ACCESS), "L1 data cache loads"},
    {"L1-dcache-load-misses", NULL, CACHE(L1D, READ, MISS), "L1 data cache load misses"},
    {"L1-dcache-stores", NULL, CACHE(L1D, WRITE, ACCESS), "L1 data cache stores"},
    {"L1-dcache-store-misses", NULL, CACHE(L1D, WRITE, MISS), "L1 data cache store misses"},
    {"L1-dcache-prefetches", NULL, CACHE(L1D, PREFETCH, ACCESS), "L1 data cache prefetches"},
    {"L1-dcache-prefetch-misses", NULL, CACHE(L1D, PREFETCH, MISS), "L1 prefetch misses"},
    {"L1-icache-loads", NULL, CACHE(L1I, READ, ACCESS), "L1 instruction cache loads"},
    {"L1-icache-load-misses", NULL, CACHE(L1I, READ, MISS), "L1 instruction cache misses"},
    {"LLC-loads", NULL, CACHE(LL, READ, ACCESS), "Loads from the last cache"},
    {"LLC-load-misses", NULL, CACHE(LL, READ, MISS), "Loads that missed the last cache"},
    {"LLC-stores", NULL, CACHE(LL, WRITE, ACCESS), "Stores to the last cache"},
    {"LLC-store-misses", NULL, CACHE(LL, WRITE, MISS), "Stores that missed the last cache"},
    {"dTLB-loads", NULL, CACHE(DTLB, READ, ACCESS), "Data TLB loads"},
    {"dTLB-load-misses", NULL, CACHE(DTLB, READ, MISS), "Data TLB load misses"},
    {"dTLB-stores", NULL, CACHE(DTLB, WRITE, ACCESS), "Data TLB stores"},
    {"dTLB-store-misses", NULL, CACHE(DTLB, WRITE, MISS), "Data TLB store misses"},
    {"iTLB-loads", NULL, CACHE(ITLB, READ, ACCESS), "Instruction TLB loads"},
    {"iTLB-load-misses", NULL, CACHE(ITLB, READ, MISS), "Instruction TLB misses"},
    {"node-loads", NULL, CACHE(NODE, READ, ACCESS), "Loads from memory"},
    {"node-load-misses", NULL, CACHE(NODE, READ, MISS), "Loads from another node's memory"},
};

enum { GENERIC_EVENTS = sizeof generic_events / sizeof *generic_events, MOST_PRECISE = 3 };

void perf_list_generic(event_visitor *visit, void *context)
{
    for (size_t i = 0; i < GENERIC_EVENTS; i++)
        visit(generic_events[i].name, context);
}

static bool is_called(const char *known, const char *name, size_t length)
{
    return known && strncasecmp(known, name, length) == 0 && !known[length];
}

/* Those of perf: "uk", or "u:k". Returns false if there are others. */
static bool read_modifiers(const char *text, struct perf_encoding *encoding)
{
    for (; *text; text++) {
        if (*text == 'u')
            encoding->domain |= DOMAIN_USER;
        else if (*text == 'k')
            encoding->domain |= DOMAIN_KERNEL;
        else if (*text == 'h')
            encoding->domain |= DOMAIN_SUPERVISOR;
        else if (*text == 'p' && encoding->precise < MOST_PRECISE)
            encoding->precise++;
        else if (*text != ':' || !text[1])
            return false;
    }
    return true;
}

static int encode_generic(const char *name, struct perf_encoding *encoding,
                          struct event_facts *facts)
{
    static const char pmu[] = "perf::";
    if (strncasecmp(name, pmu, strlen(pmu)) == 0)
        name += strlen(pmu);
    size_t length = strcspn(name, ":");
    for (const struct generic_event *event = generic_events;
         event < generic_events + GENERIC_EVENTS; event++) {
        if (!is_called(event->name, name, length) && !is_called(event->alias, name, length) &&
            !is_called(event->constant, name, length))
            continue;
        *encoding = (struct perf_encoding){.type = event->type, .config = event->config};
        snprintf(facts->description, sizeof facts->description, "%s", event->description);
        return read_modifiers(name + length, encoding) ? COUNTER_OK : COUNTER_BAD_MASK;
    }
    return COUNTER_NO_EVENT;
}

static bool is_software(const struct perf_encoding *encoding, uint64_t one, uint64_t other)
{
    return encoding->type == PERF_TYPE_SOFTWARE &&
           (encoding->config == one || encoding->config == other);
}

int perf_encode(const char *name, struct perf_encoding *encoding, struct event_facts *facts)
{
    struct event_facts unwanted;
    if (!facts)
        facts = &unwanted;
    int status = encode_generic(name, encoding, facts);
    if (status != COUNTER_OK) {
        int vendors_status = libpfm_encode(name, encoding, facts);
        if (vendors_status != COUNTER_OK)
            return vendors_status == COUNTER_NO_EVENT ? status : vendors_status;
    }
    /* These happen in the kernel, so in the default domain they would always read 0. */
    if (!encoding->domain &&
        (encoding->type == PERF_TYPE_TRACEPOINT ||
         is_software(encoding, PERF_COUNT_SW_CONTEXT_SWITCHES, PERF_COUNT_SW_CPU_MIGRATIONS)))
        encoding->domain = DOMAIN_USER | DOMAIN_KERNEL;
    bool is_clock = is_software(encoding, PERF_COUNT_SW_TASK_CLOCK, PERF_COUNT_SW_CPU_CLOCK);
    snprintf(facts->units, sizeof facts->units, "%s", is_clock ? "ns" : "");
    facts->interrupts = true;
    return COUNTER_OK;
}

bool perf_has_hardware(void)
{
    static int answer; /* 0 until it is known */
    int known = __atomic_load_n(&answer, __ATOMIC_RELAXED);
    if (!known) {
        struct perf_event_attr attributes = perf_attributes(
            &(struct perf_encoding){.type = PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_CPU_CYCLES},
            DOMAIN_USER);
        known = perf_can_open(&attributes, 0, -1) ? 1 : -1;
        __atomic_store_n(&answer, known, __ATOMIC_RELAXED);
    }
    return known > 0;
}
