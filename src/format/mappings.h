/* Maps memory without libc's functions for it, which the recorder may not call from a signal
 * handler. UCX, under most MPIs, rewrites them in place to call hooks that take locks, and while it
 * does so they begin with an endless loop. */
#pragma once

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

static inline void *kernel_mmap(void *address, size_t size, long protection, long flags,
                                long descriptor, off_t offset)
{
    return (void *)syscall(SYS_mmap, address, size, protection, flags, descriptor, offset);
}

static inline void kernel_munmap(void *address, size_t size)
{
    syscall(SYS_munmap, address, size);
}
