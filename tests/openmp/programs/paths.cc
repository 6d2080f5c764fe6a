// Regions in a method, a template and a lambda.
#include <unistd.h>

#define NOINLINE __attribute__((noinline))
#define STAY() __asm__ volatile("" ::: "memory")
#define REGION()                                                                                   \
    _Pragma("omp parallel num_threads(2)")                                                         \
    {                                                                                              \
        usleep(100);                                                                               \
        STAY();                                                                                    \
    }                                                                                              \
    STAY()

namespace grid
{
struct Mesh {
    NOINLINE void refine()
    {
        REGION();
    }
};
} // namespace grid

template <int N> NOINLINE void relax()
{
    REGION();
}

int main()
{
    grid::Mesh().refine();
    relax<3>();
    [] { REGION(); }();
}
