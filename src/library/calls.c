/* What every public function needs: errors, the heap's guard, and structs that carry their size. */
#include "library/library.h"

struct error *last_error(void)
{
    static _Thread_local struct error error;
    return &error;
}

const char *nacre_last_error(void)
{
    return last_error()->text;
}

int run_guarded(struct nacre_trace *trace, void (*work)(void *), void *context, int code)
{
    return heap_guard(trace->heap, work, context, last_error()) ? 0 : -code;
}

int build_once(struct nacre_trace *trace, atomic_bool *is_built, void (*build)(void *),
               void *context)
{
    if (*is_built)
        return 0;
    pthread_mutex_lock(&trace->building);
    int result = *is_built ? 0 : run_guarded(trace, build, context, ENOMEM);
    *is_built = result == 0;
    pthread_mutex_unlock(&trace->building);
    return result;
}

/* 0 if the struct cannot be used. A size beyond all reason was never set. */
static size_t size_of_theirs(const void *theirs)
{
    enum { LARGEST_STRUCT = 4096 };
    size_t size = theirs ? *(const size_t *)theirs : 0;
    if (size > sizeof size && size <= LARGEST_STRUCT)
        return size;
    error_set(last_error(), "a struct is NULL, or its size is not set");
    return 0;
}

static void copy_fields(void *to, const void *from, size_t size)
{
    memcpy((char *)to + sizeof(size_t), (const char *)from + sizeof(size_t), size - sizeof(size_t));
}

int struct_write(void *theirs, const void *ours, size_t size)
{
    size_t their_size = size_of_theirs(theirs);
    if (!their_size)
        return -EINVAL;
    copy_fields(theirs, ours, their_size < size ? their_size : size);
    if (their_size > size)
        memset((char *)theirs + size, 0, their_size - size);
    return 0;
}

int struct_read(void *ours, const void *theirs, size_t size)
{
    memset(ours, 0, size);
    if (!theirs)
        return 0;
    size_t their_size = size_of_theirs(theirs);
    if (!their_size)
        return -EINVAL;
    for (size_t i = size; i < their_size; i++)
        if (((const char *)theirs)[i])
            return refuse(ENOTSUP, "an option is set that this version of Nacre does not have");
    copy_fields(ours, theirs, their_size < size ? their_size : size);
    return 0;
}
