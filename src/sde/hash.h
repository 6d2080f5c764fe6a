/* A quick hash of a few bytes, all of whose bits are good. */
#pragma once

#include <stdint.h>
#include <string.h>

static inline uint64_t hash_mix(uint64_t hash, uint64_t word)
{
    unsigned __int128 product = (unsigned __int128)(hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static inline uint64_t hash_bytes(const void *bytes, size_t size, uint32_t seed)
{
    const unsigned char *at = bytes;
    uint64_t hash = hash_mix(UINT64_C(0xc2b2ae3d27d4eb4f), (uint64_t)seed << 32 ^ size), word;
    for (; size >= sizeof word; size -= sizeof word, at += sizeof word) {
        memcpy(&word, at, sizeof word);
        hash = hash_mix(hash, word);
    }
    for (word = 0; size > 0; size--)
        word = word << 8 | *at++;
    return hash_mix(hash, word);
}
