#include "agents/python/code.h"

#include "agents/python/lines.h"

enum { MOST_LENGTH = 1 << 28 };

/* The contents of a string or of bytes. */
struct contents {
    const char *data;
    size_t size;
    unsigned character_size;
};

static inline bool read_string(struct nacre_walk *walk, const struct python_layout *layout,
                               uintptr_t address, struct contents *text)
{
    const char *string = python_view(walk, address, layout->string.ascii_data);
    if (!string)
        return false;
    uint8_t state = string[PYTHON_STRING_STATE];
    size_t length = python_word(string, PYTHON_OBJECT_LENGTH);
    uintptr_t data = address + layout->string.compact_data;
    if (!(state & PYTHON_STRING_COMPACT)) { /* an instance of a subclass */
        if (!python_view(walk, data, sizeof data))
            return false;
        data = python_word(string, layout->string.compact_data);
    } else if (state & PYTHON_STRING_ASCII) {
        data = address + layout->string.ascii_data;
    }
    text->character_size = state >> PYTHON_STRING_KIND_SHIFT & 7;
    text->size = length * text->character_size;
    if (length > MOST_LENGTH ||
        (text->character_size != 1 && text->character_size != 2 && text->character_size != 4))
        return false;
    text->data = python_view(walk, data, text->size + 1);
    return text->data;
}

static inline bool read_bytes(struct nacre_walk *walk, uintptr_t address, struct contents *bytes)
{
    const char *object = python_view(walk, address, PYTHON_BYTES_DATA);
    if (!object || (bytes->size = python_word(object, PYTHON_OBJECT_LENGTH)) > MOST_LENGTH)
        return false;
    bytes->data = python_view(walk, address + PYTHON_BYTES_DATA, bytes->size + 1);
    return bytes->data;
}

struct parts {
    const char *object;
    struct contents name, file, line_table;
};

/* A program that embeds Python may have its own copy of the type, made by the loader. */
static bool is_code_type(struct nacre_walk *walk, const struct python_interpreter *python,
                         uintptr_t address)
{
    if (address == python->code_type)
        return true;
    const char *type = python_view(walk, address, PYTHON_TYPE_NAME + sizeof address);
    return type && python_word(type, PYTHON_TYPE_NAME) == python->code_type_name;
}

__attribute__((always_inline)) static inline bool
read_parts(struct nacre_walk *walk, const struct python_interpreter *python, uintptr_t address,
           struct parts *parts)
{
    const struct python_layout *layout = python->layout;
    const char *object = parts->object = python_view(walk, address, layout->code.size);
    return object && is_code_type(walk, python, python_word(object, PYTHON_OBJECT_TYPE)) &&
           read_string(walk, layout, python_word(object, layout->code.name), &parts->name) &&
           read_string(walk, layout, python_word(object, layout->code.file), &parts->file) &&
           read_bytes(walk, python_word(object, layout->code.line_table), &parts->line_table);
}

static inline uint64_t mix(uint64_t a, uint64_t b)
{
    __uint128_t product = (__uint128_t)(a ^ 0x9e3779b97f4a7c15) * (b ^ 0xc2b2ae3d27d4eb4f);
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* The products are independent, so they overlap in the processor. */
static inline uint64_t hash(const char *data, size_t size)
{
    uint64_t sum = size;
    if (size < 8) {
        for (size_t i = 0; i < size; i++)
            sum = sum << 8 | (uint8_t)data[i];
        return sum;
    }
    size_t last = size < 16 ? 0 : size - 16;
    for (size_t i = 0; i < last; i += 16)
        sum = sum * 33 + mix(python_word(data, i), python_word(data, i + 8));
    return sum * 33 + mix(python_word(data, last), python_word(data, size - 8));
}

/* Python's allocator gives new code, and its strings, the very addresses that it has just freed. So
 * only contents tell the two apart. A call cannot spare the time for all of a long line table. */
static uint64_t fingerprint(const struct parts *parts, int first_line, bool has_time)
{
    enum { END_BYTES = 64 };
    const struct contents *table = &parts->line_table;
    uint64_t lines = has_time || table->size <= 2 * END_BYTES
                         ? hash(table->data, table->size)
                         : mix(hash(table->data, END_BYTES) + table->size,
                               hash(table->data + table->size - END_BYTES, END_BYTES));
    return mix(mix(hash(parts->name.data, parts->name.size), lines),
               mix(hash(parts->file.data, parts->file.size), first_line));
}

bool python_code_read(struct nacre_walk *walk, const struct python_interpreter *python,
                      uintptr_t address, struct python_code *code)
{
    const struct python_layout *layout = python->layout;
    struct parts parts;
    if (!read_parts(walk, python, address, &parts))
        return false;
    int first_line = python_int(parts.object, layout->code.first_line);
    *code = (struct python_code){
        address, .fingerprint = fingerprint(&parts, first_line, walk->is_interrupted)};
    if (!layout->frame.instruction_unit) {
        code->length = python_word(parts.object, PYTHON_OBJECT_LENGTH) * PYTHON_INSTRUCTION_BYTES;
        code->set_up_length = (int64_t)python_int(parts.object, layout->code.first_traceable) *
                              PYTHON_INSTRUCTION_BYTES;
    }
    return true;
}

/* Returns the length. A byte of a file's name that was not UTF-8 comes back as it was. */
static size_t encode_character(uint32_t character, char bytes[4])
{
    if (character >= 0xdc80 && character <= 0xdcff) {
        bytes[0] = (char)character;
        return 1;
    }
    if (character == 0 || (character >= 0xd800 && character <= 0xdfff))
        character = 0xfffd;
    size_t length = character < 0x80 ? 1 : character < 0x800 ? 2 : character < 0x10000 ? 3 : 4;
    for (size_t i = length - 1; i > 0; i--, character >>= 6)
        bytes[i] = (char)(0x80 | (character & 0x3f));
    bytes[0] = (char)(length == 1 ? character : 0xff00U >> length | character);
    return length;
}

static void write_utf8(char *to, size_t capacity, struct contents text)
{
    size_t used = 0;
    for (size_t i = 0; i < text.size; i += text.character_size) {
        uint32_t character = 0;
        char bytes[4];
        memcpy(&character, text.data + i, text.character_size);
        size_t length = encode_character(character, bytes);
        if (used + length >= capacity)
            break;
        memcpy(to + used, bytes, length);
        used += length;
    }
    to[used] = 0;
}

bool python_code_describe(struct nacre_walk *walk, const struct python_interpreter *python,
                          struct nacre_logical_ip ip, struct nacre_source *source)
{
    const struct python_layout *layout = python->layout;
    struct parts parts;
    if (!read_parts(walk, python, ip.module, &parts))
        return false;
    write_utf8(source->function, sizeof source->function, parts.name);
    write_utf8(source->file, sizeof source->file, parts.file);
    source->line =
        python_line_at(layout->line_format, (const uint8_t *)parts.line_table.data,
                       parts.line_table.size, python_int(parts.object, layout->code.first_line),
                       ip.offset & ((1 << PYTHON_OFFSET_BITS) - 1));
    return true;
}
