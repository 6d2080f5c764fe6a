/* list_loops MODULE: prints the frames and loops all through the code, as in
 * "solve L41 L43 44;dot L7 8;", where the last number of each frame is its line. */

#include "format/module_key.h"
#include "loops/source_loops.h"

#include <inttypes.h>
#include <stdio.h>

static void print_frame(FILE *out, const struct loop_finder *finder, struct source_frame frame,
                        uint32_t loop)
{
    struct source_loop chain[SOURCE_LOOPS_MOST_DEPTH];
    fputs(frame.function, out);
    for (size_t i = loop_finder_chain(finder, loop, chain); i-- > 0;)
        fprintf(out, " L%" PRIu64, chain[i].line ? chain[i].line : chain[i].address);
    fprintf(out, " %u;", frame.line);
}

static void list(void *path)
{
    struct stat status;
    char key[MODULE_KEY_SIZE];
    if (stat(path, &status) != 0)
        fail("cannot read %s", (char *)path);
    module_key_from_stat(key, &status);
    struct symbols *symbols = symbols_open_on_heap("/nonexistent", key, path);
    struct loop_finder *finder = loop_finder_new("/nonexistent", key, path, symbols);
    struct function_extent function;
    for (size_t i = 0; symbols_function(symbols, i, &function); i++)
        for (uint64_t address = function.start; address < function.end;) {
            struct source_frame frames[SYMBOLS_MOST_INLINED];
            uint32_t loops[SYMBOLS_MOST_INLINED];
            size_t count = symbols_lookup(symbols, address, frames);
            loop_finder_place(finder, address, frames, count, loops);
            for (size_t frame = 0; frame < count; frame++)
                print_frame(stdout, finder, frames[frame], loops[frame]);
            putchar('\n');
            address += frames[0].file ? smaller(symbols_bytes_on_line(symbols, address), 16) : 1;
        }
}

int main(int argc, char **argv)
{
    struct error error = {"usage: list_loops MODULE"};
    struct heap *heap = argc == 2 ? heap_new(&error) : NULL;
    bool is_done = heap && heap_guard(heap, list, argv[1], &error);
    heap_destroy(heap);
    if (!is_done)
        fprintf(stderr, "%s\n", error.text);
    return !is_done;
}
