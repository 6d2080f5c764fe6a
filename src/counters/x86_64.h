/* What the counters need of the processor: x86-64. */
#pragma once

#include <stdint.h>
#include <ucontext.h>

static inline uint64_t read_time_stamp(void)
{
    return __builtin_ia32_rdtsc();
}

static inline uint64_t read_hardware_counter(uint32_t number)
{
    return __builtin_ia32_rdpmc((int)number);
}

static inline void *interrupted_address(const ucontext_t *context)
{
    return (void *)context->uc_mcontext.gregs[REG_RIP];
}
