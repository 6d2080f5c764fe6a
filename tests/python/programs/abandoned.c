/* Says, once Python has shut down, whether the page of an address is still mapped. */
#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>

uintptr_t watched;

__attribute__((destructor)) static void report(void)
{
    puts(msync((void *)(watched & -(uintptr_t)4096), 1, MS_ASYNC) == 0 ? "mapped" : "gone");
}
