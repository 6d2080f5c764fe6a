#include "report/overview.h"

#include "format/posix_marks.h"

#include <math.h>

static const double least_share_of_program = 0.8, least_share_of_bytes = 0.5;

bool row_is_idle_helper(const struct profile *profile, const struct row *row, size_t *location)
{
    const struct trace *trace = profile->trace;
    const struct profile_location *at = &profile->locations.at[*location];
    for (; at->process != row->process || at->thread != row->thread; at++)
        ++*location;
    enum role role = trace->tree.roles.at[row->path];
    if (trace->is_sampled && (role == ROLE_CONDITION_WAIT || role == ROLE_JOIN))
        return row->metric == METRIC_TIME || row->metric == METRIC_CONDITION_WAIT;
    return row->metric == METRIC_TIME &&
           (role == ROLE_OFF_CPU || role == ROLE_SLEEP || role == ROLE_IDLE ||
            role == ROLE_STOPPED) &&
           thread_is_helper(trace, row->process, at->is_participant);
}

/* Pipes have no names to match, but what is written to them is read if the run holds both ends. */
static bool has_pipeline(const struct profile *profile)
{
    EACH (file, profile->files)
        if (strcmp(file->name, NAME_PIPE) == 0)
            return profile->trace->processes.count > 1 &&
                   fmin(file->bytes_read, file->bytes_written) >
                       least_share_of_bytes * fmax(file->bytes_read, file->bytes_written);
    return false;
}

/* A helper that reads a pipe or a socket waits for something to do, and a stage of a pipeline for
 * the slowest one. */
static bool is_idle_io(const struct overview *overview, const struct profile *profile,
                       const struct row *row, size_t location)
{
    bool is_helper = thread_is_helper(profile->trace, row->process,
                                      profile->locations.at[location].is_participant);
    if (row->metric == METRIC_IO_INPUT)
        return is_helper;
    return overview->has_pipeline && row->process >= profile->trace->rank_count &&
           (row->metric == METRIC_PIPE_OUTPUT || (row->metric == METRIC_PIPE_INPUT && !is_helper));
}

/* A trace's waits are taken out of this later. A profile has none. */
static enum time_use use_in_openmp(const struct profile *profile, enum role role)
{
    if (role == ROLE_OMP_SAMPLED_WAIT || (role == ROLE_OMP_WAIT && !profile->trace->is_sampled))
        return USE_WAITING;
    return profile->flaws[FLAW_PROFILED] && role <= ROLE_OMP_WAIT ? USE_IDLE : USE_OPENMP;
}

bool is_mpi_io(const struct call_tree *tree, uint32_t path)
{
    return (tree->roles.at[path] == ROLE_MPI || tree->roles.at[path] == ROLE_FILE_COLLECTIVE) &&
           strncmp(call_tree_name(tree, path), "MPI_File_", strlen("MPI_File_")) == 0;
}

static enum time_use use_of(const struct profile *profile, uint32_t path)
{
    enum role role = profile->trace->tree.roles.at[path];
    if (role == ROLE_INIT || role == ROLE_FINALIZE)
        return USE_MPI_START;
    if (role == ROLE_OFF_CPU || role == ROLE_SLEEP)
        return USE_OFF_CPU;
    if (role == ROLE_IDLE)
        return USE_IDLE;
    if (role_is_openmp(role))
        return use_in_openmp(profile, role);
    if (role == ROLE_IO || is_mpi_io(&profile->trace->tree, path))
        return USE_IO;
    return role_is_mpi(role) ? USE_COMMUNICATING : USE_COMPUTING;
}

/* Fills in two arrays by path: time that is not waiting, and time on the critical path. */
static void add_rows(struct overview *overview, const struct profile *profile, double *busy,
                     double *critical)
{
    size_t location = 0;
    EACH (row, profile->rows) {
        if (row_is_idle_helper(profile, row, &location))
            continue;
        enum role role = profile->trace->tree.roles.at[row->path];
        if (role == ROLE_STOPPED)
            continue;
        if (row->metric == METRIC_TIME || is_idle_io(overview, profile, row, location)) {
            double seconds = row->metric == METRIC_TIME ? row->value : -row->value;
            overview->total += seconds;
            overview->uses[use_of(profile, row->path)] += seconds;
            overview->mpi_io += is_mpi_io(&profile->trace->tree, row->path) ? seconds : 0;
            busy[row->path] += seconds;
        } else if (unit_of(row->metric) == UNIT_WAITING) {
            overview->uses[USE_WAITING] += row->value;
            overview->uses[use_of(profile, row->path)] -= row->value;
            overview->mpi_io -= is_mpi_io(&profile->trace->tree, row->path) ? row->value : 0;
            busy[row->path] -= row->value;
        } else if (row->metric == METRIC_CRITICAL_PATH) {
            overview->critical_seconds += row->value;
            critical[row->path] += row->value;
        } else if (row->metric == METRIC_SAMPLES) {
            overview->samples += row->value;
        } else if (row->metric == METRIC_VISITS) {
            overview->calls += row->value;
            overview->mpi_calls += role_is_mpi(role) ? row->value : 0;
        }
    }
}

static int by_weight(const void *left, const void *right)
{
    const struct hot_spot *a = left, *b = right;
    return COMPARE(b->seconds, a->seconds);
}

static void find_hot_spots(struct overview *overview, const struct profile *profile,
                           const struct subject *subjects, const double *busy,
                           const double *critical)
{
    const struct call_tree *tree = &profile->trace->tree;
    struct weighed_spot {
        struct hot_spot spot;
        double heaviest_line;
    };
    TABLE(struct weighed_spot) spots = {0};
    sum_table lines = {0};
    for (uint32_t path = 1; path < tree->paths.count; path++) {
        enum role role = tree->paths.at[path].role;
        if (busy[path] <= 0 || use_of(profile, path) == USE_MPI_START || role == ROLE_OFF_CPU ||
            use_of(profile, path) == USE_IDLE || use_of(profile, path) == USE_WAITING)
            continue;
        struct subject subject = subjects[path];
        if (role == ROLE_SLEEP || role == ROLE_IO || role_is_openmp(role)) {
            if (subject.source == PATH_ROOT && subject.path != path)
                subject.source = subject.path;
            subject.path = path;
        }
        struct frame function = tree->paths.at[subject.path].frame;
        struct frame source = tree->paths.at[subject.source].frame;
        struct weighed_spot *entry =
            ENTRY(spots, pair(function.name, function.module), source.name);
        entry->spot.seconds += busy[path];
        entry->spot.critical_seconds += critical[path];
        double line = *ENTRY(lines, entry - spots.values.at, pair(source.file, source.line)) +=
            busy[path];
        line = subject_weight(tree, subject, line);
        if (line > entry->heaviest_line) {
            entry->heaviest_line = line;
            entry->spot.subject = subject;
        }
    }
    EACH (entry, spots.values)
        PUSH(overview->hot_spots, entry->spot);
    SORT(overview->hot_spots, by_weight);
    TABLE_RELEASE(spots);
    TABLE_RELEASE(lines);
}

/* Whether one program fills the run, and its first process is only timeout or a job script. */
static bool is_wrapped(const struct profile *profile, double seconds)
{
    uint32_t lasting = 0;
    EACH (location, profile->locations)
        lasting += location->thread == 0 &&
                   !profile->trace->processes.at[location->process].is_helper &&
                   location->end - location->begin > least_share_of_program * seconds;
    return lasting == 1;
}

static struct overview overview_begun(const struct profile *profile)
{
    const struct trace *trace = profile->trace;
    struct overview overview = {.program = "", .has_pipeline = has_pipeline(profile)};
    EACH (process, trace->processes) {
        if (!*overview.program)
            overview.program = process->program;
        if (process->id < trace->rank_count)
            overview.recorded_ranks += process->is_recorded;
        else
            overview.other_processes++;
    }
    double begin = INFINITY;
    EACH (location, profile->locations)
        begin = fmin(begin, location->begin);
    EACH (location, profile->locations)
        overview.seconds = fmax(overview.seconds, location->end - begin);

    if (trace->main_process && is_wrapped(profile, overview.seconds))
        overview.program = trace->processes.at[trace->main_process].program;

    if (trace->is_excerpt) {
        double second = trace->ticks_per_second;
        struct period whole = trace->whole, part = trace->excerpt;
        overview.whole_seconds = (double)(whole.end - whole.begin) / second;
        overview.window.from = (double)(part.begin - whole.begin) / second;
        overview.window.to = (double)(smaller(part.end, whole.end) - whole.begin) / second;
    }
    return overview;
}

struct overview overview_of_findings(const struct profile *profile, const struct subject *subjects)
{
    struct overview overview = overview_begun(profile);
    double *busy = NEW(double, profile->trace->tree.paths.count);
    double *critical = NEW(double, profile->trace->tree.paths.count);
    add_rows(&overview, profile, busy, critical);
    overview.working = overview.total - overview.uses[USE_MPI_START];
    find_hot_spots(&overview, profile, subjects, busy, critical);
    heap_free(busy);
    heap_free(critical);
    findings_find(&overview, profile, subjects);
    return overview;
}

struct overview overview_of(const struct profile *profile)
{
    struct subject *subjects = subjects_find(profile->trace);
    struct overview overview = overview_of_findings(profile, subjects);
    notes_find(&overview, profile, subjects);
    heap_free(subjects);
    return overview;
}
