/* Loop recovery. The input is where a function's cold part begins, and its code; its jump tables
 * lie in the same bytes. */
#include "fuzz.h"

#include "loops/nest.h"

#include <string.h>

enum { BASE = 0x1000, COLD_GAP = 0x10 };

static size_t read_table(void *context, uint64_t address, void *bytes, size_t size)
{
    const struct input *input = context;
    size_t whole = input->end - input->at, offset = address - BASE;
    if (offset >= whole)
        return 0;
    size = smaller(size, whole - offset);
    memcpy(bytes, input->at + offset, size);
    return size;
}

static bool never_returns(void *context, uint64_t callee)
{
    (void)context;
    return callee % 2;
}

static void recover(void *context)
{
    struct input *input = context;
    size_t cold = input_take(input, 1), size = input->end - input->at;
    if (size == 0)
        return;
    cold = cold < size ? cold : 0;
    struct code_piece pieces[] = {{BASE, input->at, size - cold},
                                  {BASE + size + COLD_GAP, input->end - cold, cold}};
    struct nest nest = nest_recover(
        &(struct machine_code){pieces, cold ? 2 : 1, BASE, read_table, never_returns, input});
    for (size_t i = 1; i < nest.loops.count; i++)
        REQUIRE(nest.loops.at[i].parent < i);
    uint64_t end = BASE;
    EACH (stretch, nest.stretches) {
        REQUIRE(stretch->start >= end && stretch->loop < nest.loops.count);
        REQUIRE(nest_loop_at(&nest, stretch->start) == stretch->loop);
        end = stretch->start + stretch->size;
    }
    EACH (clue, nest.clues)
        REQUIRE(clue->loop < nest.loops.count);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_guarded(recover, data, size);
    return 0;
}
