/* Finds how much of an archive's file is sound, before the library reads it. The library trusts
 * its files: past a cut or a broken record it goes on with whatever its buffer held before. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct survey {
    const char *fault; /* what to say after the file's name, or NULL */
    uint64_t records;  /* those before the fault */
    uint64_t bytes;
};

enum file_kind { FILE_OF_EVENTS, FILE_OF_LOCAL_DEFINITIONS, FILE_OF_GLOBAL_DEFINITIONS };

struct survey survey_file(const char *path, enum file_kind kind, uint64_t chunk_bytes);

/* The fault, or NULL. */
const char *survey_anchor(const char *path);

#define FAULT_DAMAGED "is damaged"
