// Uses each class of sde_lib.hpp, and prints what PAPI reads.
#include <papi.h>
#include <sde_lib.hpp>

#include <cstdlib>
#include <initializer_list>
#include <memory>

static int negated(int *value)
{
    return -*value;
}

int main()
{
    using papi_sde::PapiSde;
    PapiSde sde("cxx");
    long variable = 0;
    int argument = 4;
    char letter = 0;
    sde.register_counter("variable", PAPI_SDE_DELTA, variable);
    sde.register_counter_cb("callback", PAPI_SDE_INSTANT, negated, argument);
    std::unique_ptr<PapiSde::CreatedCounter> counter(sde.create_counter("counter", PAPI_SDE_DELTA));
    std::unique_ptr<PapiSde::Recorder> recorder(
        sde.create_recorder("values", sizeof(int), nullptr));
    std::unique_ptr<PapiSde::CountingSet> elements(sde.create_counting_set("set"));
    if (sde.register_counter("letter", 0, letter) != SDE_EINVAL || sde.create_counter("set", 0))
        return 1;

    int set = PAPI_NULL;
    PAPI_library_init(PAPI_VER_CURRENT);
    PAPI_create_eventset(&set);
    for (const char *name : {"sde:::cxx::variable", "sde:::cxx::callback", "sde:::cxx::counter",
                             "sde:::cxx::values:CNT", "sde:::cxx::set"})
        PAPI_add_named_event(set, name);
    PAPI_start(set);
    variable += 6;
    --++ ++(*counter += 10);
    recorder->record(1);
    for (int i = 0; i < 3; i++)
        elements->insert(2.5, 0);
    elements->remove(sizeof(double), 2.5, 0);
    long long values[5];
    PAPI_stop(set, values);
    auto *node = reinterpret_cast<cset_list_object_t *>(values[4]);
    printf("%lld %lld %lld %lld %u\n", values[0], values[1], values[2], values[3], node->count);
    std::free(node->ptr);
    std::free(node);
}
