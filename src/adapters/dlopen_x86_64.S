/* These look at their arguments and go on by a jump, since the loader takes the search path from
 * the return address. */
    .macro look_and_jump name
    .globl \name
    .type \name, @function
\name:
    .cfi_startproc
    .irp register, rdi, rsi, rdx
    push %\register
    .cfi_adjust_cfa_offset 8
    .endr
    call deep_binding_before_\name
    .irp register, rdx, rsi, rdi
    pop %\register
    .cfi_adjust_cfa_offset -8
    .endr
    jmp *%rax
    .cfi_endproc
    .size \name, . - \name
    .endm

    .text
    look_and_jump dlopen
    look_and_jump dlmopen

    .section .note.GNU-stack, "", @progbits
