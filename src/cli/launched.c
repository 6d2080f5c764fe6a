#include "cli/launched.h"

#include "cli/commands.h"
#include "cli/installation.h"
#include "launch/job.h"
#include "launch/process.h"
#include "team/mpis.h"
#include "team/team.h"

#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

enum { MOST_ANCESTORS = 32, ROLL_CALLS = 100, ROLL_CALL_PAUSE_US = 20000, HEAD_START_SECONDS = 1 };

struct command_line {
    char words[8192];
    size_t size;
};

struct lineage {
    pid_t launcher; /* 0 if there is none above */
    pid_t rank;     /* the launcher's child: the process itself, or an ancestor */
};

static struct job job = {.size = 1};

static struct lineage lineage_of(pid_t pid)
{
    struct process_status status, above;
    for (int i = 0; i < MOST_ANCESTORS && process_status(pid, &status) && status.parent > 0 &&
                    process_status(status.parent, &above);
         i++, pid = status.parent)
        if (job_is_launcher(above.name) || strcmp(above.name, "slurmstepd") == 0)
            return (struct lineage){status.parent, pid};
    return (struct lineage){0};
}

/* A wrapper such as `time` or `numactl` has the whole command at the end of its own. */
static bool runs_command(pid_t pid, const struct command_line *own)
{
    struct command_line other;
    other.size = process_read(pid, "cmdline", other.words, sizeof other.words);
    return other.size >= own->size &&
           memcmp(other.words + other.size - own->size, own->words, own->size) == 0;
}

/* MPI starts only once in a rank. */
static bool has_mpi_above(pid_t launcher)
{
    bool found = false;
    struct process_status status;
    for (pid_t pid = getppid(); !found && pid != launcher && process_status(pid, &status) && pid;
         pid = status.parent) {
        char line[PATH_MAX];
        snprintf(line, sizeof line, "/proc/%d/maps", pid);
        FILE *maps = fopen(line, "re");
        while (maps && !found && fgets(line, sizeof line, maps))
            found = strstr(line, "/libmpi");
        if (maps)
            fclose(maps);
    }
    return found;
}

static unsigned count_present(pid_t launcher, const struct command_line *command)
{
    struct process_status own, other;
    DIR *all = process_status(0, &own) ? opendir("/proc") : NULL;
    if (!all)
        return 0;
    unsigned count = 0;
    for (const struct dirent *entry; (entry = readdir(all));) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        count += pid > 0 && process_status(pid, &other) && strcmp(other.name, own.name) == 0 &&
                 runs_command(pid, command) && lineage_of(pid).launcher == launcher;
    }
    closedir(all);
    return count;
}

/* MPI_Init cannot be called off, so a script's command first looks whether the other ranks of this
 * host run it too. */
static bool all_are_present(pid_t launcher, const struct command_line *command)
{
    const char *text = getenv("OMPI_COMM_WORLD_LOCAL_SIZE");
    text = text ? text : getenv("MPI_LOCALNRANKS");
    unsigned long expected = text ? strtoul(text, NULL, 10) : 0;
    for (int call = 0; expected > 1 && call < ROLL_CALLS; call++, usleep(ROLL_CALL_PAUSE_US))
        if (count_present(launcher, command) == expected)
            return true;
    /* So that a rank which comes later does not count on this one. */
    prctl(PR_SET_NAME, "nacre (alone)");
    return false;
}

static bool is_whole_job(void)
{
    const char *choice = getenv("NACRE_JOIN");
    if (choice && *choice)
        return strcmp(choice, "0") != 0;
    struct lineage lineage = lineage_of(getpid());
    struct command_line command;
    command.size = process_read(0, "cmdline", command.words, sizeof command.words);
    /* Under a launcher that we do not know or cannot see, only the environment tells. */
    if (!lineage.launcher)
        return getenv("PMI_RANK") || getenv("PMIX_RANK");
    return !has_mpi_above(lineage.launcher) &&
           (runs_command(lineage.rank, &command) || all_are_present(lineage.launcher, &command));
}

void launched_find(void)
{
    job_find(&job);
    if (job.size == UINT32_MAX || job.size < 2 || !is_whole_job())
        job = (struct job){.size = 1};
    if (launched_follows() && !freopen("/dev/null", "w", stdout))
        exit(EXIT_FAILURE);
}

bool launched_together(void)
{
    return job.size > 1;
}

bool launched_follows(void)
{
    return job.rank != 0;
}

static bool cannot_join(const char *cause, const char *remedy, struct error *error)
{
    return error_set(error, "cannot join the launcher's %u processes: %s; %s, or use no launcher",
                     job.size, cause, remedy);
}

bool launched_join(const struct team **team, struct error *error)
{
    *team = NULL;
    if (!launched_together())
        return true;
    const struct mpi_kind *kind = mpi_kind_of_launcher();
    char module[PATH_MAX];
    struct error cause;
    if (!kind)
        return cannot_join("it offers neither PMIx nor PMI",
                           "with srun, add --mpi=pmix or --mpi=pmi2", error);
    if (!installation_find(kind->module, module, &cause)) {
        error_set(&cause, "this build of Nacre has no %s", kind->module);
        return cannot_join(cause.text, "build it with this MPI", error);
    }
    if (!mpi_kind_load(kind, lineage_of(getpid()).launcher, &cause))
        return cannot_join(cause.text, "put its MPI's libraries on LD_LIBRARY_PATH", error);
    *team = team_join(module, job.size, &cause);
    return *team || cannot_join(cause.text, "use the mpirun of Open MPI or MPICH", error);
}

int launched_refuse(const struct error *error)
{
    /* The launcher ends the job at the first failure, so the first process gets time to speak. */
    if (launched_follows())
        sleep(HEAD_START_SECONDS);
    return launched_follows() ? EXIT_BAD_INPUT : complain(EXIT_BAD_INPUT, "%s", error->text);
}
