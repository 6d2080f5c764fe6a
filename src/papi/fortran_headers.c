/* A step of the build: writes papi.h's constants for Fortran, so that the two cannot differ.
 * Usage: fortran_headers FOLDER */
#include <papi.h>

#include <stdbool.h>
#include <stdio.h>

static const struct constant {
    const char *name;
    int value;
} constants[] = {
#define CONSTANT(name) {#name, (int)(name)},
#include "constants.def"
};

/* Each line is good in both fixed and free form. */
static void put_constant(FILE *out, const struct constant *constant, bool as_macro)
{
    char value[32];
    if (constant->value == INT_MIN) /* which is not a literal */
        snprintf(value, sizeof value, "(%d - 1)", INT_MIN + 1);
    else
        snprintf(value, sizeof value, "%d", constant->value);
    if (as_macro)
        fprintf(out, "#define %s %s\n", constant->name, value);
    else
        fprintf(out, "      INTEGER %s\n      PARAMETER (%s=%s)\n", constant->name, constant->name,
                value);
}

static bool write_header(const char *folder, const char *name, bool as_macros)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *out = fopen(path, "w");
    if (!out) {
        perror(path);
        return false;
    }
    fputs("! The constants of papi.h, generated from it.\n", out);
    for (size_t i = 0; i < sizeof constants / sizeof *constants; i++)
        put_constant(out, &constants[i], as_macros);
    return fclose(out) == 0;
}

int main(int argc, char **argv)
{
    return !(argc == 2 && write_header(argv[1], "fpapi.h", true) &&
             write_header(argv[1], "f77papi.h", false) &&
             write_header(argv[1], "f90papi.h", false));
}
