/* The list of a run's files. The input is a rank's claim as it stands, and the manifest with the
 * checksum added, which no mutation would pass. */
#include "fuzz.h"

#include "base/packing.h"
#include "format/inventory.h"

#include <inttypes.h>
#include <sys/stat.h>

static void read_lists(void *context)
{
    const struct input *input = context;
    packet text = {0};
    RESERVE(text, 1);
    pack_bytes(&text, input->at, input->end - input->at);
    mkdir(scratch_path("claims"), 0777);
    scratch_write("claims/0", text.at, text.count);
    const char *end = heap_printf("end %016" PRIx64 "\n", inventory_checksum(text.at, text.count));
    pack_bytes(&text, end, strlen(end));
    scratch_write("manifest", text.at, text.count);

    struct inventory inventory = inventory_read(scratch_path(""));
    REQUIRE(inventory.damaged_lists.count < 2);
    REQUIRE(inventory.files.count == inventory.names.texts.count);
    EACH (name, inventory.names.texts)
        REQUIRE(**name != '/' && !strstr(*name, "/../") && strncmp(*name, "../", 3) != 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_guarded(read_lists, data, size);
    return 0;
}
