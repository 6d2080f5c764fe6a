/* Reads and writes known amounts, in the working directory. */
#include "cases.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>
#include <wchar.h>

static char data[1 << 16];
static int ends[2];

/* The compiler cannot see it, so a fortified build calls the checking forms. */
static volatile size_t hundred = 100;

static int create(const char *name)
{
    int file = open(name, O_RDWR | O_CREAT | O_TRUNC, 0600);
    CHECK(file >= 0);
    return file;
}

static void put(int file, size_t size)
{
    CHECK(write(file, data, size) == (ssize_t)size);
}

static void forms(void)
{
    struct iovec parts[] = {{data, 40}, {data, 60}};
    int file = create("forms");
    put(file, 100);
    CHECK(pwrite(file, data, 100, 100) + writev(file, parts, 2) + pwritev(file, parts, 2, 0) ==
          300);
    CHECK(fsync(file) == 0 && fdatasync(file) == 0 && lseek(file, 0, SEEK_SET) == 0);
    CHECK(read(file, data, hundred) + pread(file, data, hundred, 0) + readv(file, parts, 2) == 300);
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0 && send(ends[0], data, 70, 0) == 70);
    CHECK(recv(ends[1], data, hundred, MSG_PEEK) == 70 && recv(ends[1], data, hundred, 0) == 70);
}

static void blocks(void)
{
    struct pollfd nothing = {.fd = -1};
    struct epoll_event event;
    poll(&nothing, hundred / 100, 30);
    ppoll(&nothing, hundred / 100, &(struct timespec){0, 30000000}, NULL);
    select(0, NULL, NULL, NULL, &(struct timeval){0, 30000});
    epoll_wait(epoll_create1(0), &event, 1, 30);
    CHECK(system("sleep 0.03") == 0);
    pid_t child = fork();
    if (child == 0)
        _exit(usleep(300000));
    waitpid(child, NULL, 0);
}

/* Each file gets a different power of two. */
static void descriptors(void)
{
    int file = create("closed");
    put(file, 1);
    close(file);
    CHECK(create("reused") == file);
    put(file, 2);
    dup2(create("tab\tand \033[31m"), file);
    put(file, 4);
    fclose(fdopen(file, "w"));
    CHECK(create("after stream") == file);
    put(file, 8);
    syscall(SYS_close, file);
    CHECK(create("after raw close") == file);
    usleep(5000);
    put(file, 16);
    dup2(create("inherited"), STDOUT_FILENO);
    execlp("head", "head", "-c", "32", "/dev/zero", NULL);
}

static void streams(void)
{
    FILE *file = fopen("lines", "w");
    for (int i = 0; i < 1000000; i++) {
        fprintf(file, "%07d", i);
        putc('\n', file);
    }
    CHECK(freopen("lines", "r", file));
    while (fgets(data, sizeof data, file)) {
    }
    fclose(file);
    file = popen("echo piped", "r");
    CHECK(fgets(data, sizeof data, file) && pclose(file) == 0);
    file = fopen("wide", "w");
    fwprintf(file, L"flushed at exit");
}

static void flood(void)
{
    int files[] = {create("even"), create("odd")};
    for (int i = 0; i < 200000; i++)
        put(files[i % 2], 1 + i % 2);
}

static void on_alarm(int number)
{
    if (write(ends[1], &number, 1) != 1)
        abort();
}

static void on_nothing(int number)
{
    (void)number;
}

static void ring_every(long period_us, void (*handler)(int), int flags)
{
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = handler, .sa_flags = flags}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, period_us}, {0, period_us}}, NULL);
}

static void signals(void)
{
    CHECK(pipe(ends) == 0);
    errno = E2BIG;
    put(ends[1], 1);
    CHECK(read(ends[0], data, 1) == 1 && errno == E2BIG);
    CHECK(write(999, data, 1) == -1 && errno == EBADF);
    ring_every(1000, on_nothing, 0);
    CHECK(read(ends[0], data, 1) == -1 && errno == EINTR);
    ring_every(200, on_alarm, SA_RESTART);
    int file = create("between signals");
    for (int i = 0; i < 500; i++) {
        CHECK(read(ends[0], data, 1) == 1);
        put(file, 1);
    }
    ring_every(0, on_nothing, 0);
}

static void *read_for_ever(void *unused)
{
    CHECK(read(ends[0], data, 1) < 0);
    return unused;
}

static void cancelled(void)
{
    pthread_t reader;
    void *result;
    CHECK(pipe(ends) == 0 && pthread_create(&reader, NULL, read_for_ever, NULL) == 0);
    compute(0.15);
    CHECK(pthread_cancel(reader) == 0 && pthread_join(reader, &result) == 0);
    CHECK(result == PTHREAD_CANCELED);
}

static void children(void)
{
    int file = create("parent"), other = create("child");
    put(file, 1);
    /* NOLINTBEGIN(clang-analyzer-*fork): programs do this. */
    if (vfork() == 0)
        _exit(dup2(other, file) < 0 || write(file, data, 100) < 0);
    /* NOLINTEND(clang-analyzer-*fork) */
    put(file, 2);
    if (fork() == 0)
        _exit(write(file, data, 4) < 0);
    for (int status; wait(&status) > 0;)
        CHECK(status == 0);
}

int main(int count, char **words)
{
    static const struct test_case cases[] = {CASE(forms) CASE(blocks) CASE(descriptors) CASE(
        streams) CASE(flood) CASE(signals) CASE(cancelled) CASE(children){0}};
    return run_case(words[count > 0], cases);
}
