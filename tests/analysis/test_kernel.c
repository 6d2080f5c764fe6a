/* Where ticks in the kernel go when only the samples before and after them are known. */
#include "guarded.h"
#include "trace/run/regions.h"

#include <stdlib.h>

/* From frames written as "function:line function:line". */
static uint32_t path_of(struct call_tree *tree, const char *frames)
{
    uint32_t path = PATH_ROOT;
    char *rest = heap_printf("%s", frames);
    while (rest) {
        uint32_t name = strings_intern(&tree->strings, strsep(&rest, ":"));
        uint32_t line = strtoul(strsep(&rest, " "), NULL, 10);
        path = call_tree_child(tree, path, (struct frame){name, .line = line});
    }
    return path;
}

static void the_kernel_goes_under_a_function_that_ran_in_between(void *unused)
{
    (void)unused;
    static const struct {
        const char *before, *after, *caller;
    } cases[] = {{"main:1 solve:10 fill:20", "main:1 solve:10 fill:21", "fill"},
                 {"main:1 solve:10 fill:20", "main:1 solve:11 sum:30", "solve"},
                 {"main:1 solve:10 fill:20", "main:2 solve:10 fill:20", "main"},
                 {"_dl_init:5 set_up:6", "main:1 solve:10", "main"},
                 {"main:1 solve:10", "exit:7 tear_down:8", "main"},
                 {"exit:7 tear_down:8", "exit:7 tear_down:9", "tear_down"},
                 {"_dl_init:5 set_up:6", "exit:7 tear_down:8", ""}};
    struct call_tree tree = {0};
    call_tree_start(&tree);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        uint32_t paths[] = {path_of(&tree, cases[i].before), path_of(&tree, cases[i].after)};
        uint32_t kernel = regions_name_path(&tree, &(struct run_process){.paths = paths},
                                            (struct key){pair(0, RAW_KERNEL), 1});
        assert_string_equal(call_tree_name(&tree, kernel), "[kernel]");
        assert_string_equal(call_tree_name(&tree, tree.parents.at[kernel]), cases[i].caller);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        GUARDED(the_kernel_goes_under_a_function_that_ran_in_between),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
