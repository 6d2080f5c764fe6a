/* Relies on the language's runtime and the loader, and brings its own malloc. The argument names
 * the case. Each prints what it sees, and calls `work`. */
#include "work.h"

#include <atomic>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <dlfcn.h>
#include <pthread.h>
#include <stdexcept>
#include <unistd.h>

DEFINE_WORK(work, 120)
DEFINE_WORK(brief_work, 0.02)

/* Like most allocators, it must not be entered from a signal handler, and it locks and sleeps. */
static __thread bool is_allocating;
static pthread_mutex_t heap_lock = PTHREAD_MUTEX_INITIALIZER;
alignas(16) static char heap[64 << 20];
static size_t heap_used;
static std::atomic<bool> is_slow;

extern "C" void *malloc(size_t size) noexcept
{
    if (is_allocating)
        abort();
    is_allocating = true;
    pthread_mutex_lock(&heap_lock);
    char *block = heap + heap_used + 16;
    heap_used += (size + 31) / 16 * 16;
    if (heap_used > sizeof heap)
        abort();
    memcpy(block - 16, &size, sizeof size);
    if (is_slow) {
        brief_work();
        usleep(0);
    }
    pthread_mutex_unlock(&heap_lock);
    is_allocating = false;
    return block;
}

extern "C" void free(void *) noexcept
{
}

extern "C" void *calloc(size_t count, size_t size) noexcept
{
    void *(*volatile allocate)(size_t) = malloc;
    return allocate(count * size);
}

extern "C" void *realloc(void *old, size_t size) noexcept
{
    size_t old_size = 0;
    if (old)
        memcpy(&old_size, static_cast<char *>(old) - 16, sizeof old_size);
    void *block = malloc(size);
    return old ? memcpy(block, old, old_size < size ? old_size : size) : block;
}

static void *allocate_often(void *unused)
{
    static void *volatile kept;
    for (int i = 0; i < 200; i++)
        kept = malloc(i + 1);
    return kept ? unused : nullptr;
}

static void own_malloc()
{
    is_slow = true;
    pthread_t threads[3];
    for (pthread_t &thread : threads)
        pthread_create(&thread, nullptr, allocate_often, nullptr);
    for (pthread_t thread : threads)
        pthread_join(thread, nullptr);
    work();
}

static std::atomic<int> destroyed;

struct counted {
    ~counted()
    {
        destroyed++;
    }
};

__attribute__((noinline)) static void throw_from(int depth)
{
    counted object;
    if (depth == 0)
        throw std::runtime_error("bottom");
    throw_from(depth - 1);
}

/* Cancellation unwinds through the recorder's wrappers too. */
static void *sleep_with_object(void *unused)
{
    counted object;
    sleep(100);
    return unused;
}

static void exceptions()
{
    int caught = 0;
    for (int i = 0; i < 3000; i++)
        try {
            throw_from(i % 16);
        } catch (const std::exception &) {
            caught++;
        }
    pthread_t thread;
    pthread_create(&thread, nullptr, sleep_with_object, nullptr);
    pthread_cancel(thread);
    pthread_join(thread, nullptr);
    work();
    printf("%d %d\n", caught, destroyed.load());
}

/* It uses nearly half of the smallest stack that there is, and libc takes a quarter. */
static void *work_near_the_end(void *unused)
{
    volatile char filler[7 << 10];
    filler[0] = 0;
    usleep(1);
    work();
    return filler[0] ? nullptr : unused;
}

static void small_stack()
{
    brief_work(); /* binds their symbols, which needs a large stack */
    usleep(1);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 16384);
    pthread_t thread;
    printf("%d\n", pthread_create(&thread, &attributes, work_near_the_end, nullptr));
    pthread_join(thread, nullptr);
}

/* The library lies in a folder that only the program's RUNPATH names. */
static void runpath()
{
    void *library = dlopen("libplugin.so", RTLD_NOW);
    if (!library)
        exit(1);
    reinterpret_cast<void (*)()>(dlsym(library, "run"))();
    printf("%d\n", dlclose(library));
    work();
}

int main(int argc, char **argv)
{
    CASE(own_malloc);
    CASE(exceptions);
    CASE(small_stack);
    CASE(runpath);
    return 0;
}
