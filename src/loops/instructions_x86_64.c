#include "loops/instructions.h"

#include <Zydis/Zydis.h>
#include <fnmatch.h>
#include <string.h>

/* How far before a computed jump its table is read and its index checked. */
enum { MOST_STEPS_BACK = 16 };

static ZydisDecoder make_decoder(bool is_minimal)
{
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_MINIMAL, is_minimal);
    return decoder;
}

static enum flow flow_of(const ZydisDecodedInstruction *decoded, bool uses_slot)
{
    bool is_direct = decoded->raw.imm[0].is_relative;
    switch (decoded->mnemonic) {
    case ZYDIS_MNEMONIC_NOP:
        return FLOW_PADDING;
    case ZYDIS_MNEMONIC_LEA:
        return uses_slot ? FLOW_ADDRESS : FLOW_ON;
    case ZYDIS_MNEMONIC_CALL:
        return FLOW_CALL;
    case ZYDIS_MNEMONIC_JMP:
        /* One through a slot is a tail call. */
        return is_direct ? FLOW_JUMP : uses_slot ? FLOW_RETURN : FLOW_COMPUTED;
    case ZYDIS_MNEMONIC_RET:
        return FLOW_RETURN;
    case ZYDIS_MNEMONIC_UD0:
    case ZYDIS_MNEMONIC_UD1:
    case ZYDIS_MNEMONIC_UD2:
    case ZYDIS_MNEMONIC_HLT:
    case ZYDIS_MNEMONIC_INT3:
        return FLOW_TRAP;
    default:
        return is_direct ? FLOW_BRANCH : FLOW_ON;
    }
}

/* js, jns, jl, jge, jle and jg, short or near. */
static bool is_signed_condition(uint8_t opcode)
{
    return (opcode & 0xe) == 0x8 || (opcode & 0xc) == 0xc;
}

struct instruction instruction_decode(const struct code_piece *piece, size_t offset)
{
    struct instruction result = {piece->address + offset, .bytes = piece->bytes + offset,
                                 .length = 1, .flow = FLOW_TRAP};
    ZydisDecoder decoder = make_decoder(true);
    ZydisDecodedInstruction decoded;
    if (ZYAN_FAILED(ZydisDecoderDecodeInstruction(&decoder, NULL, result.bytes,
                                                  piece->size - offset, &decoded)))
        return result;
    bool uses_slot = decoded.raw.modrm.mod == 0 && decoded.raw.modrm.rm == 5;
    result.length = decoded.length;
    result.flow = flow_of(&decoded, uses_slot);
    result.is_signed = result.flow == FLOW_BRANCH && is_signed_condition(decoded.opcode);
    result.destination = decoded.raw.rex.R << 3 | decoded.raw.modrm.reg;
    if (decoded.raw.imm[0].is_relative)
        result.target = result.address + decoded.length + decoded.raw.imm[0].value.u;
    else if (uses_slot)
        result.target = result.address + decoded.length + (uint64_t)decoded.raw.disp.value;
    return result;
}

struct details {
    ZydisMnemonic mnemonic;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

static struct details details_of(const struct instruction *instruction)
{
    ZydisDecoder decoder = make_decoder(false);
    ZydisDecodedInstruction decoded;
    struct details details = {0};
    if (ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, instruction->bytes, instruction->length,
                                            &decoded, details.operands)))
        details.mnemonic = decoded.mnemonic;
    return details;
}

static bool is_register(const ZydisDecodedOperand *operand, ZydisRegister which)
{
    return operand->type == ZYDIS_OPERAND_TYPE_REGISTER && operand->reg.value == which;
}

/* "table(,%rax,8)" */
static uint64_t absolute_table(const ZydisDecodedOperand *operand)
{
    bool is_table = operand->type == ZYDIS_OPERAND_TYPE_MEMORY && operand->mem.scale == 8 &&
                    operand->mem.base == ZYDIS_REGISTER_NONE;
    return is_table ? (uint64_t)operand->mem.disp.value : 0;
}

static bool ends_frame(const struct details *step)
{
    return step->mnemonic == ZYDIS_MNEMONIC_POP || step->mnemonic == ZYDIS_MNEMONIC_LEAVE ||
           (step->mnemonic == ZYDIS_MNEMONIC_ADD &&
            is_register(step->operands, ZYDIS_REGISTER_RSP));
}

/* "cmp $LAST, ...; ja default", with perhaps a move or two between them. */
static uint32_t checked_count(const struct instruction *all, size_t branch)
{
    if (details_of(&all[branch]).mnemonic != ZYDIS_MNEMONIC_JNBE)
        return 0;
    for (size_t i = branch; i-- > 0 && branch - i <= 4 && all[i].flow < FLOW_CALL;) {
        struct details step = details_of(&all[i]);
        const ZydisDecodedOperand *last = &step.operands[1];
        if (step.mnemonic == ZYDIS_MNEMONIC_CMP || step.mnemonic == ZYDIS_MNEMONIC_SUB)
            return last->type == ZYDIS_OPERAND_TYPE_IMMEDIATE && last->imm.value.u < UINT16_MAX
                       ? last->imm.value.u + 1
                       : 0;
    }
    return 0;
}

struct computed_jump instructions_explain_jump(const struct instruction *all, size_t jump)
{
    ZydisDecodedOperand goal = details_of(&all[jump]).operands[0];
    struct computed_jump result = {.table = absolute_table(&goal)};
    bool seeks_goal = goal.type == ZYDIS_OPERAND_TYPE_REGISTER;
    size_t i = jump;
    for (; i > 0 && jump - i < MOST_STEPS_BACK && all[i - 1].flow < FLOW_CALL; i--) {
        struct details step = details_of(&all[i - 1]);
        const ZydisDecodedOperand *source = &step.operands[1];
        result.leaves_function |= ends_frame(&step);
        if (!seeks_goal || !is_register(step.operands, goal.reg.value))
            continue;
        seeks_goal = false;
        if (step.mnemonic == ZYDIS_MNEMONIC_MOV)
            result.table = absolute_table(source);
        if (step.mnemonic == ZYDIS_MNEMONIC_ADD && source->type == ZYDIS_OPERAND_TYPE_REGISTER) {
            result.bases[result.base_count++] = ZydisRegisterGetId(source->reg.value);
            result.bases[result.base_count++] = ZydisRegisterGetId(goal.reg.value);
        }
    }
    if (i > 0 && all[i - 1].flow == FLOW_BRANCH)
        result.count = checked_count(all, i - 1);
    return result;
}

/* Steps past an instruction, and returns its name. */
static const char *next_mnemonic(const struct code_piece *block, size_t *at)
{
    ZydisDecoder decoder = make_decoder(true);
    ZydisDecodedInstruction decoded;
    bool is_valid = ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, NULL, block->bytes + *at,
                                                               block->size - *at, &decoded));
    *at += is_valid ? decoded.length : 1;
    return is_valid ? ZydisMnemonicGetString(decoded.mnemonic) : "";
}

uint64_t instructions_last_vector(const struct code_piece *block)
{
    uint64_t last = 0;
    for (size_t at = 0; at < block->size;) {
        uint64_t address = block->address + at;
        const char *name = next_mnemonic(block, &at);
        if (strstr(name, "comis"))
            last = 0;
        else if (fnmatch("*p[sd]", name, 0) == 0 || strstr(name, "movdq") || strstr(name, "padd"))
            last = address;
    }
    return last;
}
