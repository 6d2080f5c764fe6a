/* A library with the symbols that mislead a naive search. */
#include <stdlib.h>

#ifndef EDITION
#define EDITION 1
#endif

int exported(int value);
int PMPI_Sample(void);

static __attribute__((noinline)) int hidden_after_exported(int value);

int exported(int value)
{
    return hidden_after_exported(value) + 1;
}

static int hidden_after_exported(int value)
{
    return getenv("SAMPLE") ? value * 3 : value;
}

/* A function with no size, and a label at the very start of the function that follows it. */
__asm__(".text\n"
        ".globl unsized\n"
        ".type unsized, @function\n"
        "unsized: .cfi_startproc; nop; nop; ret; .cfi_endproc\n"
        ".globl end_label\n"
        "end_label:\n"
        "hidden_after_unsized: .cfi_startproc; nop; nop; ret; .cfi_endproc\n"
        ".globl bare\n"
        ".type bare, @function\n"
        "bare: ret\n"
        "hidden_without_unwind: nop; nop; ret\n");

int PMPI_Sample(void)
{
    return EDITION;
}
int MPI_Sample(void) __attribute__((weak, alias("PMPI_Sample")));
int __sample(void) __attribute__((alias("PMPI_Sample")));

static int __copy_avx_unaligned(void)
{
    return 7;
}

static __attribute__((used)) int (*choose_copy(void))(void)
{
    return __copy_avx_unaligned;
}
int copy(void) __attribute__((ifunc("choose_copy")));
