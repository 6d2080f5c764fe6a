/* The loops that a run has saved, as far as their places in the source. The input is read as such a
 * file. Since no mutation would pass the checksum, it also describes one function's loops, which
 * are saved in due form: an address in the function, then items of a kind, an offset and two bytes.
 */
#include "fuzz.h"

#include "loops/saved_nests.h"
#include "loops/source_loops.h"

enum { ADDRESS_STEP = 7 };

static struct nest described_nest(struct input *input, uint64_t start)
{
    struct nest nest = {0};
    while (input->at < input->end) {
        uint64_t kind = input_take(input, 1) % 3, address = start + input_take(input, 2);
        uint32_t loop = input_take(input, 1), more = input_take(input, 1);
        if (kind == 0)
            PUSH(nest.loops, (struct machine_loop){address, loop});
        else if (kind == 1)
            PUSH(nest.stretches, (struct loop_stretch){address, more, loop});
        else
            PUSH(nest.clues, (struct loop_clue){address, loop, more});
    }
    return nest;
}

static void place_loops(void *context)
{
    struct input *input = context;
    nest_table unpacked = {0}, described = {0};
    nests_unpack(&unpacked, input->at, input->end - input->at);

    struct symbols *symbols = symbols_open_on_heap(RELEASED_RUN, RELEASED_KEY, "");
    struct function_extent function = symbols_function_at(symbols, input_take(input, 2));
    *ENTRY(described, function.start, 0) = described_nest(input, function.start);
    scratch_remove("loops");
    nests_save(&described, scratch_path(""), RELEASED_KEY);

    struct loop_finder *finder = loop_finder_new(scratch_path(""), RELEASED_KEY, "/app", symbols);
    for (uint64_t address = function.start; address < function.end; address += ADDRESS_STEP) {
        struct source_frame frames[SYMBOLS_MOST_INLINED];
        uint32_t loops[SYMBOLS_MOST_INLINED];
        struct source_loop chain[SOURCE_LOOPS_MOST_DEPTH];
        size_t count = symbols_lookup(symbols, address, frames);
        loop_finder_place(finder, address, frames, count, loops);
        for (size_t i = 0; i < count; i++)
            for (size_t depth = loop_finder_chain(finder, loops[i], chain); depth-- > 0;)
                REQUIRE(chain[depth].file);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_guarded(place_loops, data, size);
    return 0;
}
