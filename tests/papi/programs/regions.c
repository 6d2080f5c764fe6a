/* Obeys its arguments, and prints the result of each call. The first character is the verb:
 * ( ) and ? begin, end and read a region; . stops; + adds to sde:::work::count and ::real;
 * r registers the latter under another name; and f forks, and lets the child do the rest before the
 * parent does. */
#include <papi.h>
#include <sde_lib.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static long long count = 1000;
static double real;

static int obey(char verb, const char *text)
{
    switch (verb) {
    case '(':
        return PAPI_hl_region_begin(text);
    case ')':
        return PAPI_hl_region_end(text);
    case '?':
        return PAPI_hl_read(text);
    case '.':
        return PAPI_hl_stop();
    case '+':
        count += strtol(text, NULL, 10);
        real += strtod(text, NULL) / 4;
        return 0;
    case 'r':
        return papi_sde_register_counter(papi_sde_init("work"), text, PAPI_SDE_DELTA,
                                         PAPI_SDE_double, &real);
    default:
        fflush(stdout);
        return fork() > 0 && wait(NULL) < 0;
    }
}

int main(int argc, char **argv)
{
    papi_handle_t library = papi_sde_init("work");
    papi_sde_register_counter(library, "count", PAPI_SDE_DELTA, PAPI_SDE_long_long, &count);
    papi_sde_register_counter(library, "level", PAPI_SDE_INSTANT, PAPI_SDE_long_long, &count);
    papi_sde_register_counter(library, "real", PAPI_SDE_DELTA, PAPI_SDE_double, &real);
    for (int i = 1; i < argc; i++)
        printf("%d\n", obey(argv[i][0], argv[i] + 1));
    return 0;
}
