/* An interpreter for a toy language. It knows nothing of Nacre. See docs/agents.md. */
#include "toy.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { MOST_INSTRUCTIONS = 1000 };

struct toy_activation *volatile toy_current;

static struct toy_instruction script[MOST_INSTRUCTIONS];
static unsigned length;

static _Noreturn void stop(const char *what, const char *name)
{
    fprintf(stderr, "toy: %s %s\n", what, name);
    exit(1);
}

static const struct toy_instruction *find(const char *name)
{
    for (unsigned i = 0; i < length; i++)
        if (script[i].operation == TOY_DEF && strcmp(script[i].operand, name) == 0)
            return &script[i];
    stop("there is no function", name);
}

static __attribute__((noinline)) void compute(long milliseconds)
{
    for (clock_t end = clock() + milliseconds * (CLOCKS_PER_SEC / 1000); clock() < end;)
        for (volatile int i = 0; i < 100000; i++)
            continue;
}

/* A built-in function that calls back into the language. */
static __attribute__((noinline)) void twice(const struct toy_instruction *function)
{
    for (volatile int i = 0; i < 2; i++)
        toy_evaluate(function);
}

/* The fences keep the compiler from moving stores, so a signal never finds an entry unset. */
__attribute__((noinline)) void toy_evaluate(const struct toy_instruction *start)
{
    struct toy_activation self = {toy_current, 1, {start}};
    atomic_signal_fence(memory_order_seq_cst);
    toy_current = &self;
    while (self.depth > 0) {
        const struct toy_instruction *at = ++self.at[self.depth - 1];
        atomic_signal_fence(memory_order_seq_cst);
        if (at->operation == TOY_CALL) {
            if (self.depth == sizeof self.at / sizeof *self.at)
                stop("too deep in", at->operand);
            self.at[self.depth] = find(at->operand);
            atomic_signal_fence(memory_order_seq_cst);
            self.depth++;
        } else if (at->operation == TOY_TWICE) {
            twice(find(at->operand));
        } else if (at->operation == TOY_COMPUTE) {
            compute(strtol(at->operand, NULL, 10));
        } else if (at->operation == TOY_SLEEP) {
            usleep(1000 * strtol(at->operand, NULL, 10));
        } else {
            self.depth--;
        }
    }
    toy_current = self.outer;
}

static enum toy_operation operation_named(const char *word)
{
    static const char *const words[] = {"def", "call", "twice", "compute", "sleep", "end"};
    for (enum toy_operation operation = TOY_DEF; operation <= TOY_END; operation++)
        if (strcmp(word, words[operation]) == 0)
            return operation;
    stop("there is no operation", word);
}

static void load(const char *path)
{
    FILE *in = fopen(path, "r");
    if (!in)
        stop("cannot open", path);
    char text[256], word[16];
    const char *function = "", *file = realpath(path, NULL);
    for (unsigned line = 1; fgets(text, sizeof text, in); line++) {
        struct toy_instruction *next = &script[length];
        if (sscanf(text, "%15s %31s", word, next->operand) < 1 || *word == '#')
            continue;
        if (++length == MOST_INSTRUCTIONS)
            stop("too many lines in", path);
        next->operation = operation_named(word);
        function = next->operation == TOY_DEF ? next->operand : function;
        next->function = function;
        next->file = file ? file : path;
        next->line = line;
    }
    fclose(in);
}

int main(int argc, char **argv)
{
    if (argc != 2)
        stop("usage: toy", "SCRIPT");
    load(argv[1]);
    toy_evaluate(find("script"));
    return 0;
}
