/* Which lines of a file a page holds. A '>' marks those of the function, and '@' the one with a
 * metric; all others must stay out. */
#include "guarded.h"
#include "report/html/parts.h"

struct example {
    const char *file, *function, *text;
};

static const struct example examples[] = {
    {"a.c", "solve",
     " void solve(int);\n int secret(void) { return 1; }\n static void\n>solve(int n)\n>{\n"
     ">    puts(\"} \\\" }\"); /* }\n>    } */ char c = '}'; // }\n>    if (n) {\n"
     "@        solve(n - 1);\n>    }\n>}\n int after;\n"},
    {"a.c", "main._omp_fn.0", " int before;\n>int main(void) {\n@    work();\n>}\n int after;\n"},
    {"a.c", "made_by_macro",
     " void other(void)\n {\n     if (made_by_macro(1)) { x(); }\n }\n@DEFINE(by_macro)\n int "
     "x;\n"},
    {"a.cpp", "ns::Grid<ns::Cell>::size",
     " class Grid {\n     int secret = size(1);\n@    int size() const { return n; }\n };\n"},
    {"a.cpp", "Grid::Grid",
     " Grid::Grid() { secret(); }\n>Grid::Grid(int n) : n{n}, m{2}\n>{\n@    fill();\n>}\n int "
     "x;\n"},
    {"a.hpp", "Grid::operator<",
     " int x;\n>bool operator<(Grid a)\n>{\n@    return 0;\n>}\n int y;\n"},
    {"a.py", "Grid.step",
     " class Other:\n     def step(self):\n         secret()\n class Grid:\n>    async def step(\n"
     ">        self\n>    ):\n>\n@        work()\n>        return 1\n \n     def after(self): "
     "pass\n"},
    {"a.py", "<module>", " KEY = 1\n@main()\n OTHER = 2\n"},
    {"a.F90", "grid::relax",
     " subroutine secret\n end subroutine secret\n>pure SUBROUTINE Relax(n)\n>interface\n"
     ">subroutine f()\n>end subroutine\n>end interface\n>do i = 1, n\n@x = 1\n>end do\n"
     ">end subroutine relax\n subroutine after\n"},
    {"a.unknown", "f", " f() {\n@x\n }\n"},
};

static void check_example(void *context)
{
    const struct example *example = context;
    struct source_text source = {.file = example->file};
    uint32_t first = 0, last = 0, measured = 0;
    char *rest = heap_printf("%s", example->text);
    for (char *line; *(line = strsep(&rest, "\n"));) {
        PUSH(source.lines, line + 1);
        last = *line == ' ' ? last : source.lines.count;
        first = first ? first : last;
        measured = *line == '@' ? last : measured;
    }
    struct line_range range = definition_around(&source, example->function, measured);
    assert_string_equal(heap_printf("%s %u-%u", example->function, range.first, range.last),
                        heap_printf("%s %u-%u", example->function, first, last));
}

static void a_definition_is_found_whole_and_alone(void **unused)
{
    (void)unused;
    for (size_t i = 0; i < COUNT_OF(examples); i++)
        run_guarded(check_example, (void *)&examples[i]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_definition_is_found_whole_and_alone)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
