#include "unwind/x86_64_decode.h"

#include "unwind/x86_64.h"

enum opcode_map { MAP_PLAIN, MAP_0F, MAP_0F38, MAP_0F3A };

/* The fields of an instruction, with registers in the processor's numbering. */
struct fields {
    uint8_t map, opcode;
    bool has_rex, vex, wide, narrow, repeat;
    uint8_t reg_high, index_high, base_high; /* 0 or 8 */
    uint8_t reg, rm, vex_reg;
    bool direct;  /* rm is a register operand */
    uint8_t base; /* of a memory operand that is a register plus a displacement, or NO_REGISTER */
    bool pc_relative;
    int64_t displacement, immediate;
};

/* What follows each opcode, 16 opcodes to a string.
 *   .  nothing      b  a byte         z  2 or 4 bytes      v  2, 4 or 8 bytes
 *   m  ModRM        B  ModRM and b    Z  ModRM and z       t  ModRM, and for `test` b or z
 *   x  not an instruction that we can follow */
static const char operands[2][16][17] = {
    {"mmmmbzxxmmmmbzxx", "mmmmbzxxmmmmbzxx", "mmmmbzxxmmmmbzxx", "mmmmbzxxmmmmbzxx",
     "xxxxxxxxxxxxxxxx", "................", "xxxmxxxxzZbBxxxx", "bbbbbbbbbbbbbbbb",
     "BZxBmmmmmmmmmmmx", "..........x.xx..", "xxxx....bz......", "bbbbbbbbvvvvvvvv",
     "BBx.xxBZx.xxxxxx", "mmmmxxx.mmmmmmmm", "bbbbxxxxzzxbxxxx", "xxxxx.tt..xx..mm"},
    {"xmxxx.xxxxxxxm.x", "mmmmmmmmmmmmmmmm", "xxxxxxxxmmmmmmmm", "x.xxxxxxxxxxxxxx",
     "mmmmmmmmmmmmmmmm", "mmmmmmmmmmmmmmmm", "mmmmmmmmmmmmmmmm", "BBBBmmm.mmmmmmmm",
     "zzzzzzzzzzzzzzzz", "mmmmmmmmmmmmmmmm", "xx.mBmxxxxxmBmmm", "mmxmxxmmmxBmmmmm",
     "mmBmBBBm........", "mmmmmmmmmmmmmmmm", "mmmmmmmmmmmmmmmm", "mmmmmmmmmmmmmmmx"}};

/* The general register that each opcode names as its result. Capitals are for a byte of it.
 *   r  ModRM's reg    m  ModRM's rm    e  each of the two    o  the opcode's low bits    b  rbx */
static const char results[2][16][17] = {
    {"MmRr....MmRr....", "MmRr....MmRr....", "MmRr....MmRr....", "MmRr............",
     "................", "................", "...r.....r.r....", "................",
     "Mm.m..EeMmRrmr..", "oooooooo........", "................", "OOOOOOOOoooooooo",
     "Mm....Mm........", "MmMm............", "................", "......Mm......Mm"},
    {"................", "................", "............rr..", "................",
     "rrrrrrrrrrrrrrrr", "r...............", "................", "........rr....m.",
     "................", "MMMMMMMMMMMMMMMM", "..b.mm.....mmm.r", "Mm.m..rrr.mmrrrr",
     "Ee...r.moooooooo", ".......r........", "................", "................"}};

static uint8_t dwarf_number(unsigned reg)
{
    static const uint8_t low[8] = {0, 2, 1, REGISTER_BX, REGISTER_SP, REGISTER_BP, 4, 5};
    return reg < 8 ? low[reg] : reg;
}

/* Returns the first byte that is no legacy prefix. */
static uint8_t read_prefixes(struct cursor *code, struct fields *fields)
{
    for (;;) {
        uint8_t byte = cursor_byte(code);
        if (byte == 0x66)
            fields->narrow = true;
        else if (byte == 0xf3)
            fields->repeat = true;
        else if (byte != 0xf0 && byte != 0xf2 && byte != 0x64 && byte != 0x65 && byte != 0x67 &&
                 (byte & 0xe7) != 0x26)
            return byte;
    }
}

/* The prefixes of AVX (0xc5, 0xc4) and AVX-512 (0x62), most of whose bits are inverted. */
static void read_vex(struct cursor *code, uint8_t prefix, struct fields *fields)
{
    uint8_t byte = cursor_byte(code);
    fields->vex = fields->has_rex = true;
    fields->reg_high = byte & 0x80 ? 0 : 8;
    fields->map = MAP_0F;
    if (prefix != 0xc5) {
        fields->index_high = byte & 0x40 ? 0 : 8;
        fields->base_high = byte & 0x20 ? 0 : 8;
        fields->map = byte & 0x1f;
        byte = cursor_byte(code);
    }
    fields->vex_reg = (byte >> 3 & 15) ^ 15;
    fields->repeat = (byte & 3) == 2;
    if (prefix == 0x62)
        cursor_byte(code);
    if (fields->map < MAP_0F || fields->map > MAP_0F3A)
        cursor_fail(code);
}

static void read_opcode(struct cursor *code, struct fields *fields)
{
    uint8_t byte = read_prefixes(code, fields);
    if ((byte & 0xf0) == 0x40) {
        fields->has_rex = true;
        fields->wide = byte & 8;
        fields->reg_high = byte << 1 & 8;
        fields->index_high = byte << 2 & 8;
        fields->base_high = byte << 3 & 8;
        byte = cursor_byte(code);
    }
    if (byte == 0xc4 || byte == 0xc5 || byte == 0x62) {
        read_vex(code, byte, fields);
        byte = cursor_byte(code);
    } else if (byte == 0x0f) {
        fields->map = MAP_0F;
        byte = cursor_byte(code);
        if (byte == 0x38 || byte == 0x3a) {
            fields->map = byte == 0x38 ? MAP_0F38 : MAP_0F3A;
            byte = cursor_byte(code);
        }
    }
    fields->opcode = byte;
}

static void read_modrm(struct cursor *code, struct fields *fields)
{
    enum { HAS_SIB = 4, NO_INDEX = 4, NO_BASE = 5 };
    uint8_t byte = cursor_byte(code), mode = byte >> 6, base = byte & 7;
    fields->reg = (byte >> 3 & 7) | fields->reg_high;
    fields->rm = base | fields->base_high;
    fields->direct = mode == 3;
    if (fields->direct)
        return;

    bool indexed = false;
    fields->pc_relative = mode == 0 && base == NO_BASE;
    if (base == HAS_SIB) {
        byte = cursor_byte(code);
        base = byte & 7;
        indexed = ((byte >> 3 & 7) | fields->index_high) != NO_INDEX;
    }
    bool has_base = mode != 0 || base != NO_BASE;
    fields->displacement = cursor_signed(code, mode == 2 || !has_base ? 4 : mode);
    if (has_base && !indexed)
        fields->base = base | fields->base_high;
}

static void read_operands(struct cursor *code, struct fields *fields)
{
    char form = fields->map == MAP_0F3A ? 'B' : 'm';
    if (fields->map <= MAP_0F)
        form = operands[fields->map][fields->opcode >> 4][fields->opcode & 15];
    if (form == 'x')
        cursor_fail(code);
    if (form == 'm' || form == 'B' || form == 'Z' || form == 't')
        read_modrm(code, fields);
    if (form == 't' && (fields->reg & 7) < 2)
        form = fields->opcode & 1 ? 'z' : 'b';

    if (form == 'b' || form == 'B')
        fields->immediate = cursor_signed(code, 1);
    else if (form == 'v' && fields->wide)
        fields->immediate = cursor_signed(code, 8);
    else if (form == 'z' || form == 'Z' || form == 'v')
        fields->immediate = cursor_signed(code, fields->narrow && !fields->wide ? 2 : 4);
}

/* A letter of `results`, with the exceptions that the table cannot hold. */
static char result_of(const struct fields *fields)
{
    uint8_t opcode = fields->opcode, group = fields->reg & 7;
    if (fields->map == MAP_0F38)
        return opcode >= 0xf0 ? 'r' : '.';
    if (fields->map == MAP_0F3A && opcode >= 0x14 && opcode <= 0x17)
        return 'm';
    if (fields->map == MAP_0F3A)
        return opcode == 0xf0 ? 'r' : '.';
    if (fields->map == MAP_0F) {
        bool on_masks = fields->vex && (opcode >> 4 == 4 || opcode >> 4 == 9);
        if (on_masks || (opcode == 0x7e && fields->repeat))
            return opcode == 0x93 ? 'r' : '.';
    } else {
        bool compares = opcode >= 0x80 && opcode <= 0x83 && group == 7;
        bool only_reads = (opcode & 0xfe) == 0xf6 && group != 2 && group != 3;
        if (compares || only_reads)
            return '.';
    }
    return results[fields->map][opcode >> 4][opcode & 15];
}

static uint32_t overwritten_registers(const struct fields *fields)
{
    char result = result_of(fields);
    /* Without a REX prefix, byte registers 4 to 7 are the second bytes of registers 0 to 3. */
    unsigned bits = result >= 'A' && result <= 'Z' && !fields->has_rex ? 3 : 15;
    result |= 'a' - 'A';

    uint32_t mask = result == 'b' ? 1 << REGISTER_BX : 0;
    if (result == 'r' || result == 'e')
        mask |= 1 << dwarf_number(fields->reg & bits);
    if ((result == 'm' || result == 'e') && fields->direct)
        mask |= 1 << dwarf_number(fields->rm & bits);
    if (result == 'o')
        mask |= 1 << dwarf_number(((fields->opcode & 7) | fields->base_high) & bits);
    if (fields->map == MAP_0F38 && fields->vex && fields->opcode == 0xf3) /* blsr and its kin */
        mask = 1 << dwarf_number(fields->vex_reg);
    if (fields->map == MAP_0F38 && fields->vex && fields->opcode == 0xf6) /* mulx */
        mask |= 1 << dwarf_number(fields->vex_reg);
    return mask;
}

static struct instruction with_effect(enum effect effect, unsigned reg, unsigned base,
                                      int64_t offset)
{
    return (struct instruction){effect, dwarf_number(reg), dwarf_number(base), offset, 0};
}

static struct instruction transfer(enum effect effect, int64_t distance)
{
    return with_effect(effect, NO_REGISTER, NO_REGISTER, distance);
}

/* Moves and additions of whole registers, which are how frames are made and taken down. */
static void find_data_effect(const struct fields *f, struct instruction *instruction)
{
    bool adds = (f->opcode == 0x81 || f->opcode == 0x83) && f->direct;
    if (f->opcode == 0x89)
        *instruction = f->direct ? with_effect(EFFECT_SET, f->rm, f->reg, 0)
                                 : with_effect(EFFECT_STORE, f->reg, f->base, f->displacement);
    else if (f->opcode == 0x8b)
        *instruction = f->direct ? with_effect(EFFECT_SET, f->reg, f->rm, 0)
                                 : with_effect(EFFECT_LOAD, f->reg, f->base, f->displacement);
    else if (f->opcode == 0x8d)
        *instruction = with_effect(EFFECT_SET, f->reg, f->base, f->displacement);
    else if (adds && (f->reg & 7) == 0)
        *instruction = with_effect(EFFECT_SET, f->rm, f->rm, f->immediate);
    else if (adds && (f->reg & 7) == 5)
        *instruction = with_effect(EFFECT_SET, f->rm, f->rm, -f->immediate);
}

/* Opcode 0xff is several instructions, told apart by ModRM's reg. */
static bool find_indirect_effect(const struct fields *f, struct instruction *instruction)
{
    enum { INCREMENT, DECREMENT, CALL, JUMP = 4, PUSH = 6 };
    switch (f->reg & 7) {
    case INCREMENT:
    case DECREMENT:
        return true;
    case CALL:
        *instruction = transfer(EFFECT_CALL, 0);
        return true;
    case JUMP:
        *instruction = transfer(EFFECT_RETURN, 0);
        return f->pc_relative;
    case PUSH:
        *instruction = with_effect(EFFECT_PUSH, f->direct ? f->rm : NO_REGISTER, NO_REGISTER, 0);
        return true;
    default:
        return false;
    }
}

static bool find_plain_effect(const struct fields *f, struct instruction *instruction)
{
    switch (f->opcode) {
    case 0x50 ... 0x5f:
        *instruction = with_effect(f->opcode < 0x58 ? EFFECT_PUSH : EFFECT_POP,
                                   (f->opcode & 7) | f->base_high, NO_REGISTER, 0);
        return !f->narrow;
    case 0x68:
    case 0x6a:
        *instruction = with_effect(EFFECT_PUSH, NO_REGISTER, NO_REGISTER, 0);
        return !f->narrow;
    case 0x70 ... 0x7f:
    case 0xe0 ... 0xe3:
        *instruction = transfer(EFFECT_BRANCH, f->immediate);
        return true;
    case 0xc3:
        *instruction = transfer(EFFECT_RETURN, 0);
        return true;
    case 0xc9:
        *instruction = transfer(EFFECT_LEAVE, 0);
        return true;
    case 0xe8:
        *instruction = transfer(EFFECT_CALL, f->immediate);
        return true;
    case 0xe9:
    case 0xeb:
        *instruction = transfer(EFFECT_JUMP, f->immediate);
        return true;
    case 0xff:
        return find_indirect_effect(f, instruction);
    default:
        if (f->wide)
            find_data_effect(f, instruction);
        return true;
    }
}

bool decode_instruction(struct cursor *code, struct instruction *instruction)
{
    struct fields fields = {.base = NO_REGISTER};
    const uint8_t *start = code->at;
    read_opcode(code, &fields);
    read_operands(code, &fields);
    if (code->failed || code->at - start > LONGEST_INSTRUCTION)
        return false;
    *instruction = (struct instruction){.overwrites = overwritten_registers(&fields)};
    if (fields.map == MAP_0F && fields.opcode >> 4 == 8)
        *instruction = transfer(EFFECT_BRANCH, fields.immediate);
    return fields.map != MAP_PLAIN || find_plain_effect(&fields, instruction);
}
