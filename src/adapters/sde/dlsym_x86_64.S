/* A program that opens libsde itself and asks it for a function gets the wrapper. Every other
 * request goes on by a jump, since dlsym takes its scope from the return address. */
    .text
    .globl dlsym
    .type dlsym, @function
dlsym:
    .cfi_startproc
    .irp register, rdi, rsi, rax
    push %\register
    .cfi_adjust_cfa_offset 8
    .endr
    call real_answer_dlsym
    .irp register, rcx, rsi, rdi
    pop %\register
    .cfi_adjust_cfa_offset -8
    .endr
    test %rax, %rax
    jz 1f
    ret
1:  jmp *%rdx
    .cfi_endproc
    .size dlsym, . - dlsym

    .section .note.GNU-stack, "", @progbits
