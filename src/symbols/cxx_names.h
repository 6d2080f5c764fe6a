/* Shortens a C++ name, as the demangler or DWARF spells it, to one readable form: no parameters, no
 * long template arguments, and "{lambda}" whichever compiler made it. */
#pragma once

/* From malloc; NULL for want of memory. */
char *cxx_name_simplify(const char *name);
