/* The unwinder's reading of machine code. The input ends where readable memory does. */
#include "fuzz.h"

#include "unwind/recover.h"
#include "unwind/x86_64_decode.h"

#include <string.h>
#include <sys/mman.h>

/* No jump reaches from the code to memory that AddressSanitizer watches. */
static const size_t moat_bytes = (size_t)1 << 36;

static uint8_t *lonely_page(void)
{
    static uint8_t *page;
    if (!page) {
        page = mmap(NULL, 2 * moat_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        REQUIRE(page != MAP_FAILED);
        page += moat_bytes;
        REQUIRE(mprotect(page, PAGE_BYTES, PROT_READ | PROT_WRITE) == 0);
    }
    return memset(page, 0, PAGE_BYTES);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct instruction instruction;
    struct cursor code = cursor_over(data, size);
    for (const uint8_t *start = data; decode_instruction(&code, &instruction); start = code.at)
        REQUIRE(code.at > start && code.at - start <= LONGEST_INSTRUCTION);

    size = smaller(size, PAGE_BYTES);
    uintptr_t pc = (uintptr_t)memcpy(lonely_page() + PAGE_BYTES - size, data, size);
    struct frame_rules rules;
    recover_rules(pc, size % 2, &rules);
    recover_follows_call(pc + size, (struct memory_window){0});
    return 0;
}
