/* Preloaded, it refuses the allocation whose number is in REFUSED_ALLOCATION, and prints who asked.
 * With 0 there, it prints at the end how many were made. With REFUSED_LIBRARY it counts only those
 * of a library whose name starts so. It stands on glibc's own allocator. */
#include <dlfcn.h>
#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

/* NOLINTBEGIN(*reserved-identifier, *inconsistent-declaration-parameter-name) */
#pragma GCC visibility push(default)

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *old, size_t size);

enum { LARGE_BYTES = 16 << 20 };

static long refused = -1, made;
static const char *library = "";

__attribute__((constructor)) static void start(void)
{
    library = getenv("REFUSED_LIBRARY") ?: "";
    refused = strtol(getenv("REFUSED_ALLOCATION") ?: "0", NULL, 10);
}

__attribute__((destructor)) static void end(void)
{
    if (refused == 0)
        fprintf(stderr, "allocations: %ld\n", made);
}

static const char *library_of(const void *code)
{
    Dl_info place;
    return dladdr(code, &place) ? basename(place.dli_fname) : "";
}

static bool grants(const void *caller)
{
    if (refused < 0 || (*library && strncmp(library_of(caller), library, strlen(library)) != 0) ||
        __atomic_add_fetch(&made, 1, __ATOMIC_RELAXED) != refused)
        return true;
    fprintf(stderr, "refused: %s\n", library_of(caller));
    errno = ENOMEM;
    return false;
}

#define IS_GRANTED() grants(__builtin_return_address(0))

void *malloc(size_t size)
{
    return IS_GRANTED() ? __libc_malloc(size) : NULL;
}

void *calloc(size_t count, size_t size)
{
    return IS_GRANTED() ? __libc_calloc(count, size) : NULL;
}

void *realloc(void *old, size_t size)
{
    return IS_GRANTED() ? __libc_realloc(old, size) : NULL;
}

void *mmap(void *place, size_t size, int access, int flags, int file, off_t offset)
{
    /* Readers try a large one, to tell a want of memory from a damaged count. */
    bool is_scarce = refused > 0 && made >= refused && size >= LARGE_BYTES;
    errno = is_scarce ? ENOMEM : errno;
    return IS_GRANTED() && !is_scarce
               ? (void *)syscall(SYS_mmap, place, size, access, flags, file, offset)
               : MAP_FAILED;
}
/* NOLINTEND(*reserved-identifier, *inconsistent-declaration-parameter-name) */
