/* A mock of a language runtime. It is built twice, so that two agents can meet on one stack. */
#pragma once

#include <pthread.h>
#include <stdint.h>

#define JOINED_(a, b) a##_##b
#define JOINED(a, b) JOINED_(a, b)
#define QUOTED_(word) #word
#define QUOTED(word) QUOTED_(word)
#ifndef COLOUR
#define COLOUR red
#endif
#define OWN(name) JOINED(COLOUR, name)

/* A function's name lies on the stack, so its address soon serves another. Its line is the length
 * of that name. */
struct activation {
    const struct activation *outer;
    uint32_t count;
    char (*names)[16]; /* outermost first */
};

/* Each runs `body` under the functions that a text such as "f.g" names. */
typedef void runner(const char *names, void (*body)(const void *), const void *argument);

struct lock {
    pthread_mutex_t mutex;
    pthread_cond_t condition;
    int is_taken;
};
