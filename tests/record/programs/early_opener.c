/* A library whose constructor opens a plug-in, one that relies on that constructor, or a program
 * that uses both and then fails to open something. */
#include <dlfcn.h>
#include <iconv.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

extern bool is_ready;
bool was_ready(void);

#if defined OPENER
bool is_ready;

__attribute__((constructor)) static void open_plug_in(void)
{
    is_ready = dlopen(getenv("PLUG_IN"), RTLD_NOW | RTLD_DEEPBIND);
}
#elif defined RELIER
static bool has_seen_ready;

__attribute__((constructor)) static void look(void)
{
    has_seen_ready = is_ready;
}

bool was_ready(void)
{
    return has_seen_ready;
}
#else
int main(void)
{
    (void)!dlopen("./absent.so", RTLD_NOW | RTLD_DEEPBIND);
    iconv_close(iconv_open("KOI8-R", "UTF-8")); /* libc loads a library for it */
    printf("%d %s\n", was_ready(), dlerror() ?: "no error");
    return 0;
}
#endif
