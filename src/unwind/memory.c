#include "unwind/memory.h"

#include "unwind/x86_64.h"

#include <errno.h>
#include <linux/futex.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>

enum { HUGE_PAGE_BYTES = 2 << 20 };

static uintptr_t page_of(uintptr_t address)
{
    return address & -(uintptr_t)PAGE_BYTES;
}

/* Requeueing no waiters makes the kernel read one word and do nothing else, and no sandbox
 * forbids futexes. */
static bool page_readable(uintptr_t page)
{
    uint32_t other = 0;
    long result = system_call(SYS_futex, page, FUTEX_CMP_REQUEUE_PRIVATE, 0, 0, (long)&other, 0);
    return result >= 0 || result == -EAGAIN;
}

bool memory_window_move(struct memory_window *window, uintptr_t address, size_t size)
{
    uintptr_t first = page_of(address), last = page_of(address + size - 1);
    if (!page_readable(first) || (last != first && !page_readable(last)))
        return false;
    if (window->low + window->size != first)
        window->low = first;
    window->size = last + PAGE_BYTES - window->low;
    window->moved = true;
    return true;
}

static bool copy_after_probing(char *to, uintptr_t from, size_t size)
{
    struct memory_window window = {0};
    for (size_t i = 0; i < size; i++) {
        if (!memory_readable(&window, from + i, 1))
            return false;
        to[i] = *(const char *)(from + i);
    }
    return true;
}

bool memory_copy(void *to, uintptr_t from, size_t size)
{
    struct iovec local = {to, size}, remote = {(void *)from, size};
    /* The process's id would not do once the main thread has ended. */
    long thread = system_call(SYS_gettid, 0, 0, 0, 0, 0, 0);
    long copied = system_call(SYS_process_vm_readv, thread, (long)&local, 1, (long)&remote, 1, 0);
    if (copied >= 0 || copied == -EFAULT)
        return copied == (long)size;
    return copy_after_probing(to, from, size); /* some containers forbid the call */
}

bool memory_copy_string(char *to, uintptr_t from, size_t capacity)
{
    enum { PIECE_BYTES = 256 }; /* aligned, so that no piece straddles two pages */
    for (size_t done = 0, size; done < capacity; done += size) {
        size = PIECE_BYTES - (from + done) % PIECE_BYTES;
        if (size > capacity - done)
            size = capacity - done;
        if (!memory_copy(to + done, from + done, size))
            return false;
        if (memchr(to + done, 0, size))
            return true;
    }
    return false;
}

void *memory_reserve(size_t size)
{
    long pages = system_call(SYS_mmap, 0, size, PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (pages < 0)
        return NULL;
    if (size >= HUGE_PAGE_BYTES)
        system_call(SYS_madvise, pages, size, MADV_NOHUGEPAGE, 0, 0, 0);
    return (void *)pages;
}

void memory_release(void *pages, size_t size)
{
    system_call(SYS_munmap, (long)pages, size, 0, 0, 0, 0);
}

void memory_clear(void *pages, size_t size)
{
    /* The kernel refuses to drop pages that mlockall has pinned. */
    if (system_call(SYS_madvise, (long)pages, size, MADV_DONTNEED, 0, 0, 0) < 0)
        memset(pages, 0, size);
}
