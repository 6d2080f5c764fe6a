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

/* As libc's, but it leaves the call's number under the stack pointer, which signals spare. */
    .globl syscall
    .type syscall, @function
syscall:
    .cfi_startproc
    mov %rdi, -8(%rsp)
    mov %rdi, %rax
    mov %rsi, %rdi
    mov %rdx, %rsi
    mov %rcx, %rdx
    mov %r8, %r10
    mov %r9, %r8
    mov 8(%rsp), %r9
    syscall
    .globl after_call_by_number
    .hidden after_call_by_number
after_call_by_number:
    cmp $-4096, %rax
    ja 1f
    ret
1:  neg %eax
    push %rax
    .cfi_adjust_cfa_offset 8
    call *__errno_location@GOTPCREL(%rip)
    pop %rdx
    .cfi_adjust_cfa_offset -8
    mov %edx, (%rax)
    mov $-1, %rax
    ret
    .cfi_endproc
    .size syscall, . - syscall

    .section .note.GNU-stack, "", @progbits
