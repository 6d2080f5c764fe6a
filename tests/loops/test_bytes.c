/* Loops in plain bytes: flow that compilers rarely make, random graphs, and rubbish. */
#include "guarded.h"
#include "loops/saved_nests.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { BASE = 0x1000, JNE = 0x75, JMP = 0xeb, RET = 0xc3, CLC = 0xf8, CALL = 0xe8 };

static struct nest recover(const uint8_t *bytes, size_t size, struct machine_code code)
{
    struct code_piece piece = {BASE, bytes, size};
    code.pieces = &piece;
    code.piece_count = 1;
    code.entry = BASE;
    return nest_recover(&code);
}

static void a_loop_with_two_entries_is_one_loop(void *unused)
{
    (void)unused;
    static const uint8_t bytes[] = {JNE, 1, CLC, CLC, JNE, -4, RET};
    struct nest nest = recover(bytes, sizeof bytes, (struct machine_code){0});
    assert_int_equal(nest.loops.count, 2);
    for (unsigned at = 0; at < sizeof bytes; at++)
        assert_int_equal(nest_loop_at(&nest, BASE + at), at >= 2 && at < 6);
}

static bool always(void *context, uint64_t callee)
{
    (void)context;
    return callee == BASE + 0x109;
}

static void a_call_that_never_returns_closes_no_loop(void *unused)
{
    (void)unused;
    static const uint8_t bytes[] = {JNE, 7, JNE, 7, CALL, 0, 1, 0, 0, JMP, -9, RET};
    assert_int_equal(recover(bytes, sizeof bytes, (struct machine_code){0}).loops.count, 2);
    struct machine_code knowing = {.never_returns = always};
    assert_int_equal(recover(bytes, sizeof bytes, knowing).loops.count, 1);
}

static void a_computed_goto_loops_but_a_tail_call_does_not(void *unused)
{
    (void)unused;
    enum { POP = 0x5b };
    uint8_t bytes[] = {CLC, 0xff, 0xe0, CLC, JMP, -6};
    assert_int_equal(recover(bytes, sizeof bytes, (struct machine_code){0}).loops.count, 2);
    bytes[0] = POP;
    assert_int_equal(recover(bytes, sizeof bytes, (struct machine_code){0}).loops.count, 1);
}

static void code_is_in_a_loop_if_and_only_if_it_leads_to_itself(void *unused)
{
    (void)unused;
    enum { JUMPS = 40 };
    unsigned seed = 1;
    for (int round = 0; round < 500; round++) {
        uint8_t bytes[JUMPS][2];
        uint64_t reaches[JUMPS + 1] = {0};
        for (int i = 0; i < JUMPS; i++) {
            int goal = (int)larger(0, smaller(JUMPS, i - 4 + rand_r(&seed) % 12));
            bytes[i][0] = rand_r(&seed) % 3 ? JNE : JMP;
            bytes[i][1] = 2 * (goal - i - 1);
            reaches[i] = UINT64_C(1) << goal | (uint64_t)(bytes[i][0] == JNE) << (i + 1);
        }
        for (int via = 0; via < JUMPS; via++)
            for (int i = 0; i < JUMPS; i++)
                reaches[i] |= reaches[i] >> via & 1 ? reaches[via] : 0;
        struct nest nest = recover(*bytes, sizeof bytes, (struct machine_code){0});
        for (int i = 0; i < JUMPS; i++) {
            uint32_t loop = nest_loop_at(&nest, BASE + 2 * i);
            assert_int_equal(loop != 0, reaches[i] >> i & 1);
            for (; loop; loop = nest.loops.at[loop].parent) {
                uint64_t header = (nest.loops.at[loop].header - BASE) / 2;
                assert_true(reaches[i] >> header & reaches[header] >> i & 1);
            }
        }
        nest_release(&nest);
    }
}

/* Every table is endless, and leads to the function's start. */
static size_t read_endless(void *context, uint64_t address, void *bytes, size_t size)
{
    (void)address;
    for (size_t at = 0; at + sizeof(uint64_t) <= size; at += sizeof(uint64_t))
        memcpy((char *)bytes + at, &(uint64_t){BASE}, sizeof(uint64_t));
    *(size_t *)context += size;
    return size;
}

static void rubbish_takes_bounded_work(void *unused)
{
    (void)unused;
    static const uint8_t table_jump[] = {0xff, 0x24, 0xc5, 0, 0x20, 0, 0};
    uint8_t bytes[4096];
    unsigned seed = 2;
    for (unsigned round = 0; round < 100; round++) {
        for (size_t i = 0; i < sizeof bytes; i++)
            bytes[i] = rand_r(&seed) >> 8;
        for (unsigned i = 0; i < 5 * round; i++)
            memcpy(bytes + i * sizeof table_jump, table_jump, sizeof table_jump);
        size_t bytes_read = 0;
        struct nest nest =
            recover(bytes, sizeof bytes,
                    (struct machine_code){.read = read_endless, .context = &bytes_read});
        assert_true(bytes_read <= 1024 * sizeof bytes);
        EACH (stretch, nest.stretches)
            assert_in_range(stretch->start + stretch->size, BASE + 1, BASE + sizeof bytes);
        nest_release(&nest);
    }
}

static void damage_to_the_saved_file_costs_one_function(void *unused)
{
    (void)unused;
    static const uint8_t code[] = {CLC, CLC, JNE, -3, JNE, -6, RET};
    nest_table nests = {0};
    for (int function = 1; function <= 3; function++)
        *ENTRY(nests, function, 0) = recover(code, sizeof code, (struct machine_code){0});
    char run[] = "/tmp/nacre-loops-XXXXXX";
    assert_non_null(mkdtemp(run));
    nests_save(&nests, run, "ab");
    nests_save(&nests, run, "ab");
    uint8_t bytes[4096];
    FILE *file = fopen(heap_printf("%s/loops/ab", run), "rb");
    assert_non_null(file);
    size_t size = fread(bytes, 1, sizeof bytes, file);
    fclose(file);
    unlink(heap_printf("%s/loops/ab", run));
    rmdir(heap_printf("%s/loops", run));
    rmdir(run);
    for (size_t at = 0; at < size; at++) {
        nest_table damaged = {0}, cut = {0};
        bytes[at] ^= 0x81;
        nests_unpack(&damaged, bytes, size);
        bytes[at] ^= 0x81;
        nests_unpack(&cut, bytes, at);
        assert_int_equal(damaged.values.count, 2);
        assert_int_equal(cut.values.count, 3 * at / size);
        EACH (nest, damaged.values)
            assert_int_equal(nest->loops.at[nest_loop_at(nest, BASE + 1)].parent, 1);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        GUARDED(a_loop_with_two_entries_is_one_loop),
        GUARDED(a_call_that_never_returns_closes_no_loop),
        GUARDED(a_computed_goto_loops_but_a_tail_call_does_not),
        GUARDED(code_is_in_a_loop_if_and_only_if_it_leads_to_itself),
        GUARDED(rubbish_takes_bounded_work),
        GUARDED(damage_to_the_saved_file_costs_one_function),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
