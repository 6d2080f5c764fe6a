/* A module's key names its contents, so that a rebuilt file is never mistaken for the one that ran.
 * Both functions are safe in a signal handler. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>

enum { MODULE_KEY_MOST_BYTES = 32, MODULE_KEY_SIZE = 2 * MODULE_KEY_MOST_BYTES + 1 };

/* The path under which the kernel's vDSO is recorded. */
#define MODULE_VDSO "[vdso]"

static inline void module_key_from_build_id(char key[MODULE_KEY_SIZE], const void *id, size_t size)
{
    static const char digits[] = "0123456789abcdef";
    const unsigned char *bytes = id;
    for (size_t i = 0; i < size && i < MODULE_KEY_MOST_BYTES; i++) {
        /* NOLINTNEXTLINE(*UndefinedBinaryOperatorResult): it cannot follow words read as bytes */
        *key++ = digits[bytes[i] >> 4];
        *key++ = digits[bytes[i] & 15];
    }
    *key = 0;
}

/* For a file that has no build id. */
static inline void module_key_from_stat(char key[MODULE_KEY_SIZE], const struct stat *file)
{
    uint64_t facts[] = {file->st_ino, file->st_size,
                        file->st_mtim.tv_sec * UINT64_C(1000000000) + file->st_mtim.tv_nsec};
    module_key_from_build_id(key, facts, sizeof facts);
}
