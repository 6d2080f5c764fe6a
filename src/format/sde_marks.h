/* What a log says of software-defined events. Stored in logs: never renumber. */
#pragma once

#include "format/marks.h"

#define SDE_PREFIX "sde:::"

enum sde_form {
    SDE_GAINS,  /* it adds up */
    SDE_LEVEL,  /* it stands at a value until the next */
    SDE_VALUES, /* those of a recorder */
    SDE_GROUP,
    SDE_FORMS
};

enum sde_operation { SDE_SUM, SDE_MOST, SDE_LEAST, SDE_OPERATIONS };

/* The first number of a definition. The second is the event, numbered from 0 in order. */
enum sde_fact {
    SDE_FACT_EVENT,       /* its form; its name */
    SDE_FACT_DESCRIPTION, /* the text */
    SDE_FACT_MEMBER,      /* of this group: an event, the operation */
};

/* A place is a path times 2, or a site times 2 plus 1, or 0 for none. Reals are the bits of
 * doubles. The writer changes the amounts of the first and last of these in place. */
enum sde_mark {
    MARK_SDE_COUNT = MARKS_OF_SDE, /* event, place, a signed gain */
    MARK_SDE_GAIN,                 /* event, place, a real gain */
    MARK_SDE_VALUE,                /* event, place, a real, how many values it stands for */
    MARK_SDE_LOST,                 /* event: its last changes could not be read */
    /* After the count of a recorder's values, which is the next event; the one after that is their
     * sum. The extremes are of those with no mark of their own. */
    MARK_SDE_SPAN, /* event, sum, least, most */
};

enum { SDE_COUNT_AFTER_VALUES = 1, SDE_SUM_AFTER_VALUES = 2 };
