#include "adapters/openmp/origins.h"
#include "unwind/memory.h"

#include <string.h>

enum { CALL = 0xe8, CALL_BYTES = 5, THROUGH_SLOT_BYTES = 6, STUB_BYTES = 20 };

static uintptr_t displaced(uintptr_t next, const uint8_t *bytes)
{
    int32_t displacement;
    memcpy(&displacement, bytes, sizeof displacement);
    return next + displacement;
}

static uintptr_t word_at(uintptr_t slot)
{
    uintptr_t word;
    return memory_copy(&word, slot, sizeof word) ? word : 0;
}

/* A stub of the PLT jumps through a slot, perhaps after endbr64, a move to r11d, and bnd. */
static uintptr_t past_stub(uintptr_t function)
{
    uint8_t code[STUB_BYTES];
    if (!memory_copy(code, function, sizeof code))
        return 0;
    size_t at = memcmp(code, "\xf3\x0f\x1e\xfa", 4) == 0 ? 4 : 0;
    at += memcmp(code + at, "\x41\xbb", 2) == 0 ? 6 : 0;
    at += code[at] == 0xf2;
    if (memcmp(code + at, "\xff\x25", 2) != 0)
        return function;
    return word_at(displaced(function + at + THROUGH_SLOT_BYTES, code + at + 2));
}

uintptr_t function_called_before(uintptr_t returns, uintptr_t runtime)
{
    uint8_t code[THROUGH_SLOT_BYTES];
    if (!memory_copy(code, returns - sizeof code, sizeof code))
        return 0;
    uintptr_t operand = displaced(returns, code + 2), function = 0;
    if (unwind_module_at(operand) == unwind_module_at(returns) &&
        code[sizeof code - CALL_BYTES] == CALL)
        function = past_stub(operand);
    else if (memcmp(code, "\xff\x15", 2) == 0)
        function = word_at(operand);
    const struct unwind_module *module = function ? unwind_module_at(function) : NULL;
    return module && module != unwind_module_at(runtime) &&
                   module != unwind_module_at((uintptr_t)function_called_before)
               ? function
               : 0;
}
