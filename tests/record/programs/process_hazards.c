/* Starts and ends threads and processes in every way, and takes away what a recorder might rely on.
 * The argument names the case. Each prints what it sees, and has `work` called somewhere. */
#include "work.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <threads.h>
#include <unistd.h>

DEFINE_WORK(work, 120)
DEFINE_WORK(brief_work, 0.5)
DEFINE_WORK(parent_work, 60)

static char *self;

static void wait_for_child(void)
{
    int status;
    wait(&status);
    printf("status %d\n", status);
}

static void forked(void)
{
    parent_work();
    if (fork() == 0) {
        work();
        _exit(3);
    }
    wait_for_child();
    parent_work();
}

/* No fork handler runs, so the child has the parent's log mapped and must leave it alone. */
static void raw_fork(void)
{
    if (syscall(SYS_fork) == 0) {
        for (int i = 0; i < 100; i++)
            usleep(1);
        exit(0);
    }
    wait_for_child();
    work();
}

static void vforked(void)
{
    if (vfork() == 0) { /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */
        execle(self, self, "work", NULL, (char *[]){NULL});
        _exit(1);
    }
    wait_for_child();
}

static void failed_exec(void)
{
    printf("%d\n", execlp("/no/such/program", "program", NULL));
    work();
}

static void spawned(void)
{
    posix_spawn(NULL, self, NULL, NULL, (char *[]){self, "work", NULL}, (char *[]){"A=1", NULL});
    wait_for_child();
}

static void through_shell(void)
{
    char command[4096];
    snprintf(command, sizeof command, "'%s' work", self);
    clearenv();
    printf("%d %d\n", system(command), environ == NULL || *environ == NULL);
}

/* A timer's signal that outlived an exec would kill one of these images. */
static void exec_chain(const char *left)
{
    char next[16];
    long count = strtol(left, NULL, 10);
    brief_work();
    snprintf(next, sizeof next, "%ld", count - 1);
    clearenv();
    execl(self, self, count ? "exec_chain" : "work", next, NULL);
}

static void *work_briefly(void *unused)
{
    brief_work();
    return unused;
}

static void short_threads(void)
{
    for (int i = 0; i < 500; i++) {
        pthread_t threads[2];
        for (int j = 0; j < 2; j++)
            pthread_create(&threads[j], NULL, work_briefly, NULL);
        for (int j = 0; j < 2; j++)
            pthread_join(threads[j], NULL);
    }
    work();
}

static int work_and_return(void *unused)
{
    (void)unused;
    work();
    return 7;
}

static void c11_thread(void)
{
    thrd_t thread;
    int result;
    thrd_create(&thread, work_and_return, NULL);
    thrd_join(thread, &result);
    printf("%d\n", result);
}

static void *work_and_exit(void *unused)
{
    (void)unused;
    work();
    exit(0);
}

static void main_thread_ends_first(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, work_and_exit, NULL);
    pthread_exit(NULL);
}

static void *work_for_ever(void *started)
{
    work();
    pthread_barrier_wait(started);
    for (;;)
        brief_work();
}

static void exit_with_threads_alive(void)
{
    static pthread_barrier_t started;
    pthread_t thread;
    pthread_barrier_init(&started, NULL, 2);
    pthread_create(&thread, NULL, work_for_ever, &started);
    pthread_barrier_wait(&started);
}

static void *read_a_byte(void *unused)
{
    char byte;
    int descriptor = open("/dev/zero", O_RDONLY);
    (void)!read(descriptor, &byte, 1);
    return unused;
}

/* Nothing orders these threads but time. */
static void detached_threads(void)
{
    for (int i = 0; i < 5; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, read_a_byte, NULL);
        pthread_detach(thread);
        usleep(10000);
    }
}

static void *fork_children(void *unused)
{
    for (int i = 0; i < 20; i++) {
        pthread_t thread;
        pid_t child = fork();
        pthread_create(&thread, NULL, work_briefly, NULL);
        pthread_join(thread, NULL);
        if (child == 0)
            _exit(0);
        waitpid(child, NULL, 0);
    }
    return unused;
}

static void fork_among_threads(void)
{
    pthread_t threads[3];
    for (int i = 0; i < 3; i++)
        pthread_create(&threads[i], NULL, fork_children, NULL);
    work();
    for (int i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
}

/* Enough records for the log to need new chunks. */
static void nap_often(void)
{
    for (int i = 0; i < 900; i++)
        usleep(0);
}

static void closed_descriptors(void)
{
    printf("first free %d\n", open("/dev/null", O_RDONLY));
    for (int descriptor = 3; descriptor < 1024; descriptor++)
        close(descriptor);
    printf("%d\n", chdir("/"));
    nap_often();
    work();
    printf("first free %d\n", open("/dev/null", O_RDONLY));
}

static void no_descriptors_for_a_while(void)
{
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, limit.rlim_max});
    nap_often();
    setrlimit(RLIMIT_NOFILE, &limit);
    work();
}

static void small_files_only(void)
{
    work();
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){4096, 4096});
    nap_often();
    puts("still here");
}

static void nap_for_long(void)
{
    for (int i = 0; i < 10000; i++)
        usleep(0);
}

extern int MPI_Init(int *, char ***) __attribute__((weak));

static void look_for_mpi(void)
{
    printf("pending error %d\n", dlerror() != NULL);
    printf("weak %d, by name %d\n", MPI_Init != NULL, dlsym(RTLD_DEFAULT, "MPI_Init") != NULL);
    work();
}

/* The second library is likely to get the first one's addresses. */
static void reloaded(char **libraries)
{
    for (; *libraries; libraries++) {
        void *library = dlopen(*libraries, RTLD_NOW);
        ((void (*)(void))dlsym(library, "run"))();
        dlclose(library);
    }
}

/* As UCX does while it puts its hooks into libc, but with a trap in place of its loop. */
static void patched_mmap(void)
{
    enum { TRAP = 0xcc };
    unsigned char *code = dlsym(dlopen("libc.so.6", RTLD_LAZY), "mmap"), first = *code;
    mprotect(code - (size_t)code % 4096, 4096, PROT_READ | PROT_WRITE | PROT_EXEC);
    *code = TRAP;
    work();
    *code = first;
}

/* libc's headers forbid these, but libc and the kernel do not. */
static void null_arguments(void)
{
    static void *volatile null;
    static pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;
    /* NOLINTBEGIN(clang-analyzer-core.NonNullParamChecker) */
    printf("%d ", execve(null, null, null));
    printf("%d\n", pthread_rwlock_timedrdlock(&lock, null));
    /* NOLINTEND(clang-analyzer-core.NonNullParamChecker) */
    work();
}

static void raw_exit(void)
{
    work();
    syscall(SYS_exit_group, 0);
}

int main(int argc, char **argv)
{
    self = argv[0];
    if (argc > 1 && strcmp(argv[1], "exec_chain") == 0)
        exec_chain(argc > 2 ? argv[2] : "100");
    if (argc > 1 && strcmp(argv[1], "reloaded") == 0)
        reloaded(argv + 2);
    CASE(work);
    CASE(forked);
    CASE(patched_mmap);
    CASE(raw_exit);
    CASE(null_arguments);
    CASE(raw_fork);
    CASE(vforked);
    CASE(failed_exec);
    CASE(spawned);
    CASE(through_shell);
    CASE(short_threads);
    CASE(c11_thread);
    CASE(main_thread_ends_first);
    CASE(exit_with_threads_alive);
    CASE(detached_threads);
    CASE(fork_among_threads);
    CASE(closed_descriptors);
    CASE(no_descriptors_for_a_while);
    CASE(small_files_only);
    CASE(nap_for_long);
    CASE(look_for_mpi);
    return 0;
}
