/* See processor.h. The instruction `syscall` puts the address after it in rcx, and the kernel puts
 * the result where the call's number was. So the number is read from the code that set it. */
#include "record/processor.h"

#include <errno.h>
#include <stdbool.h>
#include <string.h>

enum { SYSCALL_BYTES = 2, SET_NUMBER_BYTES = 5, PAGE_BYTES = 4096, MOST_BYTES_BETWEEN = 32 };
enum { CALL_BYTES = 5, CODE_OF_RAX = 0, CODE_OF_RSI = 6 };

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

/* The length of a move that loads an argument from a register, the stack or a constant; else 0. */
static int argument_move_bytes(const uint8_t *code)
{
    int prefix = (code[0] & 0xf0) == 0x40;
    uint8_t rex = prefix ? code[0] : 0, opcode = code[prefix], operands = code[prefix + 1];
    if (rex == 0x41 && opcode == 0xba) /* mov $constant, %r10d */
        return prefix + SET_NUMBER_BYTES;
    if (opcode == 0x89 && operands >= 0xc0)
        return (operands & 7) || (rex & 1) ? prefix + 2 : 0;
    if (opcode != 0x8b || !((operands & 0x38) || (rex & 4)))
        return 0;
    int form = operands & 0xc7;
    return form == 0x44 ? prefix + 4 : form == 0x04 || form == 0x45 ? prefix + 3 : 0;
}

static int push_bytes(const uint8_t *code)
{
    int prefix = code[0] == 0x41;
    return (code[prefix] & 0xf8) == 0x50 ? prefix + 1 : 0;
}

/* Returns -1 unless the code does nothing but move and push arguments. */
static int count_pushes(const uint8_t *code, const uint8_t *end)
{
    int pushes = 0;
    for (int bytes = 1; code < end && bytes; code += bytes) {
        pushes += push_bytes(code) > 0;
        bytes = push_bytes(code) ?: argument_move_bytes(code);
    }
    return code == end ? pushes : -1;
}

/* If the code that ends at `after` loads the register from the stack, the word that it has read.
 * `sp` is the stack pointer there. */
static const long *loaded_word(const uint8_t *after, int target, greg_t sp, greg_t bp)
{
    const uint8_t from_sp[] = {0x48, 0x8b, 0x44 | target << 3, 0x24};
    const uint8_t from_bp[] = {0x48, 0x8b, 0x45 | target << 3};
    if (memcmp(after - 1 - sizeof from_sp, from_sp, sizeof from_sp) == 0)
        return (const long *)(sp + (int8_t)after[-1]);
    if (memcmp(after - 1 - sizeof from_bp, from_bp, sizeof from_bp) == 0)
        return (const long *)(bp + (int8_t)after[-1]);
    return NULL;
}

/* From 2.41 on, glibc makes a thread's blocking calls in one routine, which is given the number in
 * rsi and overwrites it. But the routine's caller has that as an argument on its stack. */
static long number_from_caller(const greg_t *registers)
{
    const uintptr_t *sp = (const uintptr_t *)registers[REG_RSP];
    const uint8_t *call = (const uint8_t *)*sp - CALL_BYTES;
    for (int between = 0; between <= MOST_BYTES_BETWEEN; between++) {
        int pushes = count_pushes(call - between, call);
        const long *number = pushes < 0
                                 ? NULL
                                 : loaded_word(call - between, CODE_OF_RSI,
                                               (greg_t)(sp + 1 + pushes), registers[REG_RBP]);
        if (number)
            return *number;
    }
    return -1;
}

static bool ends_shared_routine(const uint8_t *call)
{
    static const uint8_t end[] = {0x4c, 0x89, 0x5c, 0x24, 0x08, /* mov %r11, 8(%rsp) */
                                  0x0f, 0x05, 0xc3};            /* syscall; ret */
    return memcmp(call + SYSCALL_BYTES + 1 - sizeof end, end, sizeof end) == 0;
}

long processor_interrupted_call(const ucontext_t *context)
{
    const greg_t *registers = context->uc_mcontext.gregs;
    if (!was_interrupted(registers))
        return -1;
    if (registers[REG_RIP] == (greg_t)after_call_by_number)
        return ((const long *)registers[REG_RSP])[-1];
    const uint8_t *call = (const uint8_t *)registers[REG_RIP] - SYSCALL_BYTES;
    if (ends_shared_routine(call))
        return number_from_caller(registers);
    /* No function begins with the call, so the bytes just before it are mapped. */
    int readable = (int)((uintptr_t)(call - 1) % PAGE_BYTES) + 1;
    /* RHEL 8's sigtimedwait sets ecx, and ends with mov %ecx, %eax. */
    bool is_through_ecx = memcmp(call - 2, "\x89\xc8", 2) == 0;
    const uint8_t *moves_end = is_through_ecx ? call - 2 : call;
    for (int between = (int)(call - moves_end); between <= MOST_BYTES_BETWEEN; between++) {
        const uint8_t *after = call - between, *set = after - SET_NUMBER_BYTES;
        if (between > SET_NUMBER_BYTES && call - set > readable)
            break;
        if (count_pushes(after, moves_end) != 0)
            continue;
        if (set[0] == 0xb8 + is_through_ecx && set[3] == 0 && set[4] == 0) /* mov $number, ... */
            return set[1] | set[2] << 8;
        if (is_through_ecx)
            continue;
        if (memcmp(after - 2, "\x31\xc0", 2) == 0) /* xor %eax, %eax */
            return 0;
        const long *number =
            loaded_word(after, CODE_OF_RAX, registers[REG_RSP], registers[REG_RBP]);
        if (number)
            return *number;
    }
    return -1;
}

void processor_repeat_call(ucontext_t *context, long number)
{
    context->uc_mcontext.gregs[REG_RAX] = number;
    context->uc_mcontext.gregs[REG_RIP] -= SYSCALL_BYTES;
}
