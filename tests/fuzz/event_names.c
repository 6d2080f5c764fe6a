/* What users give to -e. */
#include "fuzz.h"

#include "cli/commands.h"
#include "cli/event_names.h"

#include <string.h>

/* The command's own is beside its main. */
int complain(int status, const char *format, ...)
{
    (void)format;
    return status;
}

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
