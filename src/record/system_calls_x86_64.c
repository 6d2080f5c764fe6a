/* See processor.h. The instruction `syscall` puts the address after it in rcx, and the kernel puts
 * the result where the call's number was. So the number is read from the code that set it. */
#include "record/processor.h"

#include <errno.h>
#include <stdbool.h>
#include <string.h>

enum { SYSCALL_BYTES = 2, SET_NUMBER_BYTES = 5, PAGE_BYTES = 4096, MOST_BYTES_BETWEEN = 32 };

/* In the `syscall` of x86_64.S. */
extern const char after_call_by_number[] __attribute__((visibility("hidden")));

static bool was_interrupted(const greg_t *registers)
{
    return registers[REG_RAX] == -EINTR && registers[REG_RCX] == registers[REG_RIP];
}

void processor_keep_interruption(ucontext_t *context)
{
    if (was_interrupted(context->uc_mcontext.gregs))
        context->uc_mcontext.gregs[REG_RCX] = 0;
}

/* The length of a move that loads an argument from a register or the stack; else 0. */
static int argument_move_bytes(const uint8_t *code)
{
    int prefix = (code[0] & 0xf0) == 0x40;
    uint8_t rex = prefix ? code[0] : 0, opcode = code[prefix], operands = code[prefix + 1];
    if (opcode == 0x89 && operands >= 0xc0)
        return (operands & 7) || (rex & 1) ? prefix + 2 : 0;
    if (opcode != 0x8b || !((operands & 0x38) || (rex & 4)))
        return 0;
    int form = operands & 0xc7;
    return form == 0x44 ? prefix + 4 : form == 0x04 || form == 0x45 ? prefix + 3 : 0;
}

static bool only_moves_arguments(const uint8_t *code, const uint8_t *end)
{
    for (int bytes = 1; code < end && bytes; code += bytes)
        bytes = argument_move_bytes(code);
    return code == end;
}

long processor_interrupted_call(const ucontext_t *context)
{
    const greg_t *registers = context->uc_mcontext.gregs;
    if (!was_interrupted(registers))
        return -1;
    if (registers[REG_RIP] == (greg_t)after_call_by_number)
        return ((const long *)registers[REG_RSP])[-1];
    const uint8_t *call = (const uint8_t *)registers[REG_RIP] - SYSCALL_BYTES;
    /* No function begins with the call, so the bytes just before it are mapped. */
    int readable = (int)((uintptr_t)(call - 1) % PAGE_BYTES) + 1;
    for (int between = 0; between <= MOST_BYTES_BETWEEN; between++) {
        const uint8_t *after = call - between, *set = after - SET_NUMBER_BYTES;
        if (between > SET_NUMBER_BYTES && call - set > readable)
            break;
        if (!only_moves_arguments(after, call))
            continue;
        if (set[0] == 0xb8 && set[3] == 0 && set[4] == 0) /* mov $number, %eax */
            return set[1] | set[2] << 8;
        if (memcmp(after - 2, "\x31\xc0", 2) == 0) /* xor %eax, %eax */
            return 0;
    }
    return -1;
}

void processor_repeat_call(ucontext_t *context, long number)
{
    context->uc_mcontext.gregs[REG_RAX] = number;
    context->uc_mcontext.gregs[REG_RIP] -= SYSCALL_BYTES;
}
