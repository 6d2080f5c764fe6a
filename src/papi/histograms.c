#include "papi/histograms.h"

#include <stdlib.h>
#include <string.h>

enum {
    SCALE_SHIFT = 17,
    SCALE_OF_BYTES = 1 << SCALE_SHIFT,
    SCALE_OF_PAIRS = SCALE_OF_BYTES / 2,
    SCALE_OF_THE_REST = 2, /* with no offset: one bucket for what no other histogram takes */
    KNOWN_FLAGS = PAPI_PROFIL_RANDOM | PAPI_PROFIL_WEIGHTED | PAPI_PROFIL_COMPRESS |
                  PAPI_PROFIL_BUCKETS | PAPI_PROFIL_FORCE_SW | PAPI_PROFIL_INST_EAR,
};

static size_t bucket_bytes(int flags)
{
    return flags & PAPI_PROFIL_BUCKET_64 ? 8 : flags & PAPI_PROFIL_BUCKET_32 ? 4 : 2;
}

static bool takes_the_rest(const PAPI_sprofil_t *histogram)
{
    return !histogram->pr_off && histogram->pr_scale == SCALE_OF_THE_REST;
}

static bool is_valid(const PAPI_sprofil_t *histogram, int flags)
{
    unsigned scale = histogram->pr_scale;
    bool is_one_bucket = takes_the_rest(histogram) && histogram->pr_size == 1; /* a PAPI idiom */
    return histogram->pr_base && (is_one_bucket || histogram->pr_size >= bucket_bytes(flags)) &&
           (scale == SCALE_OF_BYTES || (scale >= SCALE_OF_THE_REST && scale <= SCALE_OF_PAIRS));
}

int histograms_create(const PAPI_sprofil_t *descriptions, int count, int flags,
                      struct histograms **histograms)
{
    if (flags & PAPI_PROFIL_DATA_EAR)
        return PAPI_ENOSUPP;
    if (!descriptions || count <= 0 || (flags & ~KNOWN_FLAGS) ||
        __builtin_popcount(flags & PAPI_PROFIL_BUCKETS) > 1)
        return PAPI_EINVAL;
    for (int i = 0; i < count; i++)
        if (!is_valid(&descriptions[i], flags))
            return PAPI_EINVAL;
    *histograms = malloc(sizeof **histograms + count * sizeof *descriptions);
    if (!*histograms)
        return PAPI_ENOMEM;
    **histograms = (struct histograms){.flags = flags, .random = 1, .count = count};
    memcpy((*histograms)->at, descriptions, count * sizeof *descriptions);
    return PAPI_OK;
}

static void *bucket_of(const struct histograms *histograms, uintptr_t address)
{
    size_t bytes = bucket_bytes(histograms->flags);
    void *rest = NULL;
    for (size_t i = 0; i < histograms->count; i++) {
        const PAPI_sprofil_t *histogram = &histograms->at[i];
        uintptr_t start = (uintptr_t)histogram->pr_off;
        unsigned __int128 index =
            (unsigned __int128)(address - start) * histogram->pr_scale >> SCALE_SHIFT;
        if (takes_the_rest(histogram))
            rest = histogram->pr_base;
        else if (address >= start && index < histogram->pr_size / bytes)
            return (char *)histogram->pr_base + (size_t)index * bytes;
    }
    return rest;
}

static uint16_t random_16(struct histograms *histograms)
{
    histograms->random = histograms->random * 6364136223846793005U + 1442695040888963407U;
    return histograms->random >> 48;
}

void histograms_add(struct histograms *histograms, uintptr_t address, uint64_t weight)
{
    void *bucket = bucket_of(histograms, address);
    if (!bucket)
        return;
    /* The processor is little-endian, so one variable does for every width. */
    size_t bytes = bucket_bytes(histograms->flags);
    uint64_t value = 0, most = UINT64_MAX >> (64 - 8 * bytes);
    memcpy(&value, bucket, bytes);
    if ((histograms->flags & PAPI_PROFIL_RANDOM) && random_16(histograms) <= UINT16_MAX / 4)
        return;
    if ((histograms->flags & PAPI_PROFIL_COMPRESS) && random_16(histograms) < value)
        return;
    value = weight < most - value ? value + weight : most;
    memcpy(bucket, &value, bytes);
}
