/* Stands in for libFuzzer: gives a harness each file in a folder. */
#include "fuzz.h"

#include "base/files.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void replay(const char *path)
{
    fprintf(stderr, "%s\n", path);
    size_t size = file_bytes(path);
    uint8_t *bytes = malloc(size ?: 1);
    FILE *file = fopen(path, "r");
    REQUIRE(bytes && file && fread(bytes, 1, size, file) == size);
    fclose(file);
    LLVMFuzzerTestOneInput(bytes, size);
    free(bytes);
}

int main(int argc, char **argv)
{
    REQUIRE(argc == 2 && chdir(argv[1]) == 0);
    glob_t found;
    REQUIRE(glob("*", 0, NULL, &found) == 0);
    for (size_t i = 0; i < found.gl_pathc; i++)
        replay(found.gl_pathv[i]);
    globfree(&found);
    return 0;
}
