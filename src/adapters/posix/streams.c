/* glibc's streams call read and write directly, where they cannot be interposed. But they get there
 * through a table of functions, and the two entries that move a buffer are replaced here. So every
 * function of stdio is covered, and one that only touches the buffer costs nothing. */
#include "adapters/posix/transfers.h"
#include "record/hooks.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

/* The layout of the table is part of glibc's ABI. */
enum { READ_SLOT = 14, WRITE_SLOT = 15 };

static ssize_t (*next_read)(FILE *, void *, ssize_t);
static ssize_t (*next_write)(FILE *, const void *, ssize_t);

static ssize_t stream_read(FILE *stream, void *data, ssize_t size)
{
    RECORD_TRANSFER(read, READ, stream->_fileno, next_read(stream, data, size));
}

static ssize_t stream_write(FILE *stream, const void *data, ssize_t size)
{
    RECORD_TRANSFER(write, WRITE, stream->_fileno, next_write(stream, data, size));
}

static uintptr_t page_of(uintptr_t address)
{
    return address & -(uintptr_t)getpagesize();
}

/* Stops at the library in which the loader made the slot's page read-only after relocating it. */
static int has_sealed(struct dl_phdr_info *library, size_t size, void *slot)
{
    (void)size;
    for (int i = 0; i < library->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &library->dlpi_phdr[i];
        uintptr_t start = library->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_GNU_RELRO && (uintptr_t)slot >= page_of(start) &&
            (uintptr_t)slot < page_of(start + segment->p_memsz))
            return true;
    }
    return false;
}

static void replace_entries(void **table)
{
    if (!table || table[READ_SLOT] != next_read || table[WRITE_SLOT] != next_write)
        return;
    char *start = (char *)page_of((uintptr_t)&table[READ_SLOT]);
    size_t size = (char *)&table[WRITE_SLOT + 1] - start;
    if (mprotect(start, size, PROT_READ | PROT_WRITE) != 0)
        return;
    table[READ_SLOT] = stream_read;
    table[WRITE_SLOT] = stream_write;
    if (dl_iterate_phdr(has_sealed, &table[WRITE_SLOT]))
        mprotect(start, size, PROT_READ);
}

__attribute__((constructor)) static void watch_streams(void)
{
    if (!recorder_active())
        return;
    int saved_errno = errno;
    next_read = dlsym(RTLD_NEXT, "_IO_file_read");
    next_write = dlsym(RTLD_NEXT, "_IO_file_write");
    replace_entries(dlsym(RTLD_NEXT, "_IO_file_jumps"));
    replace_entries(dlsym(RTLD_NEXT, "_IO_wfile_jumps"));
    dlerror();
    errno = saved_errno;
}

/* Only once: a second thread could seal the page while the first writes to it. */
void streams_watch_pipes(FILE *stream)
{
    static bool is_done;
    if (!stream || !next_read || __atomic_test_and_set(&is_done, __ATOMIC_RELAXED))
        return;
    int saved_errno = errno;
    replace_entries(*(void ***)(stream + 1));
    errno = saved_errno;
}
