#include "fuzz.h"

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { OPEN_FOLDERS = 8 };

static char scratch[PATH_MAX];

void fuzz_abort(const char *file, int line, const char *what)
{
    fprintf(stderr, "%s:%d: required: %s\n", file, line, what);
    abort();
}

uint64_t input_take(struct input *input, size_t bytes)
{
    uint64_t value = 0;
    for (size_t i = 0; i < bytes && input->at < input->end; i++)
        value |= (uint64_t)*input->at++ << 8 * i;
    return value;
}

void fuzz_guarded(void (*work)(void *input), const uint8_t *data, size_t size)
{
    struct error error;
    struct heap *heap = heap_new(&error);
    REQUIRE(heap);
    REQUIRE(heap_guard(heap, work, &(struct input){data, data + size}, &error) ||
            strcmp(error.text, OUT_OF_MEMORY) != 0);
    heap_destroy(heap);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static void remove_scratch(void)
{
    nftw(scratch, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}

const char *scratch_path(const char *name)
{
    if (!*scratch) {
        snprintf(scratch, sizeof scratch, "%s/nacre-fuzz-XXXXXX", getenv("TMPDIR") ?: P_tmpdir);
        REQUIRE(mkdtemp(scratch));
        atexit(remove_scratch);
    }
    return heap_printf("%s/%s", scratch, name);
}

void scratch_write(const char *name, const void *bytes, size_t size)
{
    FILE *file = fopen(scratch_path(name), "w");
    REQUIRE(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0);
}

void scratch_remove(const char *name)
{
    nftw(scratch_path(name), remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}
