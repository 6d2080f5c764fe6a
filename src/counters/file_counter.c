#include "counters/file_counter.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { CHUNK_BYTES = 2048 };

ssize_t read_own(int descriptor, void *buffer, size_t size, off_t offset)
{
    return own_read(offset < 0 ? syscall(SYS_read, descriptor, buffer, size)
                               : syscall(SYS_pread64, descriptor, buffer, size, offset));
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool read_number(const char *line, const struct file_counter *counter, uint64_t *value)
{
    line += strspn(line, " ");
    size_t key_length = strlen(counter->key);
    if (strncmp(line, counter->key, key_length) != 0)
        return false;
    line += key_length;
    for (uint64_t column = 0; column <= counter->column; column++) {
        line += strspn(line, " \t");
        if (!is_digit(*line))
            return false;
        for (*value = 0; is_digit(*line); line++)
            *value = *value * 10 + (*line - '0');
    }
    return true;
}

bool file_counters_read(int descriptor, const struct file_counter *counters, size_t count,
                        uint64_t *values)
{
    size_t found = 0;
    for (off_t offset = 0; found < count;) {
        char chunk[CHUNK_BYTES], *line = chunk, *end;
        ssize_t got = read_own(descriptor, chunk, sizeof chunk, offset);
        if (got < 0)
            return false;
        for (; found < count && (end = memchr(line, '\n', chunk + got - line)); line = end + 1) {
            *end = '\0';
            for (size_t i = 0; i < count; i++) {
                uint64_t value;
                if (read_number(line, &counters[i], &value)) {
                    values[i] = value;
                    found++;
                }
            }
        }
        if (line == chunk) {
            errno = ENOENT;
            return false;
        }
        offset += line - chunk;
    }
    return true;
}

static int open_to_read(const char *path)
{
    return (int)syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
}

bool file_counter_peek(const struct file_counter *counter, uint64_t *value)
{
    int descriptor = open_to_read(counter->path);
    if (descriptor < 0)
        return false;
    bool is_read = file_counters_read(descriptor, counter, 1, value);
    syscall(SYS_close, descriptor);
    return is_read;
}

uint64_t file_counter_growth(const struct file_counter *counter, uint64_t before, uint64_t now)
{
    if (now >= before)
        return now - before;
    return counter->wrap >= before ? counter->wrap - before + now : 0;
}

bool read_first_line(const char *path, char *text, size_t size)
{
    *text = '\0';
    int descriptor = open_to_read(path);
    if (descriptor < 0)
        return false;
    ssize_t got = read_own(descriptor, text, size - 1, 0);
    syscall(SYS_close, descriptor);
    text[got > 0 ? got : 0] = '\0';
    text[strcspn(text, "\n")] = '\0';
    return got > 0;
}
