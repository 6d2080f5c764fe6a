#include "loops/module_code.h"

#include "base/map.h"
#include "loops/instructions.h"
#include "symbols/extract.h"
#include "symbols/function_table.h"

#include <fnmatch.h>
#include <unistd.h>

enum { MOST_PIECES = 4, MOST_NEIGHBOURS = 16, MOST_SEGMENTS = 64, LARGEST_CALLEE = 8192 };

/* Of a longer symbol, only so much is looked at. */
enum { LONGEST_NAME = 999 };

static const char *const modules_without_loops[] = {
    "libc[.-]*",     "libm[.-]*",  "ld-*",      "libpthread*",  "\\[vdso]",
    "libmpi*",       "libfmpi*",   "libopen-*", "mca_*",        "libpmix*",
    "libuc[mpst].*", "libevent*",  "libhwloc*", "libgomp*",     "libomp[.-]*",
    "libiomp5*",     "libstdc++*", "libgcc_s*", "python[0-9]*", "libpython[0-9]*"};

static const char *const system_folders[] = {"/usr/lib*", "/usr/bin/*", "/lib/*", "/lib64/*",
                                             "/bin/*"};

static const char *const names_that_never_return[] = {"abort",
                                                      "exit",
                                                      "_[eE]xit",
                                                      "quick_exit",
                                                      "pthread_exit",
                                                      "*longjmp*",
                                                      "err",
                                                      "errx",
                                                      "__assert*fail*",
                                                      "__*chk_fail*",
                                                      "__cxa_*throw*",
                                                      "__cxa_bad_*",
                                                      "_Unwind_Resume",
                                                      "_ZSt*__throw_*",
                                                      "_ZSt9terminatev",
                                                      "_gfortran_*stop_*",
                                                      "_gfortran_os_error*",
                                                      "_gfortran_runtime_error*",
                                                      "_gfortran_abort",
                                                      "for_stop*"};

struct segment {
    uint64_t address, offset, size;
    uint8_t *copy;
};

struct module_code {
    struct elf_file file;
    bool is_copied;
    struct symbols *symbols;
    ARRAY(struct segment) segments;
    TABLE(bool) never_returns; /* by callee */
    TABLE(uint64_t) starts;    /* of the named functions, by the hash of their symbols */
};

#define MATCHES(text, patterns) matches(text, patterns, COUNT_OF(patterns))

static bool matches(const char *text, const char *const *patterns, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (fnmatch(patterns[i], text, 0) == 0)
            return true;
    return false;
}

bool module_wants_loops(const char *path)
{
    return !MATCHES(basename(path), modules_without_loops);
}

bool module_is_of_system(const char *path)
{
    return MATCHES(path, system_folders);
}

static void close_file(void *file)
{
    elf_file_close(file);
}

struct module_code *module_code_open(const char *key, const char *path)
{
    struct module_code *module = NEW(struct module_code, 1);
    struct error ignored;
    if (!extract_open(&module->file, key, path, &ignored))
        return NULL;
    heap_adopt(&module->file, close_file);
    GElf_Phdr segment;
    for (int i = 0; i < MOST_SEGMENTS && gelf_getphdr(module->file.elf, i, &segment); i++)
        if (segment.p_type == PT_LOAD)
            PUSH(module->segments,
                 (struct segment){segment.p_vaddr, segment.p_offset, segment.p_filesz, NULL});
    return module;
}

size_t module_code_copy(struct module_code *module, size_t most_bytes)
{
    size_t bytes = 0;
    EACH (segment, module->segments) {
        if (segment->size > most_bytes - bytes)
            return 0;
        bytes += segment->size;
    }
    bool is_whole = true;
    EACH (segment, module->segments) {
        segment->copy = NEW(uint8_t, segment->size + 1);
        is_whole &= pread(module->file.fd, segment->copy, segment->size, (off_t)segment->offset) ==
                    (ssize_t)segment->size;
    }
    module->is_copied = is_whole && elf_file_is_unchanged(&module->file);
    return bytes;
}

static size_t read_bytes(void *context, uint64_t address, void *bytes, size_t size)
{
    const struct module_code *module = context;
    EACH (segment, module->segments) {
        uint64_t offset = address - segment->address;
        if (offset >= segment->size)
            continue;
        size = smaller(size, segment->size - offset);
        if (!module->is_copied)
            return larger(0,
                          pread(module->file.fd, bytes, size, (off_t)(segment->offset + offset)));
        memcpy(bytes, segment->copy + offset, size);
        return size;
    }
    return 0;
}

/* Empty if it is larger than `most`. The caller frees the bytes. */
static struct code_piece read_piece(struct module_code *module, struct function_extent function,
                                    size_t most)
{
    size_t size = function.end - function.start <= most ? function.end - function.start : 0;
    uint8_t *bytes = NEW(uint8_t, size + 1);
    return (struct code_piece){function.start, bytes,
                               read_bytes(module, function.start, bytes, size)};
}

static bool holds(const struct code_piece *piece, uint64_t address)
{
    return address - piece->address < piece->size;
}

static bool jumps_out(const struct code_piece *piece, struct instruction instruction)
{
    return (instruction.flow == FLOW_JUMP || instruction.flow == FLOW_BRANCH) &&
           !holds(piece, instruction.target);
}

static uint64_t hash_of_name(const char *symbol)
{
    return map_hash_bytes(symbol, strnlen(symbol, LONGEST_NAME));
}

/* A library calls its own functions through stubs too. */
static struct function_extent behind_stub(struct module_code *module, const char *name)
{
    struct function_extent function;
    if (!module->starts.values.count)
        for (size_t i = 0; symbols_function(module->symbols, i, &function); i++)
            if (function.symbol)
                *ENTRY(module->starts, hash_of_name(function.symbol), 0) = function.start;
    uint32_t found = map_find(&module->starts.map, hash_of_name(name), 0);
    return found == NONE ? (struct function_extent){0}
                         : symbols_function_at(module->symbols, module->starts.values.at[found]);
}

/* A jump to a cold part looks like a tail call, and so counts as a way out. */
static bool has_no_way_out(struct module_code *module, struct function_extent function)
{
    struct code_piece piece = read_piece(module, function, LARGEST_CALLEE);
    bool is_closed = piece.size > 0;
    for (size_t at = 0; is_closed && at < piece.size;) {
        struct instruction instruction = instruction_decode(&piece, at);
        if (jumps_out(&piece, instruction)) {
            const char *symbol = symbols_function_at(module->symbols, instruction.target).symbol;
            is_closed = symbol && strstr(symbol, ".cold");
        }
        is_closed &= instruction.flow != FLOW_RETURN && instruction.flow != FLOW_COMPUTED;
        at += instruction.length;
    }
    heap_free((void *)piece.bytes);
    return is_closed;
}

static bool judge_callee(struct module_code *module, uint64_t callee)
{
    struct function_extent function = symbols_function_at(module->symbols, callee);
    if (function.symbol) {
        char name[LONGEST_NAME + 1];
        size_t length = strnlen(function.symbol, sizeof name - 1);
        *(char *)mempcpy(name, function.symbol, length) = 0;
        char *suffix = strstr(name, FUNCTION_STUB_SUFFIX);
        if (suffix)
            *suffix = 0;
        if (MATCHES(name, names_that_never_return))
            return true;
        if (suffix)
            function = behind_stub(module, name);
    }
    return has_no_way_out(module, function);
}

static bool never_returns(void *context, uint64_t callee)
{
    struct module_code *module = context;
    size_t known = module->never_returns.values.count;
    bool *answer = ENTRY(module->never_returns, callee, 0);
    if (module->never_returns.values.count > known)
        *answer = judge_callee(module, callee);
    return *answer;
}

typedef ARRAY(struct code_piece) piece_array;

static bool jumps_inside(const struct code_piece *from, const struct code_piece *to)
{
    for (size_t at = 0; at < from->size;) {
        struct instruction instruction = instruction_decode(from, at);
        if (jumps_out(from, instruction) && holds(to, instruction.target) &&
            instruction.target != to->address)
            return true;
        at += instruction.length;
    }
    return false;
}

static bool is_cold(struct function_extent function)
{
    return function.symbol && strstr(function.symbol, ".cold");
}

/* A tail call goes to a function's start. The parts of one function jump into each other's middle,
 * which tells them apart where they have no names. */
static void add_other_parts(struct module_code *module, piece_array *pieces)
{
    const struct code_piece own = pieces->at[0];
    struct map tried = {0};
    for (size_t at = 0; at < own.size && pieces->count < MOST_PIECES;) {
        struct instruction instruction = instruction_decode(&own, at);
        at += instruction.length;
        if (!jumps_out(&own, instruction))
            continue;
        struct function_extent other = symbols_function_at(module->symbols, instruction.target);
        bool is_to_start = instruction.target == other.start;
        size_t known = tried.keys.count;
        if (!other.end || (is_to_start && other.symbol && !is_cold(other)) ||
            known == MOST_NEIGHBOURS || map_intern(&tried, other.start, is_to_start) < known)
            continue;
        struct code_piece piece = read_piece(module, other, NEST_MOST_CODE_BYTES);
        bool is_part = piece.size && (!is_to_start || is_cold(other) || jumps_inside(&piece, &own));
        EACH (taken, *pieces)
            is_part &= !holds(taken, piece.address) && !holds(&piece, taken->address);
        if (is_part)
            PUSH(*pieces, piece);
        else
            heap_free((void *)piece.bytes);
    }
    map_release(&tried);
}

static uint64_t entry_of(struct module_code *module, const piece_array *pieces)
{
    uint64_t entry = pieces->at[0].address;
    size_t largest = 0;
    EACH (piece, *pieces)
        if (piece->size > largest &&
            !is_cold(symbols_function_at(module->symbols, piece->address))) {
            entry = piece->address;
            largest = piece->size;
        }
    return entry;
}

static int by_address(const void *a, const void *b)
{
    return COMPARE(((const struct code_piece *)a)->address,
                   ((const struct code_piece *)b)->address);
}

bool module_code_recover(struct module_code *module, struct symbols *symbols,
                         struct function_extent function, struct nest *nest)
{
    module->symbols = symbols;
    piece_array pieces = {0};
    PUSH(pieces, read_piece(module, function, NEST_MOST_CODE_BYTES));
    add_other_parts(module, &pieces);
    SORT(pieces, by_address);
    *nest = nest_recover(&(struct machine_code){pieces.at, pieces.count, entry_of(module, &pieces),
                                                read_bytes, never_returns, module});
    EACH (piece, pieces)
        heap_free((void *)piece->bytes);
    RELEASE(pieces);
    if (module->is_copied || elf_file_is_unchanged(&module->file))
        return true;
    nest_release(nest);
    return false;
}
