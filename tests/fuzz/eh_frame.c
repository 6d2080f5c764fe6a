/* Both readers of unwind tables. The input is an .eh_frame_hdr with its .eh_frame behind it. */
#include "fuzz.h"

#include "symbols/eh_frame.h"
#include "symbols/elf_file.h"
#include "unwind/cfi.h"
#include "unwind/step.h"

enum { INDEX_HEAD_BYTES = 12, MOST_FUNCTIONS = 16, FUNCTION_BYTES = 64 };

static void unwind_at(const struct cfi_tables *tables, uintptr_t address)
{
    uintptr_t start, end;
    if (cfi_find_function(tables, address, &start, &end))
        REQUIRE(address - start < end - start);
    /* A stack would be read wherever the rules say, which AddressSanitizer takes for a fault. */
    struct registers registers = {.known = (1 << REGISTER_COUNT) - 1};
    struct frame_rules rules;
    if (cfi_find_rules(tables, address, &rules))
        step_to_caller(&registers, &rules, &(struct memory_window){0});
}

static void read_as_recorder(const uint8_t *data, size_t size)
{
    struct cfi_tables tables = {cursor_over(data, size), cursor_over(data, size)};
    struct input index = {data + smaller(size, INDEX_HEAD_BYTES), data + size};
    for (int i = 0; i < MOST_FUNCTIONS; i++) {
        uintptr_t start = (uintptr_t)data + (int32_t)input_take(&index, 2 * sizeof(int32_t));
        unwind_at(&tables, start + (size + i) % FUNCTION_BYTES);
    }
}

static void read_as_symbols(const uint8_t *data, size_t size)
{
    struct image {
        Elf64_Ehdr header;
        Elf64_Shdr sections[3];
        char names[16];
    } head = {
        .header = {.e_ident = {ELFMAG0, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                   .e_shoff = offsetof(struct image, sections),
                   .e_shnum = 3,
                   .e_shstrndx = 1},
        .sections[1] = {.sh_type = SHT_STRTAB,
                        .sh_offset = offsetof(struct image, names),
                        .sh_size = sizeof head.names},
        .sections[2] = {1, SHT_PROGBITS, .sh_offset = sizeof head, .sh_size = size},
        .names = "\0.eh_frame",
    };
    char *image = malloc(sizeof head + size);
    memcpy(mempcpy(image, &head, sizeof head), data, size);
    Elf *elf = elf_from_image(image, sizeof head + size);
    GElf_Shdr header;
    struct list ranges = {0};
    REQUIRE(!size || elf_section_bytes(elf, ".eh_frame", &header));
    REQUIRE(eh_frame_add_ranges(elf, &ranges));
    free(ranges.items);
    elf_end(elf);
    free(image);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    read_as_recorder(data, size);
    size_t frames = cfi_frames_address(cursor_over(data, size)) - (uintptr_t)data;
    frames = frames < size ? frames : 0;
    read_as_symbols(data + frames, size - frames);
    return 0;
}
