/* The instruction decoder against objdump, over libraries that are rich in vector code. */
#include "harness.h"
#include "unwind/x86_64.h"
#include "unwind/x86_64_decode.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    unsigned number;
    const char *names;
} PRESERVED[] = {
    {REGISTER_BX, " rbx ebx bx bl bh "}, {REGISTER_BP, " rbp ebp bp bpl "},
    {REGISTER_SP, " rsp esp sp spl "},   {12, " r12 r12d r12w r12b "},
    {13, " r13 r13d r13w r13b "},        {14, " r14 r14d r14w r14b "},
    {15, " r15 r15d r15w r15b "},
};

/* In Intel's syntax the result comes first, except in these, which have none. */
static const char ONLY_READ[] = " cmp test bt push call jmp mul div idiv ";

static bool is_listed(const char *list, const char *word)
{
    char padded[40];
    snprintf(padded, sizeof padded, " %s ", word);
    return strstr(list, padded) != NULL;
}

/* As a mask: the preserved register that objdump shows as the result. */
static uint32_t result_in(const char *text)
{
    char mnemonic[32], operand[32];
    if (sscanf(text, "%31s %31[^, \n]", mnemonic, operand) != 2 || is_listed(ONLY_READ, mnemonic) ||
        (strcmp(mnemonic, "imul") == 0 && !strchr(text, ',')))
        return 0;
    for (size_t i = 0; i < sizeof PRESERVED / sizeof *PRESERVED; i++)
        if (is_listed(PRESERVED[i].names, operand))
            return 1 << PRESERVED[i].number;
    return 0;
}

static uint32_t results_of(const struct instruction *instruction)
{
    enum effect effect = instruction->effect;
    bool sets = effect == EFFECT_SET || effect == EFFECT_LOAD || effect == EFFECT_POP;
    return sets ? 1u << instruction->reg : instruction->overwrites;
}

/* A line holds an address, the bytes and the text, with tabs between. False if it is not decoded.
 */
static bool check_line(char *line)
{
    uint8_t bytes[LONGEST_INSTRUCTION];
    size_t size = 0;
    char *text = strrchr(line, '\t'), *at = strchr(line, '\t') + 1;
    for (; *at != ' ' && at < text && size < sizeof bytes; at += 3)
        bytes[size++] = strtoul(at, NULL, 16);

    struct cursor code = cursor_over(bytes, size);
    struct instruction instruction;
    if (!decode_instruction(&code, &instruction))
        return false;
    if (cursor_left(&code) || (result_in(text) & ~results_of(&instruction)))
        fail_msg("decoded wrongly: %s", line);
    return true;
}

static void lengths_and_results_agree_with_objdump(void **state)
{
    void *library = library_open(*state);
    Dl_info info;
    assert_true(dladdr(library_function(library, "frexp"), &info));
    assert_int_equal(setenv("LIBRARY", info.dli_fname, 1), 0);
    FILE *listing = popen("objdump -d -M intel --insn-width=15 \"$LIBRARY\"", "r");
    assert_non_null(listing);

    int lines = 0, decoded = 0;
    for (char line[512]; fgets(line, sizeof line, listing);) {
        /* objdump shows fwait and the next instruction as one. */
        if (strchr(line, '\t') != strrchr(line, '\t') && !strstr(line, ":\t9b ")) {
            lines++;
            decoded += check_line(line);
        }
    }
    assert_int_equal(pclose(listing), 0);
    assert_true(lines > 50000);
    assert_in_range(lines - decoded, 0, lines / 200);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(lengths_and_results_agree_with_objdump, "libc.so.6"),
        cmocka_unit_test_prestate(lengths_and_results_agree_with_objdump, "libm.so.6"),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
