/* C functions that optimisers inline, clone and split. */
#include "probe.h"

#define PROBE() probe(__func__, __LINE__)
#define CALL(call) (expect(__func__, __LINE__), call)

static volatile int sink;

static INLINED void innermost(void)
{
    PROBE();
}

static INLINED void middle(void)
{
    sink++;
    CALL(innermost());
}

static NOT_INLINED void cloned(int constant, const int *unused)
{
    (void)unused;
    sink += constant;
    CALL(middle());
}

static NOT_INLINED __attribute__((cold)) void rarely(void)
{
    sink--;
}

NOT_INLINED void with_cold_part(int count);
void with_cold_part(int count)
{
    if (count > 0) {
        rarely();
        PROBE();
        sink += 2;
    }
    sink++;
}

/* GCC splits off all but the test, and inlines that. */
static inline void split(int count)
{
    if (count < 0)
        return;
    sink += count * sink;
    sink += count * sink;
    sink += count * sink;
    PROBE();
}

/* GCC splits this too, and then inlines both halves. */
static inline void rejoined(int count)
{
    if (count < 0)
        return;
    sink -= count * sink;
    sink -= count * sink;
    sink -= count * sink;
    PROBE();
}
void (*const kept_whole)(int) = rejoined;

static inline void recursive(int depth)
{
    if (depth > 0)
        CALL(recursive(depth - 1));
    else
        PROBE();
    sink++;
}

NOT_INLINED void not_fortran_(void);
void not_fortran_(void)
{
    PROBE();
}

int main(int argc, char **argv)
{
    (void)argv;
    CALL(cloned(7, &argc));
    CALL(with_cold_part(argc));
    CALL(split(argc));
    CALL(split(sink & 1));
    CALL(rejoined(argc));
    CALL(recursive(argc + 8));
    CALL(not_fortran_());
    return 0;
}
