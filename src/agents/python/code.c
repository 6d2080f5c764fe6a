#include "agents/python/code.h"

#include "agents/python/lines.h"

/* Each use gets a copy of its own, and that for recorded calls has no tests left in it. */
#define SPECIALISED static inline __attribute__((always_inline))

enum { MOST_LENGTH = 1 << 28, BLOCK_BYTES = 16 };

/* The contents of a string or of bytes. */
struct contents {
    const char *data;
    size_t size;
    unsigned character_size;
    bool is_apart; /* no header of the object lies just before it */
};

/* In these functions, `walk` is NULL if the interpreter is in order and nothing needs a test. */
SPECIALISED bool is_there(struct nacre_walk *walk, uintptr_t address, size_t size)
{
    return address &&
           (!walk || (size <= MOST_LENGTH && walk->host->is_readable(walk, address, size)));
}

SPECIALISED bool read_string(struct nacre_walk *walk, const struct python_layout *layout,
                             uintptr_t address, struct contents *text)
{
    const char *string = (const char *)address;
    if (!is_there(walk, address, layout->string.ascii_data))
        return false;
    uint8_t state = string[PYTHON_STRING_STATE];
    size_t length = python_word(string, PYTHON_OBJECT_LENGTH);
    *text = (struct contents){string + layout->string.ascii_data, length, 1, false};
    if (__builtin_expect(~state & (PYTHON_STRING_COMPACT | PYTHON_STRING_ASCII), 0)) {
        text->character_size = state >> PYTHON_STRING_KIND_SHIFT & 7;
        text->size = length * text->character_size;
        text->data = string + layout->string.compact_data;
        text->is_apart = !(state & PYTHON_STRING_COMPACT); /* as in an instance of a subclass */
        if ((text->character_size != 1 && text->character_size != 2 && text->character_size != 4) ||
            (text->is_apart && !is_there(walk, (uintptr_t)text->data, sizeof address)))
            return false;
        if (text->is_apart)
            text->data = (const char *)python_word(text->data, 0);
    }
    return is_there(walk, (uintptr_t)text->data, text->size);
}

SPECIALISED bool read_bytes(struct nacre_walk *walk, uintptr_t address, struct contents *bytes)
{
    const char *object = (const char *)address;
    if (!is_there(walk, address, PYTHON_BYTES_DATA))
        return false;
    *bytes = (struct contents){object + PYTHON_BYTES_DATA,
                               python_word(object, PYTHON_OBJECT_LENGTH), 1, false};
    return is_there(walk, (uintptr_t)bytes->data, bytes->size);
}

/* A program that embeds Python may have its own copy of the type, made by the loader. */
static bool is_code(struct nacre_walk *walk, const struct python_interpreter *python,
                    uintptr_t address)
{
    if (!is_there(walk, address, python->layout->code.size))
        return false;
    uintptr_t type = python_word((const char *)address, PYTHON_OBJECT_TYPE);
    return type == python->code_type ||
           (is_there(walk, type, PYTHON_TYPE_NAME + sizeof type) &&
            python_word((const char *)type, PYTHON_TYPE_NAME) == python->code_type_name);
}

bool python_code_is_sound(struct nacre_walk *walk, const struct python_interpreter *python,
                          uintptr_t address)
{
    const struct python_layout *layout = python->layout;
    const char *object = (const char *)address;
    struct contents unused;
    return is_code(walk, python, address) &&
           read_string(walk, layout, python_word(object, layout->code.file), &unused) &&
           read_string(walk, layout, python_word(object, layout->code.name), &unused) &&
           read_bytes(walk, python_word(object, layout->code.line_table), &unused);
}

/* Two polynomials, of a block's first words and of its second. */
struct hash {
    uint64_t first, second;
};

static inline struct hash hash_words(struct hash sum, uint64_t first, uint64_t second)
{
    const uint64_t factor = 0x9e3779b97f4a7c15;
    return (struct hash){(sum.first + first) * factor, (sum.second + second) * factor};
}

static inline struct hash hash_block(struct hash sum, const char *block)
{
    return hash_words(sum, python_word(block, 0), python_word(block, sizeof sum.first));
}

/* Whole blocks are quickest. They are counted from the end, so the last may take in some of the
 * header. A change there only makes two pointers for one line. */
SPECIALISED struct hash hash_all(struct hash sum, struct contents contents)
{
    if (__builtin_expect(contents.is_apart, 0)) {
        for (size_t i = 0; i < contents.size; i++)
            sum = hash_words(sum, (uint8_t)contents.data[i], 0);
        return sum;
    }
    for (ptrdiff_t end = contents.size; end > 0; end -= BLOCK_BYTES)
        sum = hash_block(sum, contents.data + end - BLOCK_BYTES);
    return sum;
}

/* A recorded call cannot spare the time for all of a long line table. */
SPECIALISED struct hash hash_ends(struct hash sum, struct contents table)
{
    const char *last = table.data + table.size - BLOCK_BYTES;
    sum = hash_block(hash_block(sum, table.data), table.data + BLOCK_BYTES);
    return hash_block(hash_block(sum, last - BLOCK_BYTES), last);
}

/* Python's allocator gives new code, and its strings, the very addresses that it has just freed. So
 * only contents tell the two apart. */
void python_code_fingerprint(const struct python_layout *layout, struct nacre_logical_ip *ips,
                             uint32_t count, bool is_hurried)
{
    uintptr_t last_code = 0, last_file = 0;
    uint64_t fingerprint = 0;
    struct hash of_file = {0};
    for (struct nacre_logical_ip *ip = ips; ip < ips + count; ip++) {
        const char *object = (const char *)ip->module;
        uintptr_t file = python_word(object, layout->code.file);
        struct contents text, table;
        if (file != last_file && read_string(NULL, layout, file, &text))
            of_file = hash_all((struct hash){text.size, 1}, text);
        if (ip->module != last_code &&
            read_string(NULL, layout, python_word(object, layout->code.name), &text) &&
            read_bytes(NULL, python_word(object, layout->code.line_table), &table)) {
            struct hash sum =
                hash_all(hash_words(of_file, python_int(object, layout->code.first_line),
                                    text.size << 32 | table.size),
                         text);
            sum = is_hurried && table.size > 4 * BLOCK_BYTES ? hash_ends(sum, table)
                                                             : hash_all(sum, table);
            __uint128_t product = (__uint128_t)sum.first * sum.second;
            fingerprint = (uint64_t)(product >> 64) ^ (uint64_t)product;
        }
        last_code = ip->module;
        last_file = file;
        ip->offset |= fingerprint << PYTHON_OFFSET_BITS;
    }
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

bool python_code_describe(const struct python_interpreter *python, struct nacre_logical_ip ip,
                          struct nacre_source *source)
{
    const struct python_layout *layout = python->layout;
    const char *object = (const char *)ip.module;
    struct contents name, file, table;
    if (!read_string(NULL, layout, python_word(object, layout->code.name), &name) ||
        !read_string(NULL, layout, python_word(object, layout->code.file), &file) ||
        !read_bytes(NULL, python_word(object, layout->code.line_table), &table))
        return false;
    write_utf8(source->function, sizeof source->function, name);
    write_utf8(source->file, sizeof source->file, file);
    source->line = python_line_at(layout->line_format, (const uint8_t *)table.data, table.size,
                                  python_int(object, layout->code.first_line),
                                  ip.offset & ((1 << PYTHON_OFFSET_BITS) - 1));
    return true;
}
