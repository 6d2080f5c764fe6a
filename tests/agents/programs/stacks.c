/* Builds the stack that each argument describes, such as "red_run:f.g/blue_hidden/sleep". A step is
 * a function of runtime.c with its names, or one of the table below. The runtimes are loaded only
 * when they are first needed. */
#include "../../cpu_time.h"
#include "runtime.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
#ifdef WITH_MPI
#include <mpi.h>
#endif

#define STEP static __attribute__((noinline)) void
#define NO_TAIL_CALL() __asm__ volatile("" ::: "memory")

STEP descend(const void *text);

static const char *program;
static pthread_t threads[8];
static int thread_count;

static void *find(const char *name)
{
    char library[64];
    snprintf(library, sizeof library, "lib%.*s.so", (int)strcspn(name, "_"), name);
    void *handle = dlopen(library, RTLD_NOW), *found = handle ? dlsym(handle, name) : NULL;
    if (!found) {
        fprintf(stderr, "%s\n", dlerror());
        exit(1);
    }
    return found;
}

STEP do_sleep(const char *milliseconds, const char *rest)
{
    usleep(1000 * strtol(milliseconds, NULL, 10));
    descend(rest);
    NO_TAIL_CALL();
}

STEP do_burn(const char *milliseconds, const char *rest)
{
    (void)rest;
    FOR_CPU_SECONDS (strtod(milliseconds, NULL) / 1e3)
        for (volatile int i = 0; i < 200000; i++)
            continue;
}

/* Until a sample has hit this very function. */
STEP do_sampled(const char *counter, const char *rest)
{
    (void)rest;
    const volatile unsigned *samples = find(counter);
    for (unsigned before = *samples; *samples == before;)
        continue;
}

static void *start_thread(void *rest)
{
    descend(rest);
    return NULL;
}

/* The new thread takes the rest of the steps, while this one computes. */
STEP do_thread(const char *milliseconds, const char *rest)
{
    pthread_create(&threads[thread_count++], NULL, start_thread, (void *)rest);
    do_burn(milliseconds, "");
}

STEP do_join(const char *unused, const char *rest)
{
    (void)unused, (void)rest;
    while (thread_count > 0)
        pthread_join(threads[--thread_count], NULL);
}

STEP do_fork(const char *unused, const char *rest)
{
    (void)unused;
    if (fork() == 0) {
        descend(rest);
        _exit(0);
    }
    wait(NULL);
}

STEP do_exec(const char *unused, const char *rest)
{
    (void)unused;
    execve(program, (char *[]){(char *)program, (char *)rest, NULL}, (char *[]){NULL});
}

#ifdef WITH_MPI
STEP do_barrier(const char *unused, const char *rest)
{
    (void)unused, (void)rest;
    MPI_Barrier(MPI_COMM_WORLD);
    NO_TAIL_CALL();
}

STEP do_rank(const char *number, const char *rest)
{
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == strtol(number, NULL, 10))
        descend(rest);
}
#endif

static const struct {
    const char *name;
    void (*take)(const char *operand, const char *rest);
} steps[] = {
    {"sleep", do_sleep},     {"burn", do_burn}, {"sampled", do_sampled}, {"thread", do_thread},
    {"fork", do_fork},       {"exec", do_exec}, {"join", do_join},
#ifdef WITH_MPI
    {"barrier", do_barrier}, {"rank", do_rank},
#endif
};

STEP descend(const void *text)
{
    char name[32] = "", operand[128] = "";
    if (sscanf(text, "%31[^:/]:%127[^/]", name, operand) < 1)
        return;
    const char *rest = (const char *)text + strcspn(text, "/");
    rest += *rest == '/';
    size_t i = 0, count = sizeof steps / sizeof *steps;
    while (i < count && strcmp(name, steps[i].name) != 0)
        i++;
    if (i < count)
        steps[i].take(operand, rest);
    else if (strcmp(rest, "usleep") == 0) /* with no native frame between */
        ((runner *)find(name))(operand, (void (*)(const void *))dlsym(RTLD_DEFAULT, rest), NULL);
    else
        ((runner *)find(name))(operand, descend, rest);
    __asm__ volatile("" ::: "memory", "rbx"); /* it saves that, where an agent can find it */
}

int main(int argc, char **argv)
{
    program = argv[0];
#ifdef WITH_MPI
    MPI_Init(&argc, &argv);
#endif
    for (int i = 1; i < argc; i++)
        descend(argv[i]);
    do_join("", "");
#ifdef WITH_MPI
    MPI_Finalize();
#endif
    return 0;
}
