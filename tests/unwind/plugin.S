/* void call_back(void *argument, void (*function)(void *)). Every build has the same addresses,
 * but a frame of its own size, so that one build's rules are wrong for another. */
        .text
        .globl call_back
        .type call_back, @function
call_back:
        .cfi_startproc
        sub $FRAME_BYTES, %rsp
        .cfi_adjust_cfa_offset FRAME_BYTES
        call *%rsi
        add $FRAME_BYTES, %rsp
        .cfi_adjust_cfa_offset -FRAME_BYTES
        ret
        .cfi_endproc

        .section .note.GNU-stack, "", @progbits
