#include "launch/job.h"

#include "launch/process.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_ANCESTORS = 32 };

bool job_is_launcher(const char *path)
{
    static const char *const launchers[] = {
        "mpirun", "mpiexec", "orterun", "orted",      "oshrun",          "prterun",
        "prted",  "prte",    "prun",    "pmi_proxy",  "hydra_pmi_proxy", "hydra_bstrap_proxy",
        "srun",   "aprun",   "jsrun",   "mpirun_rsh",
    };
    const char *name = basename(path);
    size_t length = strcspn(name, "."); /* mpiexec.hydra, mpirun.openmpi */
    for (size_t i = 0; i < sizeof launchers / sizeof *launchers; i++)
        if (strlen(launchers[i]) == length && strncmp(name, launchers[i], length) == 0)
            return true;
    return false;
}

bool job_is_errand(const char *path, const struct job *job)
{
    /* Intel's launcher is a script, and its proxy asks a shell about the hardware. */
    static const char *const tools[] = {"ssh",   "rsh",  "sh",      "dash",     "bash",    "whoami",
                                        "uname", "grep", "dirname", "hostname", "readlink"};
    struct process_status parent;
    for (size_t i = 0; job->rank == UINT32_MAX && i < sizeof tools / sizeof *tools; i++)
        if (strcmp(basename(path), tools[i]) == 0)
            return process_status(getppid(), &parent) && job_is_launcher(parent.name);
    return false;
}

static const char *text_of(const char *variable)
{
    const char *text = getenv(variable);
    return text ? text : "";
}

static uint32_t number_of(const char *variable)
{
    const char *text = text_of(variable);
    char *end;
    unsigned long number = strtoul(text, &end, 10);
    return *text && !*end && number < INT32_MAX ? number : UINT32_MAX;
}

static bool find_pmix(struct job *job)
{
    job->rank = number_of("PMIX_RANK");
    job->size = number_of("OMPI_COMM_WORLD_SIZE");
    if (job->size == UINT32_MAX)
        job->size = number_of("SLURM_STEP_NUM_TASKS");
    /* Open MPI 4 has only 16 bits of its own in a namespace, but also gives each job a random key.
     */
    snprintf(job->key, sizeof job->key, "pmix-%s-%.8s", text_of("PMIX_NAMESPACE"),
             text_of("OMPI_MCA_orte_precondition_transports"));
    return job->rank != UINT32_MAX;
}

/* The address of mpiexec, which the proxies on all hosts are given. */
static const char *control_port(pid_t proxy, char *arguments, size_t size)
{
    const char *end = arguments + process_read(proxy, "cmdline", arguments, size);
    for (const char *word = arguments, *next; word < end; word = next) {
        next = word + strlen(word) + 1;
        if (strcmp(word, "--control-port") == 0 && next < end)
            return next;
    }
    return NULL;
}

/* Hydra's jobs have identical environments, so the key comes from the proxy that started us. */
static bool find_hydra(struct job *job)
{
    job->rank = number_of("PMI_RANK");
    job->size = number_of("PMI_SIZE");
    uint32_t local_size = number_of("MPI_LOCALNRANKS");
    if (job->rank == UINT32_MAX || local_size == UINT32_MAX)
        return false;
    struct process_status status = {0};
    pid_t proxy = getppid();
    for (int i = 0; i < MOST_ANCESTORS && proxy > 0 && process_status(proxy, &status); i++) {
        if (job_is_launcher(status.name))
            break;
        proxy = status.parent;
    }
    char arguments[1024];
    const char *port =
        local_size == job->size ? NULL : control_port(proxy, arguments, sizeof arguments);
    if (port)
        snprintf(job->key, sizeof job->key, "hydra-%.200s-%u", port, job->size);
    else
        snprintf(job->key, sizeof job->key, "hydra-%d-%" PRIu64, proxy, status.birth);
    return true;
}

/* A batch script and an interactive shell have no step, or one with a number beyond ours. */
static bool find_slurm(struct job *job)
{
    uint32_t step = number_of("SLURM_STEP_ID");
    job->rank = number_of("SLURM_PROCID");
    job->size = number_of("SLURM_STEP_NUM_TASKS");
    if (job->size == UINT32_MAX)
        job->size = number_of("SLURM_NTASKS");
    snprintf(job->key, sizeof job->key, "slurm-%s.%u", text_of("SLURM_JOB_ID"), step);
    return job->rank != UINT32_MAX && step != UINT32_MAX;
}

void job_find(struct job *job)
{
    /* Slurm comes last: under it, the other launchers' ranks inherit their daemon's variables. */
    if (!find_pmix(job) && !find_hydra(job) && !find_slurm(job))
        *job = (struct job){.rank = UINT32_MAX, .size = UINT32_MAX};
}
