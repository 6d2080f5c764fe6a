/* What the unwinder knows of the processor and its calling convention. */
#pragma once

#include <stdint.h>
#include <ucontext.h>

/* In DWARF's numbering. */
enum {
    REGISTER_BX = 3,
    REGISTER_BP = 6,
    REGISTER_SP = 7,
    REGISTER_PC = 16,
    REGISTER_COUNT,
    /* As a mask: rbx, rbp, rsp and r12 to r15. */
    REGISTERS_PRESERVED = 1 << REGISTER_BX | 1 << REGISTER_BP | 1 << REGISTER_SP | 0xf << 12,
};

enum {
    WORD_BYTES = 8,
    PAGE_BYTES = 4096,
    RED_ZONE_BYTES = 128, /* below the stack pointer, and left alone by signals */
};

static inline void registers_from_context(uintptr_t values[REGISTER_COUNT],
                                          const ucontext_t *context)
{
    static const uint8_t places[REGISTER_COUNT] = {
        REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8,
        REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
#pragma GCC unroll 17
    for (int i = 0; i < REGISTER_COUNT; i++)
        values[i] = context->uc_mcontext.gregs[places[i]];
}

/* Where the function of a context fresh from makecontext will return to. */
static inline uintptr_t context_return_address(const ucontext_t *context)
{
    return *(const uintptr_t *)context->uc_mcontext.gregs[REG_RSP];
}

/* Returns the result or -errno. Unlike libc's functions, it leaves errno alone, is no cancellation
 * point, and cannot be interposed. */
static inline long system_call(long number, long a, long b, long c, long d, long e, long f)
{
    register long r10 __asm__("r10") = d;
    register long r8 __asm__("r8") = e;
    register long r9 __asm__("r9") = f;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
}
