#include "agents/python/interpreter.h"

#include <string.h>

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* The name may have a version and the letters of a build, as in python3.13td. With any other ending
 * it is a user's program, whose frames must not be hidden. */
bool python_is_command(const struct nacre_module *module)
{
    const char *name = basename(module->path);
    if (!starts_with(name, "python"))
        return false;
    name += strlen("python");
    name += strspn(name, "0123456789.");
    name += strspn(name, "dmt");
    return !*name || strcmp(name, "-dbg") == 0;
}

static struct address_range symbol_range(const struct nacre_host *host,
                                         const struct nacre_module *module, const char *name)
{
    size_t size = 0;
    uintptr_t start = host->find_symbol(module, name, &size);
    return (struct address_range){start, start + size};
}

/* Layouts still change between a version's alpha and beta releases. */
static const struct python_layout *find_layout(const struct nacre_host *host,
                                               const struct nacre_module *module)
{
    enum { RELEASE_CANDIDATE = 0xc };
    uintptr_t address = host->find_symbol(module, "Py_Version", NULL);
    uint32_t version = address ? *(const uint32_t *)address : 0;
    for (size_t i = python_layout_count; i-- > 0;) {
        const struct python_layout *layout = &python_layouts[i];
        if (address ? version >> 16 == (3U << 8 | layout->minor) &&
                          (version >> 4 & 0xf) >= RELEASE_CANDIDATE
                    : layout->new_symbol && host->find_symbol(module, layout->new_symbol, NULL))
            return layout;
    }
    return NULL;
}

/* Free-threaded builds, and those that trace references, put more at the start of each object. */
static bool has_usual_objects(const struct nacre_host *host, struct python_interpreter *python)
{
    char name[sizeof "code"];
    return host->read(&python->code_type_name, python->code_type + PYTHON_TYPE_NAME,
                      sizeof python->code_type_name) &&
           host->read(name, python->code_type_name, sizeof name) &&
           memcmp(name, "code", sizeof name) == 0;
}

bool python_is_loop(const struct python_interpreter *python, uintptr_t address)
{
    for (uint32_t i = 0; i < python->loop_part_count; i++)
        if (address_range_holds(python->loop[i], address))
            return true;
    return false;
}

/* Where an x86-64 jump with a 32-bit distance would lead, if these bytes begin one. Otherwise 0. */
static uintptr_t far_jump_target(const uint8_t *code)
{
    size_t length = code[0] == 0xe9 ? 1 : code[0] == 0x0f && (code[1] & 0xf0) == 0x80 ? 2 : 0;
    int32_t distance;
    memcpy(&distance, code + length, sizeof distance);
    return length ? (uintptr_t)code + length + sizeof distance + distance : 0;
}

/* A stripped interpreter has no name for the loop's cold code, but that is the only other function
 * into whose middle the loop jumps. Bytes that just look like a jump do not hit one often. */
static void find_cold_parts(const struct nacre_host *host, struct python_interpreter *python)
{
    enum { LONGEST_JUMP = 6, MOST_CANDIDATES = 64, LEAST_JUMPS = 4 };
    struct {
        struct address_range range;
        uint32_t jumps;
    } candidates[MOST_CANDIDATES];
    uint32_t count = 0;
    struct address_range code = {python->module->code_start, python->module->code_end};
    for (uintptr_t at = python->loop[0].start; at + LONGEST_JUMP <= python->loop[0].end; at++) {
        uintptr_t target = far_jump_target((const uint8_t *)at);
        struct address_range range;
        if (!address_range_holds(code, target) || python_is_loop(python, target) ||
            !host->find_function(target, &range.start, &range.end) || target == range.start)
            continue;
        uint32_t i = 0;
        while (i < count && candidates[i].range.start != range.start)
            i++;
        if (i == MOST_CANDIDATES)
            continue;
        if (i == count) {
            candidates[count].range = range;
            candidates[count++].jumps = 0;
        }
        if (++candidates[i].jumps == LEAST_JUMPS &&
            python->loop_part_count < PYTHON_MOST_LOOP_PARTS)
            python->loop[python->loop_part_count++] = range;
    }
}

static void tell_unknown(const struct nacre_host *host, const struct nacre_module *module)
{
    char sentence[512] = "";
    strncat(sentence, basename(module->path), 255);
    strncat(sentence,
            " is an unknown version or build of Python, so its paths show physical frames. Nacre "
            "knows CPython 3.8 to 3.14, with the GIL.",
            255);
    host->tell(sentence);
}

bool python_recognise(const struct nacre_host *host, const struct nacre_module *module,
                      struct python_interpreter *python)
{
    if (!host->find_symbol(module, "PyEval_EvalCode", NULL))
        return false;
    uintptr_t is_finalizing = host->find_symbol(module, "Py_IsFinalizing", NULL);
    if (!is_finalizing)
        is_finalizing = host->find_symbol(module, "_Py_IsFinalizing", NULL);
    *python = (struct python_interpreter){
        .module = module,
        .layout = find_layout(host, module),
        .shares_module =
            !python_is_command(module) && !starts_with(basename(module->path), "libpython"),
        .thread_state =
            (uintptr_t(*)(void))host->find_symbol(module, "PyGILState_GetThisThreadState", NULL),
        .is_finalizing = (int (*)(void))is_finalizing,
        .main_interpreter =
            (uintptr_t(*)(void))host->find_symbol(module, "PyInterpreterState_Main", NULL),
        .newest_interpreter =
            (uintptr_t(*)(void))host->find_symbol(module, "PyInterpreterState_Head", NULL),
        .code_type = host->find_symbol(module, "PyCode_Type", NULL),
        .runtime = symbol_range(host, module, "_PyRuntime"),
        .loop = {symbol_range(host, module, "_PyEval_EvalFrameDefault")},
        .loop_part_count = 1,
    };
    if (!python->layout || !python->thread_state || !python->is_finalizing ||
        !python->main_interpreter || !python->newest_interpreter || !python->loop[0].start ||
        !has_usual_objects(host, python)) {
        tell_unknown(host, module);
        return false;
    }
    find_cold_parts(host, python);
    return true;
}

/* The linker keeps each object file's functions together, and every file of CPython's exports some
 * with its prefix. */
bool python_owns(const struct nacre_host *host, const struct python_interpreter *python,
                 uintptr_t address)
{
    if (!python->shares_module)
        return true;
    char name[sizeof "_Py"];
    return host->name_export_before(python->module, address, name, sizeof name) &&
           (starts_with(name, "Py") || starts_with(name, "_Py"));
}
