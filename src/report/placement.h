/* Tells lateness that comes from where threads run from lateness that comes from their code. A
 * thread that stands in line for a core is held up in whatever it happens to be doing, and that
 * looks like excess work there. So its code is blamed only on evidence that is much stronger. */
#pragma once

#include "report/overview.h"

/* Fills in the overview's troubles. */
struct placing *placing_new(struct overview *overview, const struct profile *profile,
                            const struct subject *subjects);
void placing_free(struct placing *placing);

/* The kind of finding for a blame, if placement explains it; else FINDING_CODE. */
enum finding_kind placing_judge(struct placing *placing, const struct blame *blame);

/* "0-3,8", or "" if the mask is not known. */
char *words_cpus(const struct placement *placement);

/* A sentence or two on one of the overview's troubles. */
char *words_trouble(const struct trace *trace, const struct trouble *trouble);

/* Whether a blame is for time off the CPU. Even a worker that spins takes a moment to start. */
bool placing_is_absence(const struct placing *placing, const struct blame *blame);
