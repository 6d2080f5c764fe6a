/* PAPI counts nothing, not even software events, unless libpfm4 knows the processor. Linked into a
 * program, this has libpfm4 call the kernel's generic events the processor's. */
#include <dlfcn.h>
#include <perfmon/pfmlib.h>

enum { COUNTERS = 6 };

pfm_err_t pfm_get_pmu_info(pfm_pmu_t pmu, pfm_pmu_info_t *info)
{
    static __typeof__(pfm_get_pmu_info) *real;
    if (!real)
        real = dlsym(RTLD_NEXT, "pfm_get_pmu_info");
    pfm_err_t status = real(pmu, info);
    if (status == PFM_SUCCESS && pmu == PFM_PMU_PERF_EVENT) {
        info->type = PFM_PMU_TYPE_CORE;
        info->num_cntrs = COUNTERS;
    }
    return status;
}
