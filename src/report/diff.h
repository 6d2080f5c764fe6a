/* What changed from one run to another, in one metric. Values are sums over ranks and threads, as
 * in a report. */
#pragma once

#include "report/alignment.h"
#include "report/html/page.h"
#include "report/overview.h"

enum scaling {
    SCALING_NONE,   /* as a request: to be guessed, if the runs differ in size */
    SCALING_STRONG, /* the same problem, so the sums should stay */
    SCALING_WEAK,   /* the same for each rank, so they should grow with the ranks */
};

struct diff_options {
    enum metric metrics[SIDES]; /* a counter has a number of its own in each run */
    enum scaling scaling;
    double least_share; /* of the total, for a change to be listed */
    bool by_line;
};

/* A value in each run. The earlier one's is not scaled. */
struct amounts {
    double values[SIDES];
    double waiting[SIDES]; /* the part of a time */
    double samples[SIDES];
    double variances[SIDES]; /* of a time, in squared samples */
};

enum extent {
    EXTENT_PATH,     /* its own value */
    EXTENT_FUNCTION, /* the same over several paths, none of which stands out */
    EXTENT_SUBTREE,  /* a path and all under it, less the changes that are listed */
};

struct difference {
    enum extent extent;
    uint32_t path; /* in the common tree; of a function, its largest */
    struct amounts amounts;
    double change; /* the later value less what was to be expected */
    double error;  /* the standard error of that, from sampling */
    bool is_waiting;
};

struct diff_run {
    const struct profile *profile;
    struct overview overview;
    uint32_t size;     /* its ranks, or the threads of their teams */
    double *values;    /* by its own path */
    double sampled;    /* the part of the total that only samples divide */
    double per_sample; /* of that */
    double off_cpu;    /* seconds */
};

struct diff {
    struct diff_run runs[SIDES];
    struct diff_options options;
    struct metric_facts metric;
    bool is_time, is_guessed; /* the latter is about the scaling */
    double growth;            /* by which the earlier run's values are expected to be multiplied */
    struct alignment alignment;
    struct amounts *amounts; /* by common path */
    uint32_t *owners;        /* likewise: the path that it counts for; itself, or a caller */
    bool *has_changed;       /* likewise: its own value is in a listed change of no subtree */
    struct amounts total;
    ARRAY(struct difference) differences; /* the largest first, and waiting last */
    ARRAY(const char *) notes;
};

/* Fails if the runs have nothing in common. */
struct diff *diff_find(const struct profile *const *profiles, struct diff_options options);

/* Its alignment, split by line. */
struct alignment diff_lines(const struct diff *diff);

/* Like row_is_idle_helper, but a first thread's wait for others counts: it is no loss in itself,
 * yet it shows that they take longer. */
bool diff_leaves_out(const struct profile *profile, const struct row *row, size_t *location);

/* Fills in the differences. */
void differences_find(struct diff *diff);

/* A path's own change, whether or not it stands out. */
struct difference difference_at(const struct diff *diff, uint32_t path);

/* Whether the metric is exact for a recorded call of this role. */
static inline bool diff_is_timed(const struct diff *diff, enum role role)
{
    return role != ROLE_NONE && !role_is_sampled_openmp(role) && diff->metric.unit == UNIT_SECONDS;
}

static inline double amounts_change(const struct diff *diff, const struct amounts *amounts)
{
    return amounts->values[AFTER] - diff->growth * amounts->values[BEFORE];
}

/* What the later run's length should be, or else its total of the metric; and what it is. */
double diff_expected(const struct diff *diff);
double diff_measured(const struct diff *diff);

/* "the run takes 12% longer" */
const char *words_verdict(const struct diff *diff);

/* What the text and the page both say. */
struct page_comparison diff_in_words(const struct diff *diff);

void diff_print(FILE *out, const struct diff *diff);
void diff_print_tsv(FILE *out, const struct diff *diff);
void diff_print_json(FILE *out, const struct diff *diff);
void diff_write_page(const char *path, const struct diff *diff, bool has_source, FILE *log);
