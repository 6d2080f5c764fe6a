#include "symbols/names.h"

#include "symbols/cxx_names.h"

#include <demangle.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"
#define FORTRAN_LETTERS "abcdefghijklmnopqrstuvwxyz_$" DIGITS

/* The demangler works on the stack. Its own limit, 1,024 characters, is too low for templates. */
enum { MOST_MANGLED_CHARS = 8192 };

/* What compilers append to copies and pieces of a function. */
static const struct {
    const char *text;
    bool needs_number;
} clone_suffixes[] = {
    {".constprop", true},   {".isra", true},  {".part", true},        {".lto_priv", true},
    {".clone", true},       {".llvm", true},  {".specialized", true}, {".__uniq", true},
    {".localalias", false}, {".cold", false},
};

static bool ends_part(char c)
{
    return c == '.' || c == '@' || c == 0;
}

/* The length of ".12" at the start of the text, or 0. */
static size_t number_length(const char *text)
{
    size_t digits = text[0] == '.' ? strspn(text + 1, DIGITS) : 0;
    return digits && ends_part(text[1 + digits]) ? 1 + digits : 0;
}

static size_t clone_suffix_length(const char *text)
{
    for (size_t i = 0; i < sizeof clone_suffixes / sizeof *clone_suffixes; i++) {
        size_t length = strlen(clone_suffixes[i].text);
        if (strncmp(text, clone_suffixes[i].text, length) != 0 || !ends_part(text[length]))
            continue;
        size_t number = number_length(text + length);
        if (number || !clone_suffixes[i].needs_number)
            return length + number;
    }
    return 0;
}

/* Others stay, with their numbers: "._omp_fn.1" is a piece of the source in its own right. */
static void drop_clone_suffixes(char *suffixes)
{
    /* A number straight after the name tells nested functions apart. */
    const char *in = suffixes + number_length(suffixes);
    char *out = suffixes;
    while (*in) {
        size_t length = clone_suffix_length(in);
        if (length)
            in += length;
        else
            *out++ = *in++;
    }
    *out = 0;
}

void name_drop_clone_suffixes(char *name)
{
    drop_clone_suffixes(name + strcspn(name, "."));
}

/* The "refine" in "__mesh_MOD_refine", or NULL. */
static const char *module_procedure(const char *symbol)
{
    if (strncmp(symbol, "__", 2) != 0)
        return NULL;
    const char *mark = strchr(symbol, 'M');
    if (!mark || mark < symbol + 4 || strncmp(mark - 1, "_MOD_", 5) != 0)
        return NULL;
    const char *name = mark + 4;
    size_t length = strspn(name, FORTRAN_LETTERS);
    bool is_lower_case = symbol + strspn(symbol, FORTRAN_LETTERS) == mark;
    return is_lower_case && length && ends_part(name[length]) ? name : NULL;
}

static bool is_external_procedure(const char *name, size_t length)
{
    return length > 1 && name[0] != '_' && name[length - 1] == '_' &&
           strspn(name, FORTRAN_LETTERS) == length;
}

static char *demangle(const char *stem, bool may_be_fortran)
{
    size_t length = strlen(stem);
    errno = 0;
    char *full =
        length <= MOST_MANGLED_CHARS ? cplus_demangle_v3(stem, DMGL_NO_RECURSE_LIMIT) : NULL;
    if (!full && errno == ENOMEM)
        return NULL;
    if (full) {
        char *simple = cxx_name_simplify(full);
        free(full);
        return simple;
    }
    const char *procedure = module_procedure(stem);
    if (procedure)
        return strdup(procedure);
    return strndup(stem, length - (may_be_fortran && is_external_procedure(stem, length)));
}

/* Rust's older scheme looks like C++'s, but has dots in it, and a hash at its end. */
static char *rust_name(const char *symbol)
{
    bool may_be_rust =
        strncmp(symbol, "_R", 2) == 0 || (strncmp(symbol, "_ZN", 3) == 0 && strstr(symbol, "17h"));
    return may_be_rust && strlen(symbol) <= MOST_MANGLED_CHARS ? rust_demangle(symbol, 0) : NULL;
}

char *name_from_symbol(const char *symbol, bool may_be_fortran)
{
    char *rust = rust_name(symbol);
    if (rust)
        return rust;
    size_t length = strcspn(symbol, ".@");
    char *stem = strndup(symbol, length), *suffixes = strdup(symbol + length);
    char *plain = stem && suffixes ? demangle(stem, may_be_fortran) : NULL;
    char *name = NULL;
    if (plain) {
        drop_clone_suffixes(suffixes);
        if (asprintf(&name, "%s%s", plain, suffixes) < 0)
            name = NULL;
    }
    free(stem);
    free(suffixes);
    free(plain);
    return name;
}

bool name_shows_fortran(const char *symbol)
{
    return strncmp(symbol, "_gfortran_", strlen("_gfortran_")) == 0 || module_procedure(symbol);
}
