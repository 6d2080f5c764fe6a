#include "counters/libpfm.h"

#include <dlfcn.h>
#include <perfmon/pfmlib_perf_event.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#define FUNCTIONS(X)                                                                               \
    X(initialize)                                                                                  \
    X(get_version)                                                                                 \
    X(find_event)                                                                                  \
    X(get_pmu_info)                                                                                \
    X(get_event_next)                                                                              \
    X(get_event_info)                                                                              \
    X(get_event_attr_info)                                                                         \
    X(get_os_event_encoding)

static struct {
#define DECLARE(name) __typeof__(&pfm_##name) name; // NOLINT(bugprone-macro-parentheses)
    FUNCTIONS(DECLARE)
    bool is_loaded;
    char version[32];
} pfm;

/* A newer library than the header has more PMUs than PFM_PMU_MAX. */
enum { MOST_PMUS = 4096 };

static void load(void)
{
    void *library = dlopen("libpfm.so.4", RTLD_LAZY | RTLD_LOCAL);
    if (!library)
        return;
    bool is_whole = true;
#define FIND(name) is_whole &= (pfm.name = dlsym(library, "pfm_" #name)) != NULL;
    FUNCTIONS(FIND)
    pfm.is_loaded = is_whole && pfm.initialize() == PFM_SUCCESS;
    if (pfm.is_loaded)
        snprintf(pfm.version, sizeof pfm.version, "libpfm %d.%d",
                 PFM_MAJ_VERSION(pfm.get_version()), PFM_MIN_VERSION(pfm.get_version()));
}

static bool is_loaded(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return pfm.is_loaded;
}

static int encode(const char *name, int levels, struct perf_event_attr *attributes, int *index)
{
    *attributes = (struct perf_event_attr){.size = sizeof *attributes};
    pfm_perf_encode_arg_t argument = {.attr = attributes, .size = sizeof argument};
    int result = pfm.get_os_event_encoding(name, levels, PFM_OS_PERF_EVENT_EXT, &argument);
    *index = argument.idx;
    switch (result) {
    case PFM_SUCCESS:
        return COUNTER_OK;
    case PFM_ERR_NOMEM:
        return COUNTER_NO_MEMORY;
    case PFM_ERR_FEATCOMB:
    case PFM_ERR_UMASK:
    case PFM_ERR_ATTR:
    case PFM_ERR_ATTR_VAL:
    case PFM_ERR_ATTR_SET:
    case PFM_ERR_TOOMANY:
        return COUNTER_BAD_MASK;
    default:
        return COUNTER_NO_EVENT;
    }
}

static int domain_of(const struct perf_event_attr *attributes)
{
    return (attributes->exclude_user ? 0 : DOMAIN_USER) |
           (attributes->exclude_kernel ? 0 : DOMAIN_KERNEL) |
           (attributes->exclude_hv ? 0 : DOMAIN_SUPERVISOR);
}

static bool get_event(int index, pfm_event_info_t *event)
{
    *event = (pfm_event_info_t){.size = sizeof *event};
    return index >= 0 && pfm.get_event_info(index, PFM_OS_PERF_EVENT_EXT, event) == PFM_SUCCESS;
}

static bool get_mask(const pfm_event_info_t *event, int index, pfm_event_attr_info_t *mask)
{
    *mask = (pfm_event_attr_info_t){.size = sizeof *mask};
    return pfm.get_event_attr_info(event->idx, index, PFM_OS_PERF_EVENT_EXT, mask) == PFM_SUCCESS &&
           mask->type == PFM_ATTR_UMASK;
}

static bool get_core_pmu(int number, pfm_pmu_info_t *pmu)
{
    *pmu = (pfm_pmu_info_t){.size = sizeof *pmu};
    return pfm.get_pmu_info((pfm_pmu_t)number, pmu) == PFM_SUCCESS && pmu->is_present &&
           pmu->type == PFM_PMU_TYPE_CORE;
}

/* What follows the event's own name: "", or its masks and modifiers from their first colon on. */
static const char *masks_of(const char *name)
{
    const char *pmu_end = strstr(name, "::");
    return strchrnul(pmu_end ? pmu_end + 2 : name, ':');
}

static void describe_event(int index, const char *name, struct event_facts *facts)
{
    pfm_event_info_t event;
    if (!get_event(index, &event))
        return;
    const char *masks = masks_of(name), *detail = NULL;
    pfm_event_attr_info_t mask;
    for (int i = 0; *masks && i < event.nattrs; i++)
        if (get_mask(&event, i, &mask) && strcasecmp(mask.name, masks + 1) == 0)
            detail = mask.desc;
    snprintf(facts->description, sizeof facts->description, "%s", detail ? detail : event.desc);
}

int libpfm_encode(const char *name, struct perf_encoding *encoding, struct event_facts *facts)
{
    /* libpfm4 would take the first name of a list and ignore the rest. */
    if (strchr(name, ',') || !is_loaded())
        return COUNTER_NO_EVENT;
    struct perf_event_attr attributes, other;
    int index, status = encode(name, PFM_PLM3, &attributes, &index);
    if (status != COUNTER_OK)
        return status;
    /* The name has a domain of its own if the default makes no difference. */
    bool fixes_domain = encode(name, PFM_PLM0, &other, &index) == COUNTER_OK &&
                        domain_of(&other) == domain_of(&attributes);
    *encoding = (struct perf_encoding){.type = attributes.type,
                                       .config = attributes.config,
                                       .config1 = attributes.config1,
                                       .config2 = attributes.config2,
                                       .domain = fixes_domain ? domain_of(&attributes) : 0,
                                       .precise = attributes.precise_ip,
                                       .exclude_guest = attributes.exclude_guest,
                                       .exclude_host = attributes.exclude_host};
    describe_event(index, name, facts);
    return COUNTER_OK;
}

void libpfm_list_masks(const char *name, event_visitor *visit, void *context)
{
    pfm_event_info_t event;
    if (*masks_of(name) || !is_loaded() || !get_event(pfm.find_event(name), &event))
        return;
    for (int i = 0; i < event.nattrs; i++) {
        pfm_event_attr_info_t mask;
        char whole[EVENT_NAME_MAX];
        if (get_mask(&event, i, &mask) &&
            snprintf(whole, sizeof whole, "%s:%s", name, mask.name) < (int)sizeof whole)
            visit(whole, context);
    }
}

static void list_pmu(const pfm_pmu_info_t *pmu, event_visitor *visit, void *context)
{
    pfm_event_info_t event;
    for (int i = pmu->first_event; get_event(i, &event); i = pfm.get_event_next(i)) {
        char name[EVENT_NAME_MAX];
        snprintf(name, sizeof name, "%s::%s", pmu->name, event.name);
        struct perf_event_attr attributes;
        int index;
        if (encode(name, PFM_PLM3, &attributes, &index) == COUNTER_OK)
            visit(name, context);
        else
            libpfm_list_masks(name, visit, context);
    }
}

void libpfm_list(event_visitor *visit, void *context)
{
    pfm_pmu_info_t pmu;
    for (int i = 0; is_loaded() && i < MOST_PMUS; i++)
        if (get_core_pmu(i, &pmu))
            list_pmu(&pmu, visit, context);
}

const char *libpfm_describe(struct component_info *info)
{
    if (!is_loaded())
        return "Only generic events: libpfm.so.4 is missing. Install libpfm4";
    info->support_version = pfm.version;
    size_t count = 0;
    while (info->pmu_names[count])
        count++;
    pfm_pmu_info_t pmu;
    for (int i = 0; i < MOST_PMUS && count < COMPONENT_PMUS - 1; i++) {
        if (!get_core_pmu(i, &pmu))
            continue;
        info->pmu_names[count++] = pmu.name;
        if (!info->cntr_umasks || pmu.is_dfl)
            info->num_cntrs = pmu.num_cntrs + pmu.num_fixed_cntrs;
        info->cntr_umasks = true;
    }
    return info->cntr_umasks
               ? NULL
               : "Only generic events: libpfm4 does not know this processor. Install a newer one";
}
