/* What fixing each finding would gain. */
#include "report/overview.h"
#include "report/words.h"

static const char *const remedies[] = {
    [REMEDY_SHARE] = "sharing this work evenly",
    [REMEDY_PARALLELISE] = "running it on all threads",
    [REMEDY_REMOVE] = "doing without it",
    [REMEDY_UNLOCK] = "not having to wait for the lock there",
    [REMEDY_STAY_ON_CPU] = "staying on the CPU",
    [REMEDY_OWN_CORE] = "a core for each thread",
    [REMEDY_EQUAL_HOSTS] = "sharing the work by the hosts' speed",
};

static const double least_gain = 0.001; /* of the run */

const char *words_gain(const struct overview *overview, const struct finding *finding)
{
    if (finding->remedy == REMEDY_NONE)
        return "";
    if (finding->gain < least_gain * overview->seconds)
        return heap_printf("%s would not by itself shorten the run", remedies[finding->remedy]);
    return heap_printf("%s would save %s, %s of the run", remedies[finding->remedy],
                       words_seconds(finding->gain), words_share(finding->gain, overview->seconds));
}
