/* Reads back what retiming.h has packed. */
#pragma once

#include "trace/retiming.h"

struct script_reader {
    struct unpacker in;
    struct visit visit; /* its event is NONE at the end */
};

/* Moves on to the next visit of a script of this process. */
void script_next(struct script_reader *reader, uint32_t process);
