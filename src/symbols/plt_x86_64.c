/* Linkers lay stubs out in several ways, but each jumps through a slot of the global offset table,
 * and the slot's relocation names the target. */
#include "symbols/plt.h"

#include "symbols/address_sort.h"
#include "symbols/elf_file.h"

enum { USUAL_STUB_SIZE = 16 };

struct slot {
    uint64_t address;
    const char *target;
};

static int compare_slots(const void *a, const void *b)
{
    return ORDER(((const struct slot *)a)->address, ((const struct slot *)b)->address);
}

static bool list_slots(Elf *elf, const char *section, struct list *slots)
{
    GElf_Shdr header, symbols_header;
    Elf_Data *relocations = elf_getdata(elf_section_find(elf, section, &header), NULL);
    Elf_Data *symbols = elf_getdata(elf_section_find(elf, ".dynsym", &symbols_header), NULL);
    if (!symbols)
        return true;
    GElf_Rela relocation;
    for (int i = 0; gelf_getrela(relocations, i, &relocation); i++) {
        unsigned type = GELF_R_TYPE(relocation.r_info);
        GElf_Sym symbol;
        if ((type != R_X86_64_JUMP_SLOT && type != R_X86_64_GLOB_DAT) ||
            !gelf_getsym(symbols, GELF_R_SYM(relocation.r_info), &symbol))
            continue;
        struct slot slot = {relocation.r_offset,
                            elf_strptr(elf, symbols_header.sh_link, symbol.st_name)};
        if (slot.target && !LIST_PUSH(slots, slot))
            return false;
    }
    return true;
}

/* Decodes "[endbr64] [bnd] jmp *slot(%rip)". 0 for other code. */
static uint64_t slot_of_stub(const uint8_t *code, size_t size, uint64_t address)
{
    static const uint8_t endbr64[] = {0xf3, 0x0f, 0x1e, 0xfa}, bnd = 0xf2, jump[] = {0xff, 0x25};
    int32_t distance;
    if (size < sizeof jump + sizeof distance)
        return 0;
    size_t at = memcmp(code, endbr64, sizeof endbr64) == 0 ? sizeof endbr64 : 0;
    at += code[at] == bnd;
    size_t end = at + sizeof jump + sizeof distance;
    if (end > size || memcmp(code + at, jump, sizeof jump) != 0)
        return 0;
    memcpy(&distance, code + at + sizeof jump, sizeof distance);
    return address + end + distance;
}

static bool list_stubs(Elf *elf, const char *section, const struct list *slots, struct list *stubs)
{
    GElf_Shdr header;
    Elf_Data *code = elf_section_bytes(elf, section, &header);
    if (!code || !slots->items)
        return true;
    size_t size = header.sh_entsize ? header.sh_entsize : USUAL_STUB_SIZE;
    for (size_t at = 0; size <= code->d_size - at; at += size) {
        uint64_t start = header.sh_addr + at;
        struct slot wanted = {.address = slot_of_stub((uint8_t *)code->d_buf + at, size, start)};
        struct slot *slot =
            bsearch(&wanted, slots->items, slots->count, sizeof wanted, compare_slots);
        if (!slot)
            continue;
        struct plt_stub stub = {start, start + size, slot->target};
        if (!LIST_PUSH(stubs, stub))
            return false;
    }
    return true;
}

bool plt_list_stubs(Elf *elf, struct list *stubs)
{
    struct list slots = {0};
    bool ok = list_slots(elf, ".rela.dyn", &slots) && list_slots(elf, ".rela.plt", &slots);
    list_sort_by_address(&slots, sizeof(struct slot), compare_slots);
    ok = ok && list_stubs(elf, ".plt", &slots, stubs) &&
         list_stubs(elf, ".plt.sec", &slots, stubs) && list_stubs(elf, ".plt.got", &slots, stubs);
    free(slots.items);
    return ok;
}
