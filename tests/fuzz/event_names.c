/* What users give to -e. */
#include "fuzz.h"

#include "cli/commands.h"
#include "cli/event_names.h"
#include "report/nearest.h"

#include <string.h>

enum { MOST_COMPARED = 4 };

/* The command's own is beside its main. */
int complain(int status, const char *format, ...)
{
    (void)format;
    return status;
}

/* Comparing a wrong name with all the right ones would take most of the time. */
/* NOLINTBEGIN(*reserved-identifier) */
__typeof__(words_nearest) __real_words_nearest, __wrap_words_nearest;

const char *__wrap_words_nearest(const char *wanted, const char *const *names, size_t count)
{
    return __real_words_nearest(wanted, names, count < MOST_COMPARED ? count : MOST_COMPARED);
}
/* NOLINTEND(*reserved-identifier) */

static void resolve(void *context)
{
    const struct input *input = context;
    event_array events = {0};
    name_array sde_names = {0};
    size_t size = input->end - input->at;
    events_resolve(memcpy(NEW(char, size + 1), input->at, size), &events, &sde_names);
    EACH (named, events) {
        const struct counter_event *again;
        REQUIRE(event_find(named->event->name, &again) == COUNTER_OK && again == named->event);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_guarded(resolve, data, size);
    return 0;
}
