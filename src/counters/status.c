#include "counters/status.h"

#include <errno.h>
#include <stdbool.h>

const char *counter_status_text(int status)
{
    static const char *const texts[] = {
        [-COUNTER_OK] = "no error",
        [-COUNTER_INVALID] = "invalid argument",
        [-COUNTER_NO_MEMORY] = "out of memory",
        [-COUNTER_SYSTEM] = "a system call failed",
        [-COUNTER_NOT_CAPABLE] = "its component cannot count in this way",
        [-COUNTER_LOST] = "the counter has gone",
        [-COUNTER_NO_EVENT] = "this machine has no such event",
        [-COUNTER_CONFLICT] = "it cannot be counted together with the others",
        [-COUNTER_NOT_RUNNING] = "the set is not running",
        [-COUNTER_RUNNING] = "the set is running",
        [-COUNTER_NOT_PERMITTED] = "permission denied",
        [-COUNTER_NO_COMPONENT] = "there is no such component",
        [-COUNTER_UNSUPPORTED] = "the kernel does not support it",
        [-COUNTER_BAD_MASK] = "a unit mask or modifier is wrong or missing",
        [-COUNTER_TOO_MANY] = "too many files are open",
        [-COUNTER_DISABLED] = "its component is disabled",
    };
    bool is_known = status <= 0 && status >= COUNTER_DISABLED && texts[-status];
    return is_known ? texts[-status] : "unknown error";
}

int counter_status_of_errno(int error)
{
    switch (error) {
    case EACCES:
    case EPERM:
    case EROFS:
        return COUNTER_NOT_PERMITTED;
    case ENOENT:
        return COUNTER_NO_EVENT;
    case ENODEV:
    case ENOSYS:
    case EOPNOTSUPP:
        return COUNTER_UNSUPPORTED;
    case EBUSY:
    case ENOSPC:
        return COUNTER_CONFLICT;
    case EINVAL:
    case ESRCH:
        return COUNTER_INVALID;
    case ENOMEM:
        return COUNTER_NO_MEMORY;
    case EMFILE:
    case ENFILE:
        return COUNTER_TOO_MANY;
    default:
        return COUNTER_SYSTEM;
    }
}
