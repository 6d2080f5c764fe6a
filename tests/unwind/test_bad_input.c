/* Corrupt stacks and tables, and too little room. Guard pages turn a stray read into a failure. */
#include "harness.h"
#include "unwind/expression.h"
#include "unwind/modules.h"
#include "unwind/step.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>
#include <sys/mman.h>

enum { STACK_BYTES = 2 * PAGE_BYTES, STACK_WORDS = STACK_BYTES / WORD_BYTES };

static struct path real, path;

/* The size is a multiple of a page. */
static void *map_guarded(size_t size)
{
    char *pages = mmap(NULL, size + 2 * PAGE_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_ptr_not_equal(pages, MAP_FAILED);
    assert_int_equal(mprotect(pages + PAGE_BYTES, size, PROT_READ | PROT_WRITE), 0);
    return pages + PAGE_BYTES;
}

/* Mostly values that a walk could take for real, so that it gets some way. */
static uintptr_t garbage(uint64_t *seed, const uintptr_t *stack)
{
    uintptr_t code = real.addresses[next_random(seed) % real.walk.depth] + 1;
    switch (next_random(seed) % 8) {
    case 0:
        return next_random(seed);
    case 1:
        return next_random(seed) % 64 - 32;
    case 2:
        return (uintptr_t)stack + next_random(seed) % (STACK_BYTES + 512) - 256;
    case 3:
        return code + next_random(seed) % 65536 - 32768;
    default:
        return code;
    }
}

static void garbage_stacks_never_fault_nor_touch_errno(void **state)
{
    (void)state;
    uintptr_t *stack = map_guarded(STACK_BYTES);
    struct unwind_stack bounds = {(uintptr_t)stack, (uintptr_t)stack + STACK_BYTES};
    uint64_t seed = 1, left_first_frame = 0;
    path_capture(&real);
    errno = EDOM;
    for (int round = 0; round < 20000; round++) {
        for (int i = 0; round % 100 == 0 && i < STACK_WORDS; i++)
            stack[i] = garbage(&seed, stack);
        ucontext_t context;
        for (int i = 0; i < NGREG; i++)
            context.uc_mcontext.gregs[i] = garbage(&seed, stack);
        if (round % 4)
            context.uc_mcontext.gregs[REG_RSP] = (greg_t)&stack[next_random(&seed) % STACK_WORDS];
        unwind_from_signal(path_prepare(&path), round % 3 ? &bounds : &main_stack, &context);
        for (uint32_t i = 0; path.walk.repeatable && i < path.walk.check_count; i++)
            assert_in_range((uintptr_t)path.checks[i].slot, bounds.low, bounds.high - WORD_BYTES);
        left_first_frame += path.walk.depth > 1;
    }
    assert_int_equal(errno, EDOM);
    assert_true(left_first_frame > 500);
}

static void an_address_that_no_call_precedes_is_no_frame(void **state)
{
    (void)state;
    static const uint8_t data[32];
    void *library = library_open(LIBRARY("plugin_small"));
    uintptr_t entry = (uintptr_t)library_function(library, "call_back");
    const uintptr_t impostors[] = {0, 1, UINTPTR_MAX, (uintptr_t)&data[16], entry + 4};
    for (size_t i = 0; i < sizeof impostors / sizeof *impostors; i++) {
        ucontext_t context = {0};
        context.uc_mcontext.gregs[REG_RIP] = (greg_t)entry;
        context.uc_mcontext.gregs[REG_RSP] = (greg_t)&impostors[i];
        unwind_from_signal(path_prepare(&path), &main_stack, &context);
        assert_int_equal(path.walk.depth, 1);
        assert_false(path.walk.complete);
    }
    library_close(library);
}

NOINLINE static void walk_from_depth(int depth, struct unwind_walk *walk)
{
    volatile char sized[depth + 1]; /* two checks a frame, the most that there is room for */
    if (depth > 0)
        walk_from_depth(depth - 1, walk);
    else
        unwind_from_caller(walk, &main_stack, UNWIND_CALLER());
    __asm__ volatile("" ::"r"(sized));
}

static void a_deep_stack_fills_the_arrays_and_no_more(void **state)
{
    (void)state;
    char *addresses = map_guarded(PAGE_BYTES), *checks = map_guarded(PAGE_BYTES);
    for (uint32_t capacity = 0; capacity < 40; capacity++) {
        struct unwind_walk walk = {.addresses = (uintptr_t *)(addresses + PAGE_BYTES) - capacity,
                                   .checks =
                                       (struct unwind_check *)(checks + PAGE_BYTES) - 2 * capacity,
                                   .capacity = capacity};
        walk_from_depth(100, &walk);
        assert_int_equal(walk.depth, capacity);
        assert_false(walk.complete);
    }
}

static ucontext_t interrupted;

static void walk_interrupted(void)
{
    unwind_from_signal(&path.walk, &main_stack, &interrupted);
    KEEP_FRAME();
}

static void the_slowest_walk_needs_little_stack(void **state)
{
    (void)state;
    enum { PAINT = 0x5a, MOST_BYTES = 2560, INTERCEPTOR_BYTES = 2048 };
    /* AddressSanitizer's memcmp has a large frame of its own. */
    size_t limit = MOST_BYTES + (dlsym(RTLD_DEFAULT, "__asan_init") ? INTERCEPTOR_BYTES : 0);
    void *library = library_open(LIBRARY("assembly"));
    uintptr_t return_address = (uintptr_t)__builtin_return_address(0);
    interrupted.uc_mcontext.gregs[REG_RIP] = (greg_t)library_function(library, "kernel");
    interrupted.uc_mcontext.gregs[REG_RSP] = (greg_t)&return_address;
    path_prepare(&path)->capacity = 2;

    uint8_t *stack = memset(map_guarded(STACK_BYTES), PAINT, STACK_BYTES);
    ucontext_t home, fiber;
    getcontext(&fiber);
    fiber.uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_BYTES};
    fiber.uc_link = &home;
    makecontext(&fiber, walk_interrupted, 0);
    swapcontext(&home, &fiber);
    library_close(library);

    size_t untouched = 0;
    while (stack[untouched] == PAINT)
        untouched++;
    assert_int_equal(path.walk.depth, 2);
    assert_in_range(STACK_BYTES - untouched, 1, limit);
}

static void damaged_tables_are_read_within_their_bounds(void **state)
{
    (void)state;
    void *library = library_open(LIBRARY("workload_O2"));
    const struct module *module = modules_find((uintptr_t)library_function(library, "read_clock"));
    const uint8_t *original = module->tables.index.at;
    size_t size = cursor_left(&module->tables.index);
    assert_in_range(size, 100, PAGE_BYTES);
    uint8_t *copy = (uint8_t *)map_guarded(PAGE_BYTES) + PAGE_BYTES - size;
    struct cfi_tables tables = {cursor_over(copy, size), cursor_over(copy, size)};

    uint64_t seed = 2;
    int found = 0, rounds = 100000;
    for (int round = 0; round < rounds; round++) {
        memcpy(copy, original, size);
        for (int i = 0; i < round % 64; i++)
            copy[next_random(&seed) % size] = next_random(&seed);
        uintptr_t address = module->code_start + ((uintptr_t)copy - (uintptr_t)original) +
                            next_random(&seed) % (module->code_end - module->code_start);
        struct frame_rules rules;
        struct registers registers = {.known = (1 << REGISTER_COUNT) - 1};
        struct memory_window window = {0};
        if (cfi_find_rules(&tables, address, &rules)) {
            found++;
            step_to_caller(&registers, &rules, &window);
        }
    }
    assert_in_range(found, rounds / 10, rounds * 9 / 10);
    library_close(library);
}

static bool evaluate(const char *code, size_t size, uintptr_t *result)
{
    struct registers registers = {.values[REGISTER_SP] = 1000, .known = 1 << REGISTER_SP};
    struct memory_window window = {0};
    return expression_evaluate(cursor_over(code, size), &registers, &window, result);
}

#define EVALUATE(code, result) evaluate(code, sizeof(code) - 1, result)

static void bad_expressions_fail(void **state)
{
    (void)state;
    uintptr_t result;
    assert_true(EVALUATE("\x77\x08\x33\x1c", &result)); /* (sp + 8) - 3 */
    assert_int_equal(result, 1005);
    assert_false(EVALUATE("\x2f\xfd\xff", &result));         /* skips back to itself */
    assert_false(EVALUATE("\x30\x2f\x00\x80", &result));     /* skips out */
    assert_false(EVALUATE("\x30\x12\x2f\xfc\xff", &result)); /* pushes for ever */
    assert_false(EVALUATE("\x30\x22", &result));             /* adds one operand */
    assert_false(EVALUATE("\x30\x06", &result));             /* loads from 0 */
    assert_false(EVALUATE("\x73\x00", &result));             /* needs rbx */
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_address_that_no_call_precedes_is_no_frame),
        cmocka_unit_test(garbage_stacks_never_fault_nor_touch_errno),
        cmocka_unit_test(a_deep_stack_fills_the_arrays_and_no_more),
        cmocka_unit_test(the_slowest_walk_needs_little_stack),
        cmocka_unit_test(damaged_tables_are_read_within_their_bounds),
        cmocka_unit_test(bad_expressions_fail),
    };
    return cmocka_run_group_tests(tests, start_unwinder, NULL);
}
