#include <stdio.h>
#include <time.h>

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
    while (clock() < CLOCKS_PER_SEC / 8)
        add_up();
}
