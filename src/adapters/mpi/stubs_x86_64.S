/* The exported MPI_X and PMPI_X. Each jumps through its slot (dispatch.h), so the arguments and the
 * return address reach the wrapper, or an unknown MPI, as they were. */
#include "adapters/mpi/functions.h"

    .macro stub name
    .globl mpi_stub_\name
    .type mpi_stub_\name, @function
    .symver mpi_stub_\name, \name@NACRE_MPI
    .p2align 4
mpi_stub_\name:
    mov mpi_targets + 8 * slot(%rip), %rax
    test %rax, %rax
    jz 1f
    jmp *%rax
1:  mov $slot, %eax
    jmp bind_and_jump
    .size mpi_stub_\name, . - mpi_stub_\name
    .set slot, slot + 1
    .endm

#define STUBS(name, ...) stub MPI_##name; stub PMPI_##name;
#define LARGE_STUBS(name, ...) STUBS(name##_c)

    .text
    .set slot, 0
    .globl mpi_stubs_begin, mpi_stubs_end
    .hidden mpi_stubs_begin, mpi_stubs_end
    .cfi_startproc
mpi_stubs_begin:
    MPI_ALL_FUNCTIONS(STUBS, LARGE_STUBS)
mpi_stubs_end:
    .cfi_endproc

/* No MPI function takes a floating-point argument, so six registers are all there is to keep. */
    .type bind_and_jump, @function
bind_and_jump:
    .cfi_startproc
    .irp register, rdi, rsi, rdx, rcx, r8, r9, rax
    push %\register
    .cfi_adjust_cfa_offset 8
    .endr
    mov %eax, %edi
    call mpi_bind
    .irp register, r11, r9, r8, rcx, rdx, rsi, rdi
    pop %\register
    .cfi_adjust_cfa_offset -8
    .endr
    jmp *%rax
    .cfi_endproc
    .size bind_and_jump, . - bind_and_jump

    .section .note.GNU-stack, "", @progbits
