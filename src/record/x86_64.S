/* See processor.h. */
    .text
    .globl processor_call_on_stack
    .hidden processor_call_on_stack
    .type processor_call_on_stack, @function
processor_call_on_stack:
    .cfi_startproc
    push %rbp
    .cfi_def_cfa_offset 16
    .cfi_offset %rbp, -16
    mov %rsp, %rbp
    .cfi_def_cfa_register %rbp
    mov %rdx, %rsp
    call *%rsi
    leave
    .cfi_def_cfa %rsp, 8
    ret
    .cfi_endproc
    .size processor_call_on_stack, . - processor_call_on_stack

    .section .note.GNU-stack, "", @progbits
