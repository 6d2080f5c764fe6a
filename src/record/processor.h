/* What the recorder needs of the processor: x86-64. */
#pragma once

#include <stdint.h>
#include <ucontext.h>

/* The kernel's name for the counter that processor_cycles reads. */
#define PROCESSOR_CLOCK_SOURCE "tsc"

/* The version of the symbols that glibc has always had on this processor. */
#define PROCESSOR_FIRST_GLIBC "GLIBC_2.2.5"

static inline uint64_t processor_cycles(void)
{
    return __builtin_ia32_rdtsc();
}

static inline uintptr_t processor_sp(const ucontext_t *context)
{
    return context->uc_mcontext.gregs[REG_RSP];
}

/* Differs between two interruptions unless the thread has got nowhere. */
static inline uint64_t processor_fingerprint(const ucontext_t *context)
{
    uint64_t hash = 0;
    for (int i = 0; i <= REG_RIP; i++)
        hash = hash * 1000003 + context->uc_mcontext.gregs[i];
    return hash;
}

/* Where a call keeps its return address, given the stack pointer after the return. */
static inline const uintptr_t *processor_return_slot(uintptr_t sp)
{
    return (const uintptr_t *)sp - 1;
}

/* Arithmetic between these two neither traps nor leaves a flag for the program to find. It must be
 * in a function that is not inlined, or the compiler may move it out. */
static inline uint32_t processor_hide_arithmetic(void)
{
    enum { MASK_ALL_EXCEPTIONS = 0x1f80 };
    uint32_t state = __builtin_ia32_stmxcsr();
    __builtin_ia32_ldmxcsr(state | MASK_ALL_EXCEPTIONS);
    return state;
}

static inline void processor_restore_arithmetic(uint32_t state)
{
    __builtin_ia32_ldmxcsr(state);
}

enum { PROCESSOR_EPOLL_PWAIT2 = 441 }; /* a system call that older headers lack */

/* The number of the system call that the signal has just ended with EINTR; else, or if that cannot
 * be told, -1. */
long processor_interrupted_call(const ucontext_t *context);

/* Has the call made again when the handler returns. */
void processor_repeat_call(ucontext_t *context, long number);

/* Hides the interruption, if there is one, from a later processor_interrupted_call. */
void processor_keep_interruption(ucontext_t *context);

/* Calls function(argument) with the stack pointer at `top`, which is aligned to 16 bytes. */
void processor_call_on_stack(void *argument, void (*function)(void *), void *top);
