#include <stdio.h>
#include <time.h>

#ifndef SECONDS
#define SECONDS 0.125
#endif

static volatile double sum;

static __attribute__((used)) void never_called(void)
{
    puts("a trade secret");
}

static inline __attribute__((always_inline)) void add_up(void)
{
    for (int i = 0; i < 1000000; i++)
        sum += i; /* </script><script>window.wasRun = true</script><!-- */
}

int main(void)
{
    while (clock() < (clock_t)(SECONDS * CLOCKS_PER_SEC))
        add_up();
}
