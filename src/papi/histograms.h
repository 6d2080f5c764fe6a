/* The buckets of PAPI_profil and PAPI_sprofil. */
#pragma once

#include "papi/library.h"

struct histograms {
    int flags;
    uint64_t random;
    size_t count;
    PAPI_sprofil_t at[];
};

/* Checks and copies the descriptions. The caller frees the result. */
int histograms_create(const PAPI_sprofil_t *descriptions, int count, int flags,
                      struct histograms **histograms);

/* A signal handler may call it. */
void histograms_add(struct histograms *histograms, uintptr_t address, uint64_t weight);
