/* What the functions of the counters library return. The numbers are those of PAPI's error codes,
 * so its interface passes them on as they are. */
#pragma once

enum counter_status {
    COUNTER_OK = 0,
    COUNTER_INVALID = -1,        /* PAPI_EINVAL */
    COUNTER_NO_MEMORY = -2,      /* PAPI_ENOMEM */
    COUNTER_SYSTEM = -3,         /* PAPI_ESYS; errno has the cause */
    COUNTER_NOT_CAPABLE = -4,    /* PAPI_ECMP: the component cannot do that */
    COUNTER_LOST = -5,           /* PAPI_ECLOST: the counter has gone */
    COUNTER_NO_EVENT = -7,       /* PAPI_ENOEVNT */
    COUNTER_CONFLICT = -8,       /* PAPI_ECNFLCT */
    COUNTER_NOT_RUNNING = -9,    /* PAPI_ENOTRUN */
    COUNTER_RUNNING = -10,       /* PAPI_EISRUN */
    COUNTER_NOT_PERMITTED = -15, /* PAPI_EPERM */
    COUNTER_NO_COMPONENT = -17,  /* PAPI_ENOCMP */
    COUNTER_UNSUPPORTED = -18,   /* PAPI_ENOSUPP */
    COUNTER_BAD_MASK = -22,      /* PAPI_EATTR */
    COUNTER_TOO_MANY = -23,      /* PAPI_ECOUNT: out of descriptors */
    COUNTER_DISABLED = -25,      /* PAPI_ECMP_DISABLED */
};

/* A few words for a message. */
const char *counter_status_text(int status);
int counter_status_of_errno(int error);
