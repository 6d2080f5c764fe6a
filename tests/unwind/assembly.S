/* Hand-written functions. Those up to `with_tables` have no unwind entries. */
        .text
        .globl kernel, falls_off_the_end, computed_exit, frame_from_rbx, with_blank_entry

/* In the manner of a BLAS kernel: it saves registers by moves, uses rbp as a variable, and keeps
 * the old stack pointer in rbx while it works in an aligned buffer. */
kernel:
        sub $40, %rsp
        mov %rbx, (%rsp)
        mov %rbp, 8(%rsp)
        mov %r12, 16(%rsp)
        mov %rsp, %rbx
        sub $1024, %rsp
        and $-512, %rsp
        mov $5, %ebp
1:      test %ebp, %ebp
        jle 3f
        mov $3, %r12d
2:      movups %xmm0, 16(%rsp)
        addpd %xmm1, %xmm0
        call helper
        dec %r12
        jnz 2b
        dec %ebp
        jmp 1b
3:      mov %rbx, %rsp
        mov (%rsp), %rbx
        mov 8(%rsp), %rbp
        mov 16(%rsp), %r12
        add $40, %rsp
        ret

helper:
        push %rbp
        xor %ebp, %ebp
        pop %rbp
        ret

/* Its last call never returns, and the top of its frame holds what looks like a return address. */
falls_off_the_end:
        lea 1f(%rip), %rax
        push %rax
        call returns_for_its_caller
next_function:
        ret
        .skip 16, 0xcc /* or the stepper would take the push for a call */
        call helper
1:      ret

/* Nothing tells where this goes until it gets there. */
computed_exit:
        lea 1b(%rip), %rax
        push %rax
        lea 2f(%rip), %rax
        jmp *%rax
2:      pop %rax
        ret

with_tables:

returns_for_its_caller:
        .cfi_startproc
        nop
        add $16, %rsp
        .cfi_def_cfa_offset 8
        ret
        .cfi_endproc

        .data
        call *%rax
after_false_call:
        .byte 0
        .text

/* Its entry does not tell of the pushes.
 * One is of a pointer to data that looks like a return address. */
with_blank_entry:
        .cfi_startproc
        push %rbx
        xor %ebx, %ebx
        push %rbx
        lea after_false_call(%rip), %rbx
        push %rbx
        mov $5, %ebx
1:      dec %ebx
        jnz 1b
        pop %rbx
        pop %rbx
        pop %rbx
        ret
        .cfi_endproc

/* Only rbx locates this frame, and the callee has a use of its own for that. */
frame_from_rbx:
        .cfi_startproc
        push %rbx
        .cfi_adjust_cfa_offset 8
        .cfi_offset rbx, -16
        mov %rsp, %rbx
        .cfi_def_cfa_register rbx
        and $-256, %rsp
        call overwrites_rbx
        mov %rbx, %rsp
        .cfi_def_cfa_register rsp
        pop %rbx
        .cfi_adjust_cfa_offset -8
        .cfi_restore rbx
        ret
        .cfi_endproc

overwrites_rbx:
        .cfi_startproc
        push %rbx
        .cfi_adjust_cfa_offset 8
        .cfi_offset rbx, -16
        xor %ebx, %ebx
        call helper
        pop %rbx
        .cfi_adjust_cfa_offset -8
        ret
        .cfi_endproc

        .section .note.GNU-stack, "", @progbits
