// C++ functions of each kind. At -O0 none is inlined and at -O2 most are, under the same names.
#include "probe.h"

#define PROBE(name) probe(name, __LINE__)
#define CALL(name, call) (expect(name, __LINE__), call)

namespace physics
{
struct Pair {
    Pair()
    {
        PROBE("physics::Pair::Pair");
    }
    void compute(int, double) const
    {
        PROBE("physics::Pair::compute");
    }
    void operator<<(int)
    {
        PROBE("physics::Pair::operator<<");
    }
    void operator()(int)
    {
        PROBE("physics::Pair::operator()");
    }
};

template <typename T, int N> T scale(T value)
{
    PROBE("physics::scale<double, 3>");
    return value * N;
}

template <typename T> static void count(T)
{
    PROBE("physics::count<unsigned long>");
}

namespace
{
struct Hidden {
    void run()
    {
        PROBE("physics::Hidden::run");
    }
};
} // namespace

extern "C" inline void plain_c()
{
    PROBE("plain_c");
}

NOT_INLINED void step(int size)
{
    auto body = [&](int) { PROBE("physics::step::{lambda}"); };
    CALL("physics::step", body(size));
    CALL("physics::step", Hidden().run());
    CALL("physics::step", count(1UL));
    CALL("physics::step", plain_c());
}
} // namespace physics

int main(int argc, char **)
{
    physics::Pair pair;
    CALL("main", pair.compute(argc, 2));
    CALL("main", pair << argc);
    CALL("main", pair(argc));
    CALL("main", (physics::scale<double, 3>(argc)));
    physics::step(argc);
}
