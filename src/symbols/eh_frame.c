#include "symbols/eh_frame.h"

#include "symbols/elf_file.h"
#include "symbols/range_map.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

enum { FORMAT_BITS = 0x0f, BASE_BITS = 0x70 };

/* 0 for the formats that compilers do not use for addresses. */
static size_t encoded_size(uint8_t encoding)
{
    switch (encoding & FORMAT_BITS) {
    case DW_EH_PE_udata4:
    case DW_EH_PE_sdata4:
        return 4;
    case DW_EH_PE_absptr:
    case DW_EH_PE_udata8:
    case DW_EH_PE_sdata8:
        return 8;
    default:
        return 0;
    }
}

static uint64_t decode(const uint8_t *bytes, uint8_t encoding)
{
    uint64_t value = 0;
    memcpy(&value, bytes, encoded_size(encoding));
    return (encoding & FORMAT_BITS) == DW_EH_PE_sdata4 ? (uint64_t)(int32_t)value : value;
}

/* How the entries that use this common entry write their addresses. */
static uint8_t address_encoding(const Dwarf_CIE *common)
{
    if (common->augmentation[0] != 'z')
        return DW_EH_PE_absptr;
    size_t at = 0;
    for (const char *letter = common->augmentation + 1;
         *letter && at < common->augmentation_data_size; letter++) {
        uint8_t encoding = common->augmentation_data[at];
        if (*letter == 'R')
            return encoding;
        if (*letter == 'P')
            at += 1 + encoded_size(encoding);
        else if (*letter == 'L')
            at++;
    }
    return DW_EH_PE_absptr;
}

bool eh_frame_add_ranges(Elf *elf, struct list *ranges)
{
    GElf_Shdr header;
    Elf_Data *data = elf_section_bytes(elf, ".eh_frame", &header);
    const unsigned char *ident = (const unsigned char *)elf_getident(elf, NULL);
    if (!data || !ident)
        return true;

    Dwarf_CFI_Entry entry, common;
    Dwarf_Off next = 0, ignored;
    while (dwarf_next_cfi(ident, data, true, next, &next, &entry) == 0) {
        if (dwarf_cfi_cie_p(&entry) ||
            dwarf_next_cfi(ident, data, true, entry.fde.CIE_pointer, &ignored, &common) != 0 ||
            !dwarf_cfi_cie_p(&common))
            continue;
        uint8_t encoding = address_encoding(&common.cie);
        size_t size = encoded_size(encoding);
        const uint8_t *fields = entry.fde.start;
        if (entry.fde.end - fields < (ptrdiff_t)(2 * size))
            continue;
        uint64_t start = decode(fields, encoding);
        if ((encoding & BASE_BITS) == DW_EH_PE_pcrel)
            start += header.sh_addr + (fields - (const uint8_t *)data->d_buf);
        if (!range_map_add(ranges, start, start + decode(fields + size, encoding), 0))
            return false;
    }
    return true;
}
