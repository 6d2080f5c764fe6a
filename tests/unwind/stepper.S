/* void call_trapping(void (*function)(void)): calls it with the processor's trap flag set. */
        .text
        .globl call_trapping
        .type call_trapping, @function
call_trapping:
        .cfi_startproc
        pushfq
        .cfi_adjust_cfa_offset 8
        pushfq
        .cfi_adjust_cfa_offset 8
        orq $0x100, (%rsp)
        popfq
        .cfi_adjust_cfa_offset -8
        nop
        call *%rdi
        popfq
        .cfi_adjust_cfa_offset -8
        ret
        .cfi_endproc

        .section .note.GNU-stack, "", @progbits
