#include "support.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_EXPECTED = 16 };

int enter_scratch(void **state)
{
    static char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "/tmp/nacre-symbols-XXXXXX");
    *state = folder;
    return mkdtemp(folder) ? chdir(folder) : -1;
}

int leave_scratch(void **state)
{
    int status = chdir("/");
    shell("rm -rf '%s'", (char *)*state);
    return status;
}

const char *shell(const char *format, ...)
{
    static char output[1 << 16];
    char command[4 * PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    // NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): misfires when given several files
    vsnprintf(command, sizeof command, format, arguments);
    va_end(arguments);

    FILE *pipe = popen(command, "r");
    assert_non_null(pipe);
    output[fread(output, 1, sizeof output - 1, pipe)] = 0;
    if (pclose(pipe) != 0)
        fail_msg("failed: %s", command);
    return output;
}

uint64_t address_of(const char *path, const char *symbol)
{
    uint64_t address = strtoull(shell("nm '%s' | grep ' %s$'", path, symbol), NULL, 16);
    assert_int_not_equal(address, 0);
    return address;
}

void key_of(char key[MODULE_KEY_SIZE], const char *path)
{
    const char *id = shell("LC_ALL=C readelf -n '%s' | sed -n 's/.*Build ID: //p'", path);
    if (sscanf(id, "%64s", key) == 1)
        return;
    struct stat status;
    assert_int_equal(stat(path, &status), 0);
    module_key_from_stat(key, &status);
}

struct symbols *open_module(const char *path)
{
    char key[MODULE_KEY_SIZE];
    key_of(key, path);
    struct error error;
    if (!symbols_save(SAVED, key, path, &error))
        fail_msg("%s", error.text);
    struct symbols *symbols = symbols_open(SAVED, key, "/deleted/module", &error);
    assert_true(symbols && symbols_found(symbols));
    return symbols;
}

struct source_frame frame_at(struct symbols *symbols, uint64_t address)
{
    struct source_frame frames[SYMBOLS_MOST_INLINED];
    assert_int_not_equal(symbols_lookup(symbols, address, frames), 0);
    return frames[0];
}

static void assert_frame(const struct source_frame *frame, const struct source_frame *expected)
{
    assert_string_equal(frame->function, expected->function);
    assert_true(frame->is_named);
    assert_int_equal(frame->line, expected->line);
    if (expected->file) {
        assert_non_null(frame->file);
        assert_string_equal(frame->file, expected->file);
    } else {
        assert_null(frame->file);
    }
}

static int assert_stack(struct symbols *symbols, char *addresses,
                        const struct source_frame *expected, int count)
{
    int inlined = 0;
    while (count > 0) {
        uint64_t address = strtoull(addresses, &addresses, 16);
        struct source_frame frames[SYMBOLS_MOST_INLINED];
        size_t depth = symbols_lookup(symbols, address, frames);
        assert_int_not_equal(depth, 0);
        while (depth > 0 && count > 0) {
            assert_frame(&frames[--depth], &expected[--count]);
            inlined += depth > 0;
        }
    }
    return inlined;
}

int assert_stacks(struct symbols *symbols, const char *program, const char *source)
{
    char file[PATH_MAX];
    snprintf(file, sizeof file, SAMPLE_SOURCES "/%s", source ? source : "");
    struct source_frame expected[MOST_EXPECTED];
    int count = 0, stacks = 0, inlined = 0;

    char *output = strdup(shell("'%s'", program)), *rest = output;
    for (char *line; (line = strsep(&rest, "\n")) && *line;) {
        const char *word = strsep(&line, " ");
        if (strcmp(word, "expect") == 0) {
            assert_in_range(count, 0, MOST_EXPECTED - 1);
            uint32_t number = strtoul(line, &line, 10);
            expected[count++] =
                (struct source_frame){line + 1, source ? file : NULL, source ? number : 0, true};
        } else {
            inlined += assert_stack(symbols, line, expected, count);
            count = 0;
            stacks++;
        }
    }
    free(output);
    assert_int_not_equal(stacks, 0);
    return inlined;
}
