/* A module's saved symbols. The input lacks the checksum, which no mutation would pass. */
#include "fuzz.h"

#include "base/packing.h"
#include "symbols/symbols.h"

#include <sys/stat.h>
#include <zlib.h>

enum { SNAPSHOT_VERSION = 1, ADDRESS_STEP = 29 };

static bool take_file(void *context, const char *file)
{
    (void)context;
    heap_free(heap_printf("%s", file));
    return true;
}

static void look_up(void *context)
{
    const struct input *input = context;
    packet file = {0};
    pack_bytes(&file, input->at, input->end - input->at);
    uint32_t sum = crc32_z(SNAPSHOT_VERSION, (const Bytef *)RELEASED_KEY, strlen(RELEASED_KEY));
    sum = crc32_z(sum, input->at, file.count);
    pack_bytes(&file, &sum, sizeof sum);
    mkdir(scratch_path("modules"), 0777);
    scratch_write("modules/" RELEASED_KEY, file.at, file.count);

    struct symbols *symbols = symbols_open_on_heap(scratch_path(""), RELEASED_KEY, "");
    for (uint64_t address = RELEASED_CODE_START; address < RELEASED_CODE_END;
         address += ADDRESS_STEP) {
        struct source_frame frames[SYMBOLS_MOST_INLINED];
        size_t count = symbols_lookup(symbols, address, frames);
        REQUIRE(count >= 1 && count <= SYMBOLS_MOST_INLINED);
        for (size_t i = 0; i < count; i++)
            heap_free(heap_printf("%s %s", frames[i].function, frames[i].file ?: ""));
        struct function_extent function = symbols_function_at(symbols, address);
        REQUIRE(!function.end || (function.start <= address && address < function.end));
    }
    symbols_each_file(symbols, take_file, NULL);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_guarded(look_up, data, size);
    return 0;
}
