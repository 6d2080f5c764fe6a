#include "counters/support.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { PAGE = 4096 };

static char *fresh_pages(size_t count)
{
    char *pages =
        mmap(NULL, count * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED)
        abort();
    madvise(pages, count * PAGE, MADV_NOHUGEPAGE);
    return pages;
}

__attribute__((no_sanitize("address"))) void touch_pages(size_t count)
{
    volatile char *pages = fresh_pages(count);
    for (size_t i = 0; i < count; i++)
        pages[i * PAGE] = 1;
    munmap((char *)pages, count * PAGE);
}

void have_kernel_touch_pages(size_t count)
{
    char *pages = fresh_pages(count);
    int zeros = open("/dev/zero", O_RDONLY);
    for (size_t i = 0; i < count; i++)
        syscall(SYS_read, zeros, pages + i * PAGE, 1);
    close(zeros);
    munmap(pages, count * PAGE);
}

static long long cpu_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

void burn_cpu(long long ns)
{
    for (long long end = cpu_ns() + ns; cpu_ns() < end;)
        for (volatile int i = 0; i < 20000; i++)
            continue;
}

const struct counter_event *event_named(const char *name)
{
    const struct counter_event *event = NULL;
    assert_ok(event_find(name, &event));
    return event;
}

struct event_set *set_of_names(const struct counter_options *options, const char *const *names)
{
    struct event_set *set = event_set_create();
    if (options)
        assert_ok(event_set_configure(set, options));
    for (; *names; names++)
        assert_ok(event_set_add(set, event_named(*names)));
    return set;
}

long long finish(struct event_set *set)
{
    long long value = -1;
    assert_ok(event_set_stop(set, &value));
    event_set_destroy(set);
    return value;
}

bool succeeds_in_child(bool (*function)(void *), void *argument)
{
    fflush(NULL);
    pid_t child = fork();
    if (child == 0) {
        setenv("CMOCKA_TEST_ABORT", "1", true);
        bool succeeded = function(argument);
        _exit(!succeeded);
    }
    int status = -1;
    return waitpid(child, &status, 0) == child && status == 0;
}
