/* An allocator that locks, and reads a file while it holds its lock for the first time. */
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void *__libc_malloc(size_t size);

void *malloc(size_t size)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static char setting[1];
    pthread_mutex_lock(&lock);
    if (!*setting) {
        int file = open("/proc/self/stat", O_RDONLY);
        if (read(file, setting, 1) != 1)
            abort();
        close(file);
    }
    void *block = __libc_malloc(size);
    pthread_mutex_unlock(&lock);
    return block;
}

__attribute__((constructor)) static void allocate_early(void)
{
    char *volatile text = strdup("early");
    free(text);
}
