/* The words for error codes, and what happens when a call fails. */
#include "papi/library.h"

#include <errno.h>
#include <stdlib.h>

static const char *const messages[PAPI_NUM_ERRORS] = {
    [PAPI_OK] = "No error",
    [-PAPI_EINVAL] = "Invalid argument",
    [-PAPI_ENOMEM] = "Out of memory",
    [-PAPI_ESYS] = "A call to the system failed",
    [-PAPI_ECMP] = "The component cannot do that",
    [-PAPI_ECLOST] = "The counters have been lost",
    [-PAPI_EBUG] = "Internal error",
    [-PAPI_ENOEVNT] = "No such event, or not on this machine",
    [-PAPI_ECNFLCT] = "The event conflicts with those in the set",
    [-PAPI_ENOTRUN] = "The event set is not running",
    [-PAPI_EISRUN] = "The event set is running",
    [-PAPI_ENOEVST] = "No such event set",
    [-PAPI_ENOTPRESET] = "No such preset",
    [-PAPI_ENOCNTR] = "The hardware has no counters",
    [-PAPI_EMISC] = "Unspecified error",
    [-PAPI_EPERM] = "Not permitted",
    [-PAPI_ENOINIT] = "PAPI_library_init has not been called",
    [-PAPI_ENOCMP] = "No such component, or the event set has none yet",
    [-PAPI_ENOSUPP] = "Not supported",
    [-PAPI_ENOIMPL] = "Not implemented",
    [-PAPI_EBUF] = "The buffer is too small",
    [-PAPI_EINVAL_DOM] = "The event set cannot count in that domain",
    [-PAPI_EATTR] = "A unit mask or modifier is wrong or missing",
    [-PAPI_ECOUNT] = "Too many events",
    [-PAPI_ECOMBO] = "These features do not go together",
    [-PAPI_ECMP_DISABLED] = "The event's component is disabled",
    [-PAPI_EDELAY_INIT] = "The component is not initialised yet",
    [-PAPI_EMULPASS] = "The event needs more than one pass",
    [-PAPI_PARTIAL] = "The component is partly disabled",
};

static int act_on_level(int error);

static __thread int latest_error;
static int debug_level = PAPI_QUIET;
static PAPI_debug_handler_t debug_handler = act_on_level;

char *PAPI_strerror(int error)
{
    return error <= 0 && error > -PAPI_NUM_ERRORS ? (char *)messages[-error] : NULL;
}

void PAPI_perror(const char *prefix)
{
    bool has_prefix = prefix && *prefix;
    fprintf(stderr, "%s%s%s\n", has_prefix ? prefix : "", has_prefix ? ": " : "",
            PAPI_strerror(latest_error));
}

static int act_on_level(int error)
{
    int level = __atomic_load_n(&debug_level, __ATOMIC_RELAXED);
    if (level == PAPI_QUIET || error >= 0 || !PAPI_strerror(error))
        return error;
    fprintf(stderr, "PAPI error %d: %s\n", error, PAPI_strerror(error));
    if (level == PAPI_VERB_ESTOP)
        exit(-error);
    return error;
}

int report_error(int error)
{
    int cause = errno; /* PAPI_ESYS promises it */
    PAPI_debug_handler_t handler = __atomic_load_n(&debug_handler, __ATOMIC_RELAXED);
    latest_error = error;
    if (handler)
        error = handler(error);
    errno = cause;
    return error;
}

int set_debug_option(PAPI_option_t *argument)
{
    if (argument->debug.level < PAPI_QUIET || argument->debug.level > PAPI_VERB_ESTOP)
        return PAPI_EINVAL;
    __atomic_store_n(&debug_level, argument->debug.level, __ATOMIC_RELAXED);
    __atomic_store_n(&debug_handler, argument->debug.handler, __ATOMIC_RELAXED);
    return PAPI_OK;
}

int get_debug_option(PAPI_option_t *argument)
{
    argument->debug.level = __atomic_load_n(&debug_level, __ATOMIC_RELAXED);
    argument->debug.handler = __atomic_load_n(&debug_handler, __ATOMIC_RELAXED);
    return PAPI_OK;
}

int PAPI_set_debug(int level)
{
    PAPI_option_t option;
    get_debug_option(&option);
    option.debug.level = level;
    return reported(set_debug_option(&option));
}
