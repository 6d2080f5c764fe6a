/* Groups a run's logs into processes and MPI jobs, and numbers the processes: first the ranks of
 * the largest job, then all others in order of start. */
#include "format/run_directory.h"
#include "trace/run/reader.h"

enum { MOST_RANKS = 1 << 22 };

/* A rank without a log takes memory and time too, and a log of 12 KB can claim any number. */
enum { MOST_RANKS_WITHOUT_LOGS = 1 << 16, MORE_RANKS_PER_LOG = 16 };

struct job_table {
    struct strings keys;
    struct map jobs;        /* by key, and by size and round */
    TABLE(uint32_t) rounds; /* by key, and by size and rank: in how many the rank is taken */
};

struct candidate {
    struct run_process process;
    const struct log_process *facts; /* of the image that says most about its rank */
};

typedef ARRAY(struct candidate) candidate_array;

static int by_identity(const struct log_process *a, const struct log_process *b)
{
    int hosts = strcmp(a->host, b->host);
    return hosts ? hosts : a->pid != b->pid ? COMPARE(a->pid, b->pid) : COMPARE(a->birth, b->birth);
}

static int by_identity_and_time(const void *left, const void *right)
{
    const struct log_process *a = ((const struct image *)left)->facts;
    const struct log_process *b = ((const struct image *)right)->facts;
    int identity = by_identity(a, b);
    return identity ? identity : COMPARE(a->begin_ns, b->begin_ns);
}

static int by_start(const void *left, const void *right)
{
    const struct log_process *a = ((const struct candidate *)left)->process.images->facts;
    const struct log_process *b = ((const struct candidate *)right)->process.images->facts;
    return a->realtime_ns != b->realtime_ns ? COMPARE(a->realtime_ns, b->realtime_ns)
                                            : by_identity(a, b);
}

static candidate_array join_images(struct run *run)
{
    candidate_array candidates = {0};
    SORT(run->images, by_identity_and_time);
    EACH (image, run->images) {
        if (!candidates.count || by_identity(LAST(candidates).facts, image->facts) != 0)
            PUSH(candidates, (struct candidate){{.images = image, .job = NONE}, image->facts});
        struct candidate *candidate = &LAST(candidates);
        candidate->process.image_count++;
        if (!candidate->facts->uses_mpi && image->facts->rank != LOG_NONE)
            candidate->facts = image->facts;
    }
    SORT(candidates, by_start);
    return candidates;
}

static bool is_launcher(const struct candidate *candidate)
{
    const struct run_process *process = &candidate->process;
    return candidate->facts->rank == LOG_NONE &&
           process->images[process->image_count - 1].facts->became_launcher;
}

/* Unless the run holds nothing else. */
static void drop_launchers(candidate_array *candidates)
{
    size_t kept = 0;
    EACH (candidate, *candidates)
        if (!is_launcher(candidate))
            candidates->at[kept++] = *candidate;
    candidates->count = kept ?: candidates->count;
}

static void add_job(struct run *run, uint32_t size, const char *path)
{
    if (size > MOST_RANKS)
        fail("%s: a job of %u ranks is past the limit of %d", path, size, MOST_RANKS);
    size_t most = MOST_RANKS_WITHOUT_LOGS + MORE_RANKS_PER_LOG * run->images.count;
    if ((run->claimed_ranks += size) > most)
        fail("%s tells of a job of %u ranks, but the run has logs for only %zu, which allow %zu "
             "ranks in all; it is damaged, or nearly all logs are missing",
             path, size, run->images.count, most);
    PUSH(run->jobs, (struct job){size, NEW(uint32_t, size)});
    memset(LAST(run->jobs).processes, 0xff, size * sizeof(uint32_t));
}

/* The children of a rank inherit what the launcher told it. The rank is the process that started
 * MPI, and failing that the first. Until they are numbered, jobs hold indexes of candidates. */
static void claim_rank(struct run *run, struct job_table *table, candidate_array candidates,
                       struct candidate *candidate)
{
    const struct log_process *facts = candidate->facts;
    uint32_t size = facts->world_size;
    if (size == LOG_NONE || facts->rank >= size)
        return;
    /* A launcher's job may start MPI programs one after another; each is a job of its own. */
    uint32_t key = strings_intern(&table->keys, facts->job);
    uint32_t *round = ENTRY(table->rounds, key, pair(size, facts->rank));
    if (*round && !facts->uses_mpi)
        return;
    uint32_t job = map_intern(&table->jobs, key, pair(size, (*round)++));
    if (job == run->jobs.count)
        add_job(run, size, candidate->process.images->path);
    run->jobs.at[job].processes[facts->rank] = candidate - candidates.at;
    candidate->process.job = job;
}

static void add_process(struct run *run, const struct candidate *candidate)
{
    struct process process = {.id = run->processes.count, .program = "", .host = ""};
    if (candidate) {
        const struct run_process *found = &candidate->process;
        const struct log_process *last = found->images[found->image_count - 1].facts;
        process.program =
            basename(candidate->facts->uses_mpi ? candidate->facts->program : last->program);
        process.host = last->host;
        process.is_recorded = true;
    }
    PUSH(run->trace->processes, process);
    PUSH(run->processes, candidate ? candidate->process : (struct run_process){.job = NONE});
}

/* The job whose ranks come first: the largest of those that use MPI, and then the earliest. */
static uint32_t choose_world(struct run *run, size_t mpi_jobs)
{
    uint32_t world = 0;
    for (uint32_t job = 1; job < mpi_jobs; job++)
        if (run->jobs.at[job].size > run->jobs.at[world].size)
            world = job;
    if (mpi_jobs > 1)
        strings_intern(
            &run->trace->notes,
            heap_printf(
                "The run holds %zu MPI jobs. The ranks, the efficiency and the critical path are "
                "those of the largest; the others' ranks are further processes.",
                mpi_jobs));
    return world;
}

static void note_missing_ranks(struct trace *trace)
{
    uint32_t first = NONE, count = 0;
    for (uint32_t rank = 0; rank < trace->rank_count; rank++)
        if (!trace->processes.at[rank].is_recorded && count++ == 0)
            first = rank;
    if (count)
        strings_intern(
            &trace->notes,
            heap_printf("Rank %u%s left no log that can be read in %s/" RUN_LOGS_FOLDER ".", first,
                        count > 1 ? heap_printf(" and %u more", count - 1) : "", trace->source));
}

void run_find_processes(struct run *run)
{
    candidate_array candidates = join_images(run);
    drop_launchers(&candidates);
    struct job_table table = {0};
    EACH (candidate, candidates)
        if (candidate->facts->uses_mpi)
            claim_rank(run, &table, candidates, candidate);
    run->world = choose_world(run, run->jobs.count);
    EACH (candidate, candidates)
        if (!candidate->facts->uses_mpi)
            claim_rank(run, &table, candidates, candidate);

    if (run->jobs.count) {
        struct job *world = &run->jobs.at[run->world];
        run->trace->rank_count = world->size;
        for (uint32_t rank = 0; rank < world->size; rank++) {
            uint32_t holder = world->processes[rank];
            add_process(run, holder == NONE ? NULL : &candidates.at[holder]);
            world->processes[rank] = rank;
        }
    }
    EACH (candidate, candidates) {
        uint32_t job = candidate->process.job;
        if (job == run->world)
            continue;
        if (job != NONE)
            run->jobs.at[job].processes[candidate->facts->rank] = run->processes.count;
        add_process(run, candidate);
    }
    note_missing_ranks(run->trace);
    RELEASE(candidates);
    TABLE_RELEASE(table.rounds);
}
