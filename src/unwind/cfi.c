#include "unwind/cfi.h"

#include "unwind/expression.h"

/* Pointer encodings: a format in the low four bits, and above it what the value is relative to. */
enum {
    POINTER_WORD = 0x00,
    POINTER_ULEB = 0x01,
    POINTER_U16 = 0x02,
    POINTER_U32 = 0x03,
    POINTER_U64 = 0x04,
    POINTER_SIGNED = 0x08,
    POINTER_FORMAT = 0x0f,
    POINTER_FROM_HERE = 0x10,
    POINTER_FROM_INDEX = 0x30,
};

enum {
    CFA_NOP = 0x00,
    CFA_SET_LOC,
    CFA_ADVANCE_LOC1,
    CFA_ADVANCE_LOC2,
    CFA_ADVANCE_LOC4,
    CFA_OFFSET_EXTENDED,
    CFA_RESTORE_EXTENDED,
    CFA_UNDEFINED,
    CFA_SAME_VALUE,
    CFA_REGISTER,
    CFA_REMEMBER_STATE,
    CFA_RESTORE_STATE,
    CFA_DEF_CFA,
    CFA_DEF_CFA_REGISTER,
    CFA_DEF_CFA_OFFSET,
    CFA_DEF_CFA_EXPRESSION,
    CFA_EXPRESSION,
    CFA_OFFSET_EXTENDED_SF,
    CFA_DEF_CFA_SF,
    CFA_DEF_CFA_OFFSET_SF,
    CFA_VAL_OFFSET,
    CFA_VAL_OFFSET_SF,
    CFA_VAL_EXPRESSION,
    CFA_GNU_ARGS_SIZE = 0x2e,
    /* These three carry an operand in their low six bits. */
    CFA_ADVANCE_LOC = 0x40,
    CFA_OFFSET = 0x80,
    CFA_RESTORE = 0xc0,
    CFA_OPERAND = 0x3f,
};

/* Compilers nest one deep, and each level costs stack in the signal handler. */
enum { MOST_REMEMBERED_ROWS = 3 };

/* A function's entry (FDE) with what it takes from its common entry (CIE). */
struct entry {
    uint64_t code_factor, data_factor;
    uint8_t pointer_encoding;
    bool has_augmentation, signal_frame;
    uintptr_t start, size;
    struct cursor common_program, program;
};

struct interpreter {
    const struct entry *entry;
    const uint8_t *frames;
    struct cursor program;
    uintptr_t location;
    struct rule_row *row;
    struct rule_row initial, remembered[MOST_REMEMBERED_ROWS];
    unsigned remembered_count;
};

static uintptr_t read_pointer(struct cursor *cursor, uint8_t encoding)
{
    uintptr_t origin = 0;
    if ((encoding & ~POINTER_FORMAT) == POINTER_FROM_HERE)
        origin = (uintptr_t)cursor->at;
    else if (encoding & ~POINTER_FORMAT)
        cursor_fail(cursor);

    bool is_signed = encoding & POINTER_SIGNED;
    switch (encoding & POINTER_FORMAT & ~POINTER_SIGNED) {
    case POINTER_ULEB:
        return origin + cursor_leb128(cursor, is_signed);
    case POINTER_U16:
        return origin + sign_extend(cursor_unsigned(cursor, 2), is_signed ? 16 : 0);
    case POINTER_U32:
        return origin + sign_extend(cursor_unsigned(cursor, 4), is_signed ? 32 : 0);
    case POINTER_WORD:
    case POINTER_U64:
        return origin + cursor_unsigned(cursor, 8);
    default:
        cursor_fail(cursor);
        return 0;
    }
}

struct index_header {
    uint8_t count_encoding, table_encoding;
    uintptr_t frames;
};

static struct index_header read_index_header(struct cursor *index)
{
    struct index_header header;
    if (cursor_byte(index) != 1)
        cursor_fail(index);
    uint8_t frames_encoding = cursor_byte(index);
    header.count_encoding = cursor_byte(index);
    header.table_encoding = cursor_byte(index);
    header.frames = read_pointer(index, frames_encoding);
    return header;
}

uintptr_t cfi_frames_address(struct cursor index)
{
    struct index_header header = read_index_header(&index);
    return index.failed ? 0 : header.frames;
}

/* The address of the last entry that starts at or before an address, or 0. */
static uintptr_t search_index(struct cursor index, uintptr_t address)
{
    enum { FIELD_BYTES = 4, PAIR_BYTES = 2 * FIELD_BYTES };
    uintptr_t origin = (uintptr_t)index.at;
    struct index_header header = read_index_header(&index);
    uint64_t low = 0, high = read_pointer(&index, header.count_encoding);
    if (header.table_encoding != (POINTER_FROM_INDEX | POINTER_SIGNED | POINTER_U32) ||
        high > cursor_left(&index) / PAIR_BYTES)
        return 0;

    while (low < high) {
        uint64_t middle = low + (high - low) / 2;
        struct cursor pair = cursor_from(index, middle * PAIR_BYTES);
        if (origin + cursor_signed(&pair, FIELD_BYTES) <= address)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == 0)
        return 0;
    struct cursor field = cursor_from(index, low * PAIR_BYTES - FIELD_BYTES);
    return origin + cursor_signed(&field, FIELD_BYTES);
}

static struct cursor record_at(struct cursor frames, uintptr_t address)
{
    struct cursor rest = cursor_from(frames, address - (uintptr_t)frames.at);
    uint64_t size = cursor_unsigned(&rest, 4);
    if (size == UINT32_MAX)
        size = cursor_unsigned(&rest, 8);
    return cursor_take(&rest, size);
}

static bool read_augmentation(struct cursor letters, struct cursor data, struct entry *entry)
{
    for (uint8_t letter; (letter = cursor_byte(&letters));) {
        if (letter == 'R')
            entry->pointer_encoding = cursor_byte(&data);
        else if (letter == 'S')
            entry->signal_frame = true;
        else if (letter == 'P')
            read_pointer(&data, cursor_byte(&data) & POINTER_FORMAT);
        else if (letter == 'L')
            cursor_byte(&data);
        else
            return false;
    }
    return !data.failed;
}

static bool read_common_entry(struct cursor record, struct entry *entry)
{
    uint32_t id = cursor_unsigned(&record, 4);
    uint8_t version = cursor_byte(&record);
    if (id != 0 || (version != 1 && version != 3))
        return false;

    struct cursor letters = record;
    while (cursor_byte(&record))
        continue;
    entry->code_factor = cursor_number(&record);
    entry->data_factor = cursor_sleb(&record);
    if (cursor_number(&record) != REGISTER_PC)
        return false;

    uint8_t first = cursor_byte(&letters);
    entry->has_augmentation = first == 'z';
    if (first && !(first == 'z' && read_augmentation(letters, cursor_block(&record), entry)))
        return false;
    entry->common_program = record;
    return !record.failed;
}

static bool find_entry(const struct cfi_tables *tables, uintptr_t address, struct entry *entry)
{
    struct cursor record = record_at(tables->frames, search_index(tables->index, address));
    uintptr_t common = (uintptr_t)record.at;
    common -= cursor_unsigned(&record, 4);
    if (record.failed || !read_common_entry(record_at(tables->frames, common), entry))
        return false;

    entry->start = read_pointer(&record, entry->pointer_encoding);
    entry->size = read_pointer(&record, entry->pointer_encoding & POINTER_FORMAT);
    if (entry->has_augmentation)
        cursor_block(&record);
    entry->program = record;
    return !record.failed && address - entry->start < entry->size;
}

static struct rule make_rule(struct interpreter *in, enum rule_kind kind, uint64_t base,
                             uint64_t offset)
{
    if (base > REGISTER_CFA)
        return (struct rule){.kind = RULE_UNDEFINED};
    if ((int64_t)offset != (int32_t)offset)
        cursor_fail(&in->program);
    return (struct rule){kind, base, (int32_t)offset};
}

/* Most expressions are a register plus an offset, and become plain rules that can be cached. */
static struct rule read_expression_rule(struct interpreter *in, bool saved)
{
    uint64_t place = in->program.at - in->frames;
    struct simple_expression simple;
    if (expression_is_simple(cursor_block(&in->program), &simple) && !(saved && simple.loads))
        return make_rule(in, saved || simple.loads ? RULE_SAVED : RULE_VALUE, simple.base,
                         simple.offset);
    return make_rule(in, saved ? RULE_SAVED_EXPRESSION : RULE_VALUE_EXPRESSION, 0, place);
}

static uint64_t read_factored(struct interpreter *in, bool is_signed)
{
    return cursor_leb128(&in->program, is_signed) * in->entry->data_factor;
}

static struct rule read_register_rule(struct interpreter *in, uint8_t operation, uint64_t number)
{
    switch (operation) {
    case CFA_OFFSET_EXTENDED:
    case CFA_OFFSET_EXTENDED_SF:
        return make_rule(in, RULE_SAVED, REGISTER_CFA,
                         read_factored(in, operation == CFA_OFFSET_EXTENDED_SF));
    case CFA_VAL_OFFSET:
    case CFA_VAL_OFFSET_SF:
        return make_rule(in, RULE_VALUE, REGISTER_CFA,
                         read_factored(in, operation == CFA_VAL_OFFSET_SF));
    case CFA_REGISTER:
        return make_rule(in, RULE_VALUE, cursor_number(&in->program), 0);
    case CFA_EXPRESSION:
    case CFA_VAL_EXPRESSION:
        return read_expression_rule(in, operation == CFA_EXPRESSION);
    case CFA_RESTORE_EXTENDED:
        return in->initial.registers[number < REGISTER_COUNT ? number : 0];
    case CFA_SAME_VALUE:
        return (struct rule){.kind = RULE_SAME};
    case CFA_UNDEFINED:
        return (struct rule){.kind = RULE_UNDEFINED};
    default:
        cursor_fail(&in->program);
        return (struct rule){.kind = RULE_UNDEFINED};
    }
}

/* Rules for vector registers are read and dropped. */
static void define_register(struct interpreter *in, uint8_t operation, uint64_t number)
{
    struct rule rule = read_register_rule(in, operation, number);
    if (number < REGISTER_COUNT)
        in->row->registers[number] = rule;
}

static void define_cfa(struct interpreter *in, uint8_t operation)
{
    uint64_t base = in->row->cfa.base, offset = in->row->cfa.offset;
    if (operation != CFA_DEF_CFA_OFFSET && operation != CFA_DEF_CFA_OFFSET_SF)
        base = cursor_number(&in->program);
    if (operation == CFA_DEF_CFA || operation == CFA_DEF_CFA_OFFSET)
        offset = cursor_number(&in->program);
    else if (operation != CFA_DEF_CFA_REGISTER)
        offset = read_factored(in, true);
    in->row->cfa = make_rule(in, RULE_VALUE, base, offset);
}

static void execute(struct interpreter *in, uint8_t operation)
{
    struct cursor *program = &in->program;
    switch (operation > CFA_OPERAND ? operation & ~CFA_OPERAND : operation) {
    case CFA_NOP:
        break;
    case CFA_GNU_ARGS_SIZE:
        cursor_number(program);
        break;
    case CFA_SET_LOC:
        in->location = read_pointer(program, in->entry->pointer_encoding);
        break;
    case CFA_ADVANCE_LOC:
        in->location += (operation & CFA_OPERAND) * in->entry->code_factor;
        break;
    case CFA_ADVANCE_LOC1:
    case CFA_ADVANCE_LOC2:
    case CFA_ADVANCE_LOC4:
        in->location +=
            cursor_unsigned(program, 1 << (operation - CFA_ADVANCE_LOC1)) * in->entry->code_factor;
        break;
    case CFA_REMEMBER_STATE:
        if (in->remembered_count == MOST_REMEMBERED_ROWS)
            cursor_fail(program);
        else
            in->remembered[in->remembered_count++] = *in->row;
        break;
    case CFA_RESTORE_STATE:
        if (in->remembered_count == 0)
            cursor_fail(program);
        else
            *in->row = in->remembered[--in->remembered_count];
        break;
    case CFA_DEF_CFA:
    case CFA_DEF_CFA_SF:
    case CFA_DEF_CFA_REGISTER:
    case CFA_DEF_CFA_OFFSET:
    case CFA_DEF_CFA_OFFSET_SF:
        define_cfa(in, operation);
        break;
    case CFA_DEF_CFA_EXPRESSION:
        in->row->cfa = read_expression_rule(in, false);
        break;
    case CFA_OFFSET:
        define_register(in, CFA_OFFSET_EXTENDED, operation & CFA_OPERAND);
        break;
    case CFA_RESTORE:
        define_register(in, CFA_RESTORE_EXTENDED, operation & CFA_OPERAND);
        break;
    default:
        define_register(in, operation, cursor_number(program));
    }
}

static bool run_until(struct interpreter *in, struct cursor program, uintptr_t address)
{
    in->program = program;
    in->initial = *in->row;
    while (cursor_left(&in->program) && in->location <= address)
        execute(in, cursor_byte(&in->program));
    return !in->program.failed;
}

static bool is_blank(struct cursor program)
{
    while (cursor_left(&program))
        if (cursor_byte(&program) != CFA_NOP)
            return false;
    return true;
}

bool cfi_find_rules(const struct cfi_tables *tables, uintptr_t address, struct frame_rules *rules)
{
    struct entry entry = {.pointer_encoding = POINTER_WORD};
    if (!find_entry(tables, address, &entry))
        return false;
    *rules = (struct frame_rules){.row.cfa.kind = RULE_UNDEFINED,
                                  .expressions = tables->frames,
                                  .signal_frame = entry.signal_frame,
                                  .is_blank = is_blank(entry.program)};
    struct interpreter in = {
        .entry = &entry, .frames = tables->frames.at, .location = entry.start, .row = &rules->row};
    return run_until(&in, entry.common_program, address) && run_until(&in, entry.program, address);
}

bool cfi_find_function(const struct cfi_tables *tables, uintptr_t address, uintptr_t *start,
                       uintptr_t *end)
{
    struct entry entry = {.pointer_encoding = POINTER_WORD};
    if (!find_entry(tables, address, &entry))
        return false;
    *start = entry.start;
    *end = entry.start + entry.size;
    return true;
}
