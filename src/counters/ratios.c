#include "counters/ratios.h"

#include <stdbool.h>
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
    {"FLOP/cycle", "floating-point operations per cycle",
     {"PAPI_FP_OPS", "PAPI_DP_OPS", "PAPI_SP_OPS"}, CYCLES, 1},
    {"faults/ms", "page faults per millisecond on a CPU", {"page-faults", "faults"}, CPU_TIME, 1e6},
    {"bytes/read", "the mean size of a read", {"io:::rchar"}, {"io:::syscr"}, 1},
    {"bytes/write", "the mean size of a write", {"io:::wchar"}, {"io:::syscw"}, 1},
    {0},
};
// clang-format on

static bool is_called(const char *name, const char *wanted)
{
    static const char pmu[] = "perf::";
    return strcasecmp(strncasecmp(name, pmu, strlen(pmu)) == 0 ? name + strlen(pmu) : name,
                      wanted) == 0;
}

int ratio_find_operand(const char *const wanted[3], const char *const *names, size_t count)
{
    for (size_t w = 0; w < 3 && wanted[w]; w++)
        for (size_t i = 0; i < count; i++)
            if (is_called(names[i], wanted[w]))
                return (int)i;
    return -1;
}
