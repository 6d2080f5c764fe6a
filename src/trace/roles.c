#include "trace/roles.h"

#include "base/memory.h"
#include "format/openmp_marks.h"

#include <ctype.h>
#include <locale.h>
#include <string.h>

static const struct {
    const char *function;
    enum role role;
} roles[] = {
    {"MPI_Init", ROLE_INIT},
    {"MPI_Init_thread", ROLE_INIT},
    {"MPI_Finalize", ROLE_FINALIZE},
    {"MPI_Send", ROLE_SEND},
    {"MPI_Ssend", ROLE_SEND},
    {"MPI_Wait", ROLE_WAIT_ONE},
    {"MPI_Waitany", ROLE_WAIT_ONE},
    {"MPI_Waitall", ROLE_WAIT_MANY},
    {"MPI_Waitsome", ROLE_WAIT_MANY},
    {"MPI_Test", ROLE_TEST},
    {"MPI_Testany", ROLE_TEST},
    {"MPI_Testall", ROLE_TEST},
    {"MPI_Testsome", ROLE_TEST},
    {"MPI_Parrived", ROLE_TEST},
    {"MPI_Probe", ROLE_PROBE},
    {"MPI_Win_create", ROLE_WINDOW_CREATE},
    {"MPI_Win_create_dynamic", ROLE_WINDOW_CREATE},
    {"MPI_Win_allocate", ROLE_WINDOW_CREATE},
    {"MPI_Win_allocate_shared", ROLE_WINDOW_CREATE},
    {"MPI_Win_free", ROLE_WINDOW_FREE},
    {"MPI_Win_fence", ROLE_FENCE},
    {"MPI_Win_post", ROLE_WINDOW_POST},
    {"MPI_Win_start", ROLE_WINDOW_START},
    {"MPI_Win_complete", ROLE_WINDOW_COMPLETE},
    {"MPI_Win_wait", ROLE_WINDOW_WAIT},
    {"MPI_Barrier", ROLE_BARRIER},
    {"MPI_Comm_split", ROLE_NEW_COMMUNICATOR},
    {"MPI_Comm_split_type", ROLE_NEW_COMMUNICATOR},
    {"MPI_Comm_dup", ROLE_NEW_COMMUNICATOR},
    {"MPI_Comm_dup_with_info", ROLE_NEW_COMMUNICATOR},
    {"MPI_Comm_create", ROLE_NEW_COMMUNICATOR},
    {"MPI_Cart_create", ROLE_NEW_COMMUNICATOR},
    {"MPI_Cart_sub", ROLE_NEW_COMMUNICATOR},
    {"MPI_Graph_create", ROLE_NEW_COMMUNICATOR},
    {"MPI_Dist_graph_create", ROLE_NEW_COMMUNICATOR},
    {"MPI_Dist_graph_create_adjacent", ROLE_NEW_COMMUNICATOR},
    {"MPI_File_open", ROLE_FILE_COLLECTIVE},
    {"MPI_File_close", ROLE_FILE_COLLECTIVE},
    {"MPI_File_sync", ROLE_FILE_COLLECTIVE},
    {"MPI_File_set_view", ROLE_FILE_COLLECTIVE},
    {"MPI_File_set_size", ROLE_FILE_COLLECTIVE},
    {"MPI_File_read_all", ROLE_FILE_COLLECTIVE},
    {"MPI_File_read_at_all", ROLE_FILE_COLLECTIVE},
    {"MPI_File_read_ordered", ROLE_FILE_COLLECTIVE},
    {"MPI_File_write_all", ROLE_FILE_COLLECTIVE},
    {"MPI_File_write_at_all", ROLE_FILE_COLLECTIVE},
    {"MPI_File_write_ordered", ROLE_FILE_COLLECTIVE},
    {"MPI_Allreduce", ROLE_N_TO_N},
    {"MPI_Allgather", ROLE_N_TO_N},
    {"MPI_Allgatherv", ROLE_N_TO_N},
    {"MPI_Alltoall", ROLE_N_TO_N},
    {"MPI_Alltoallv", ROLE_N_TO_N},
    {"MPI_Alltoallw", ROLE_N_TO_N},
    {"MPI_Reduce_scatter", ROLE_N_TO_N},
    {"MPI_Reduce_scatter_block", ROLE_N_TO_N},
    {"MPI_Neighbor_allgather", ROLE_NEIGHBOURS},
    {"MPI_Neighbor_allgatherv", ROLE_NEIGHBOURS},
    {"MPI_Neighbor_alltoall", ROLE_NEIGHBOURS},
    {"MPI_Neighbor_alltoallv", ROLE_NEIGHBOURS},
    {"MPI_Neighbor_alltoallw", ROLE_NEIGHBOURS},
    {"MPI_Bcast", ROLE_ONE_TO_N},
    {"MPI_Scatter", ROLE_ONE_TO_N},
    {"MPI_Scatterv", ROLE_ONE_TO_N},
    {"MPI_Reduce", ROLE_N_TO_ONE},
    {"MPI_Gather", ROLE_N_TO_ONE},
    {"MPI_Gatherv", ROLE_N_TO_ONE},
    {"MPI_Scan", ROLE_SCAN},
    {"MPI_Exscan", ROLE_SCAN},
    {"MPI_Wtime", ROLE_NONE},
    {"!$omp barrier", ROLE_OMP_BARRIER},
    {"!$omp implicit barrier", ROLE_OMP_IMPLICIT_BARRIER},
    {"!$omp ibarrier", ROLE_OMP_IMPLICIT_BARRIER},
    {"!$omp critical", ROLE_OMP_CRITICAL},
    {"!$omp taskwait", ROLE_OMP_WAIT},
    {"!$omp taskgroup", ROLE_OMP_WAIT},
    {"!$omp taskloop", ROLE_OMP_WAIT},
    {"!$omp ordered", ROLE_OMP_WAIT},
    {"!$omp copyprivate", ROLE_OMP_WAIT},
    {NAME_OMP_ATOMIC, ROLE_OMP_WAIT},
    {NAME_OMP_OVERHEAD, ROLE_OMP_SAMPLED},
    {NAME_OMP_DOACROSS, ROLE_OMP_SAMPLED_WAIT},
    {NAME_OMP_FORK, ROLE_OMP_FORK},
    {NAME_IDLE, ROLE_IDLE},
    {"omp_set_lock", ROLE_OMP_LOCK},
    {"omp_set_nest_lock", ROLE_OMP_LOCK},
    {"pthread_mutex_lock", ROLE_MUTEX_LOCK},
    {"pthread_mutex_trylock", ROLE_MUTEX_LOCK},
    {"pthread_cond_wait", ROLE_CONDITION_WAIT},
    {"pthread_cond_timedwait", ROLE_CONDITION_WAIT},
    {"pthread_cond_clockwait", ROLE_CONDITION_WAIT},
    {"sem_wait", ROLE_CONDITION_WAIT},
    {"sem_timedwait", ROLE_CONDITION_WAIT},
    {"sem_clockwait", ROLE_CONDITION_WAIT},
    {"pthread_mutex_timedlock", ROLE_MUTEX_LOCK},
    {"pthread_mutex_clocklock", ROLE_MUTEX_LOCK},
    {"pthread_rwlock_rdlock", ROLE_RWLOCK},
    {"pthread_rwlock_wrlock", ROLE_RWLOCK},
    {"pthread_rwlock_timedrdlock", ROLE_RWLOCK},
    {"pthread_rwlock_timedwrlock", ROLE_RWLOCK},
    {"pthread_rwlock_clockrdlock", ROLE_RWLOCK},
    {"pthread_rwlock_clockwrlock", ROLE_RWLOCK},
    {"pthread_barrier_wait", ROLE_THREAD_BARRIER},
    {"pthread_join", ROLE_JOIN},
    {"pthread_timedjoin_np", ROLE_JOIN},
    {"pthread_clockjoin_np", ROLE_JOIN},
    {"system", ROLE_JOIN},
    {"wait", ROLE_JOIN},
    {"waitpid", ROLE_JOIN},
    {"waitid", ROLE_JOIN},
    {"wait3", ROLE_JOIN},
    {"wait4", ROLE_JOIN},
    {"read", ROLE_IO},
    {"pread", ROLE_IO},
    {"readv", ROLE_IO},
    {"preadv", ROLE_IO},
    {"preadv2", ROLE_IO},
    {"write", ROLE_IO},
    {"pwrite", ROLE_IO},
    {"writev", ROLE_IO},
    {"pwritev", ROLE_IO},
    {"pwritev2", ROLE_IO},
    {"recv", ROLE_IO},
    {"recvfrom", ROLE_IO},
    {"recvmsg", ROLE_IO},
    {"send", ROLE_IO},
    {"sendto", ROLE_IO},
    {"sendmsg", ROLE_IO},
    {"sendfile", ROLE_IO},
    {"copy_file_range", ROLE_IO},
    {"fsync", ROLE_IO},
    {"fdatasync", ROLE_IO},
    {"syncfs", ROLE_IO},
    {"sync_file_range", ROLE_IO},
    {"sync", ROLE_IO},
    {"msync", ROLE_IO},
    {"poll", ROLE_SLEEP},
    {"ppoll", ROLE_SLEEP},
    {"select", ROLE_SLEEP},
    {"pselect", ROLE_SLEEP},
    {"epoll_wait", ROLE_SLEEP},
    {"epoll_pwait", ROLE_SLEEP},
    {NAME_STOPPED, ROLE_STOPPED},
    {NAME_OFF_CPU, ROLE_OFF_CPU},
    {"sleep", ROLE_SLEEP},
    {"usleep", ROLE_SLEEP},
    {"nanosleep", ROLE_SLEEP},
    {"clock_nanosleep", ROLE_SLEEP},
};

enum role role_of(const char *function)
{
    /* An OpenMP construct is named with its place: "!$omp barrier @app.c:13". */
    const char *place = function[0] == '!' ? strstr(function, " @") : NULL;
    size_t length = place ? (size_t)(place - function) : strlen(function);
    /* With a place, it holds the loop's work. */
    if (strcmp(function, NAME_OMP_LOOP) == 0 || strcmp(function, NAME_OMP_SECTIONS) == 0)
        return ROLE_OMP_LOOP;
    for (size_t i = 0; i < COUNT_OF(roles); i++)
        if (function[0] == roles[i].function[0] &&
            strncmp(function, roles[i].function, length) == 0 && !roles[i].function[length])
            return roles[i].role;
    return strncmp(function, "MPI_", 4) == 0 ? ROLE_MPI : ROLE_NONE;
}

char *mpi_name_of(const char *function)
{
    function += strchr("pPo", *function) && *function;
    /* A user of the trace library may have a locale in which I is not the capital of i. This one is
     * a constant, and needs no freeing. */
    locale_t ascii = newlocale(LC_ALL_MASK, "C", NULL);
    if (strncasecmp_l(function, "mpi_", 4, ascii) != 0 || !function[4])
        return NULL;
    char *name = heap_printf("MPI_%s", function + 4);
    size_t length = strlen(name);
    for (size_t i = 4; i < length; i++)
        name[i] = (char)(i == 4 ? toupper_l((unsigned char)name[i], ascii)
                                : tolower_l((unsigned char)name[i], ascii));
    static const char *const endings[] = {"_", "_", "_f08ts", "_f08", "_f"};
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        size_t ending = strlen(endings[i]);
        if (length > 4 + ending && strcmp(name + length - ending, endings[i]) == 0)
            name[length -= ending] = 0;
    }
    return name;
}
