#include "team/mpis.h"

#include <dlfcn.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const struct mpi_kind kinds[] = {
    {"PMIX_RANK", NACRE_PRIVATE_LIB "/team-openmpi.so", {"libmpi.so.40"}, PREFIX_OF_openmpi},
    /* The second is Debian's. */
    {"PMI_RANK",
     NACRE_PRIVATE_LIB "/team-mpich.so",
     {"libmpi.so.12", "libmpich.so.12"},
     PREFIX_OF_mpich},
};

/* The last is that of Intel's older versions. */
static const char *const folders[] = {"lib", "lib64", "lib/release"};

const struct mpi_kind *mpi_kind_of_launcher(void)
{
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
        if (getenv(kinds[i].variable))
            return &kinds[i];
    return NULL;
}

static bool find_under(const char *prefix, const struct mpi_kind *kind, char *path)
{
    for (size_t i = 0; *prefix && i < sizeof folders / sizeof *folders; i++)
        for (const char *const *name = kind->libraries; *name; name++)
            if (snprintf(path, PATH_MAX, "%s/%s/%s", prefix, folders[i], *name) < PATH_MAX &&
                access(path, F_OK) == 0)
                return true;
    return false;
}

static bool find_beside(pid_t launcher, const struct mpi_kind *kind, char *path)
{
    char link[32], program[PATH_MAX];
    snprintf(link, sizeof link, "/proc/%d/exe", launcher);
    return realpath(link, program) && find_under(dirname(dirname(program)), kind, path);
}

static bool load(const char *path, struct error *error)
{
    return dlopen(path, RTLD_NOW | RTLD_GLOBAL) || error_set(error, "%s", dlerror());
}

bool mpi_kind_load(const struct mpi_kind *kind, pid_t launcher, struct error *error)
{
    char path[PATH_MAX];
    if (find_beside(launcher, kind, path))
        return load(path, error);
    /* The failure to tell is that of the usual name. */
    struct error later;
    for (const char *const *name = kind->libraries; *name; name++)
        if (load(*name, name == kind->libraries ? error : &later))
            return true;
    return find_under(kind->built_with, kind, path) && load(path, error);
}
