/* What CPUID says of the processor. */
#include "papi/hardware.h"

#include <cpuid.h>
#include <string.h>

#define LEAF_HYPERVISOR 0x40000000U
#define LEAF_BRAND 0x80000002U
#define LEAF_AMD_LEVEL_1 0x80000005U
#define LEAF_AMD_LEVEL_2 0x80000006U
#define LEAF_AMD_FEATURES 0x80000021U
enum { LEAF_VENDOR = 0, LEAF_MODEL = 1, LEAF_INTEL_TLBS = 0x18 };
enum { SMALL_PAGE = 4 << 10, LARGE_PAGE = 2 << 20 };

struct registers {
    unsigned a, b, c, d;
};

/* Zeros if the processor has no such leaf. */
static struct registers ask(unsigned leaf, unsigned subleaf)
{
    struct registers r = {0};
    __get_cpuid_count(leaf, subleaf, &r.a, &r.b, &r.c, &r.d);
    return r;
}

static int bits(unsigned word, int first, int count)
{
    return (int)(word >> first & ((1U << count) - 1));
}

static void copy_trimmed(char text[PAPI_MAX_STR_LEN], const void *bytes, size_t size)
{
    char padded[PAPI_MAX_STR_LEN] = "";
    memcpy(padded, bytes, size);
    for (size_t length = strlen(padded); length > 0 && padded[length - 1] == ' ';)
        padded[--length] = '\0';
    snprintf(text, PAPI_MAX_STR_LEN, "%s", padded + strspn(padded, " "));
}

static void add_tlb(PAPI_mh_info_t *hierarchy, int level, PAPI_mh_tlb_info_t tlb)
{
    if (!tlb.num_entries || level < 1 || level > PAPI_MAX_MEM_HIERARCHY_LEVELS)
        return;
    PAPI_mh_tlb_info_t *tlbs = hierarchy->level[level - 1].tlb;
    size_t slot = 0;
    while (slot < PAPI_MH_MAX_LEVELS && tlbs[slot].type)
        slot++;
    if (slot < PAPI_MH_MAX_LEVELS)
        tlbs[slot] = tlb;
    if (level > hierarchy->levels)
        hierarchy->levels = level;
}

/* A word for each size of page, with instructions in its lower half and data in its upper. */
static void describe_amd_tlbs(PAPI_mh_info_t *hierarchy)
{
    static const short coded_ways[16] = {0,  1, 2,  3,  4,  6,  8,   0,
                                         16, 0, 32, 48, 64, 96, 128, SHRT_MAX};
    struct registers first = ask(LEAF_AMD_LEVEL_1, 0), second = ask(LEAF_AMD_LEVEL_2, 0);
    int unit = bits(ask(LEAF_AMD_FEATURES, 0).a, 14, 1) ? 32 : 1;
    for (int i = 0; i < 4; i++) {
        bool large = i / 2;
        int type = i % 2 ? PAPI_MH_TYPE_DATA : PAPI_MH_TYPE_INST;
        int page = large ? LARGE_PAGE : SMALL_PAGE;
        unsigned one = bits(large ? first.a : first.b, 16 * (i % 2), 16);
        unsigned two = bits(large ? second.a : second.b, 16 * (i % 2), 16);
        int ways = bits(one, 8, 8) == 0xff ? SHRT_MAX : bits(one, 8, 8);
        add_tlb(hierarchy, 1, (PAPI_mh_tlb_info_t){type, bits(one, 0, 8), page, ways});
        add_tlb(hierarchy, 2,
                (PAPI_mh_tlb_info_t){type, unit * bits(two, 0, 12), page, coded_ways[two >> 12]});
    }
}

static void describe_intel_tlbs(PAPI_mh_info_t *hierarchy)
{
    /* The last two serve only loads, and only stores. */
    static const int types[] = {PAPI_MH_TYPE_EMPTY,   PAPI_MH_TYPE_DATA, PAPI_MH_TYPE_INST,
                                PAPI_MH_TYPE_UNIFIED, PAPI_MH_TYPE_DATA, PAPI_MH_TYPE_DATA};
    static const int pages[] = {SMALL_PAGE, LARGE_PAGE, 4 << 20, 1 << 30};
    for (int subleaf = 0, last = bits(ask(LEAF_INTEL_TLBS, 0).a, 0, 8); subleaf <= last;
         subleaf++) {
        struct registers r = ask(LEAF_INTEL_TLBS, subleaf);
        int kind = bits(r.d, 0, 5), sizes = bits(r.b, 0, 4), ways = bits(r.b, 16, 16);
        if (kind > 0 && kind < (int)COUNT_OF(types) && sizes)
            add_tlb(hierarchy, bits(r.d, 5, 3),
                    (PAPI_mh_tlb_info_t){types[kind], (int)(ways * r.c),
                                         pages[__builtin_ctz(sizes)],
                                         bits(r.d, 8, 1) ? SHRT_MAX : ways});
    }
}

void processor_describe(PAPI_hw_info_t *info)
{
    struct registers r = ask(LEAF_VENDOR, 0);
    copy_trimmed(info->vendor_string, (unsigned[]){r.b, r.d, r.c}, 12);
    struct registers brand[] = {ask(LEAF_BRAND, 0), ask(LEAF_BRAND + 1, 0), ask(LEAF_BRAND + 2, 0)};
    copy_trimmed(info->model_string, brand, sizeof brand);

    r = ask(LEAF_MODEL, 0);
    int family = bits(r.a, 8, 4);
    info->cpuid_family = family + (family == 0xf ? bits(r.a, 20, 8) : 0);
    info->model = info->cpuid_model = bits(r.a, 4, 4) | (family >= 6 ? bits(r.a, 16, 4) << 4 : 0);
    info->cpuid_stepping = bits(r.a, 0, 4);
    info->revision = (float)info->cpuid_stepping;

    info->virtualized = bits(r.c, 31, 1);
    if (info->virtualized) {
        __cpuid(LEAF_HYPERVISOR, r.a, r.b, r.c, r.d);
        copy_trimmed(info->virtual_vendor_string, (unsigned[]){r.b, r.c, r.d}, 12);
    }

    if (strcmp(info->vendor_string, "GenuineIntel") == 0) {
        info->vendor = PAPI_VENDOR_INTEL;
        describe_intel_tlbs(&info->mem_hierarchy);
    } else if (strcmp(info->vendor_string, "AuthenticAMD") == 0) {
        info->vendor = PAPI_VENDOR_AMD;
        describe_amd_tlbs(&info->mem_hierarchy);
    }
}
