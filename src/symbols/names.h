/* Undoes what compilers do to a function's name. Each result is from malloc, and NULL for want of
 * memory. */
#pragma once

#include <stdbool.h>

/* Demangles, and drops the suffixes of clones. `may_be_fortran` lets "refine_" become "refine". */
char *name_from_symbol(const char *symbol, bool may_be_fortran);

/* The latter alone, in place, for a name that another tool has demangled. */
void name_drop_clone_suffixes(char *name);

/* Whether only a module with Fortran in it would define or use this symbol. */
bool name_shows_fortran(const char *symbol);
