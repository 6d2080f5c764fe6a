/* Takes on the user's locale, and has a secret on its stack and heap, in a file's contents and in a
 * pipe. Publishes and prints a number, to show the locale. Usage: secretive SECRET */
#include "../cpu_time.h"

#include <locale.h>
#include <papi.h>
#include <sde_lib.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

__attribute__((noinline)) static void brood(const char *secret)
{
    volatile char copy[256];
    FOR_CPU_SECONDS (0.02)
        for (size_t i = 0; i < 100 * sizeof copy; i++)
            copy[i % sizeof copy] = secret[i % strlen(secret)];
}

int main(int argc, char **argv)
{
    setlocale(LC_ALL, "");
    char *secret = strdup(argv[argc - 1]);
    ssize_t size = (ssize_t)strlen(secret);
    int ends[2];
    FILE *file = tmpfile();
    static double half = 0.5;
    papi_sde_register_counter(papi_sde_init("own"), "half", PAPI_SDE_RO | PAPI_SDE_INSTANT,
                              PAPI_SDE_double, &half);
    PAPI_hl_region_begin("brooding");
    brood(secret);
    PAPI_hl_region_end("brooding");
    int failed = pipe(ends) || write(ends[1], secret, size) != size ||
                 read(ends[0], secret, size) != size || write(fileno(file), secret, size) != size;
    free(secret);
    fclose(file);
    printf("%.1f\n", half);
    return failed;
}
