/* What LeakSanitizer asks a program that is built with it. */
#include "cli/launched.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>

const char *__lsan_default_options(void);

/* An MPI keeps much, in plug-ins that it has unloaded by then and that no rule could name. */
__attribute__((visibility("default"))) int __lsan_is_turned_off(void)
{
    return launched_together();
}

/* The OTF2 library forgets these when it gives up on a damaged file. */
__attribute__((visibility("default"))) const char *__lsan_default_suppressions(void)
{
    return "leak:OTF2_IdMap_Create\nleak:otf2_file_posix_open\nleak:otf2_archive_open\n";
}

__attribute__((visibility("default"))) const char *__lsan_default_options(void)
{
    return "print_suppressions=0";
}
#endif
