#include "counters/ratios.h"

#include <string.h>
#include <strings.h>

// clang-format off
#define CYCLES {"cycles", "PAPI_TOT_CYC", "cpu-cycles"}
#define INSTRUCTIONS {"instructions", "PAPI_TOT_INS"}
#define CPU_TIME {"task-clock", "cpu-clock"}

const struct ratio ratios[] = {
    {"IPC", "instructions per cycle", INSTRUCTIONS, CYCLES, 1},
    {"GHz", "cycles per nanosecond on a CPU", CYCLES, CPU_TIME, 1},
    {"branch miss %", "branches that were mispredicted",
     {"branch-misses", "PAPI_BR_MSP"}, {"branches", "PAPI_BR_INS", "branch-instructions"}, 100},
    {"cache miss %", "accesses that missed the last cache",
     {"cache-misses", "PAPI_L3_TCM"}, {"cache-references", "PAPI_L3_TCA"}, 100},
    {"L1 MPKI", "L1 data misses per 1,000 instructions",
     {"L1-dcache-load-misses", "PAPI_L1_DCM"}, INSTRUCTIONS, 1000},
    {"L2 MPKI", "L2 misses per 1,000 instructions",
     {"PAPI_L2_TCM", "PAPI_L2_DCM"}, INSTRUCTIONS, 1000},
    {"FLOP/cycle", "floating-point operations per cycle", {"PAPI_FP_OPS"}, CYCLES, 1},
    {"DP FLOP/cycle", "double-precision operations per cycle", {"PAPI_DP_OPS"}, CYCLES, 1},
    {"SP FLOP/cycle", "single-precision operations per cycle", {"PAPI_SP_OPS"}, CYCLES, 1},
    {"faults/ms", "page faults per millisecond on a CPU", {"page-faults", "faults"}, CPU_TIME, 1e6},
    {"bytes/read", "the mean size of a read", {"io:::rchar"}, {"io:::syscr"}, 1},
    {"bytes/write", "the mean size of a write", {"io:::wchar"}, {"io:::syscw"}, 1},
    {0},
};
// clang-format on

/* What follows the name if that is a wanted one; else NULL. */
static const char *modifiers_of(const char *name, const char *const wanted[3])
{
    static const char pmu[] = "perf::";
    if (strncasecmp(name, pmu, strlen(pmu)) == 0)
        name += strlen(pmu);
    for (size_t i = 0; i < 3 && wanted[i]; i++) {
        size_t length = strlen(wanted[i]);
        if (strncasecmp(name, wanted[i], length) == 0 && (!name[length] || name[length] == ':'))
            return name + length;
    }
    return NULL;
}

bool ratio_find_operands(const struct ratio *ratio, const char *const *names, size_t count,
                         struct operands *found)
{
    for (size_t above = 0; above < count; above++) {
        const char *modifiers = modifiers_of(names[above], ratio->above);
        for (size_t below = 0; modifiers && below < count; below++) {
            const char *others = modifiers_of(names[below], ratio->below);
            *found = (struct operands){above, below};
            if (others && strcmp(modifiers, others) == 0)
                return true;
        }
    }
    return false;
}
