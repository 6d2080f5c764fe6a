/* The entry points of gomp_tasks.h. */
#include "adapters/openmp/gomp_tasks.h"

    .text
    .globl gomp_task_entries
    .hidden gomp_task_entries
    .type gomp_task_entries, @function
    .balign GOMP_TASK_ENTRY_BYTES
gomp_task_entries:
    .cfi_startproc
    .set entry, 0
    .rept GOMP_TASK_ENTRIES
    mov $entry, %esi
    jmp gomp_run_task
    .balign GOMP_TASK_ENTRY_BYTES
    .set entry, entry + 1
    .endr
    .cfi_endproc
    .size gomp_task_entries, . - gomp_task_entries

    .section .note.GNU-stack, "", @progbits
