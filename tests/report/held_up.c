/* Two ranks, of which one is held up while the other naps, in the way that the argument names. */
#include <mpi.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

enum { NAP_US = 300000, COUNT = 1 << 16 };

static int rank, sent[COUNT], received[COUNT];

static __attribute__((noinline)) void nap(void)
{
    usleep(NAP_US);
}

/* Rank 0 has its own work to do afterwards, so that the two could overlap. */
static void send_to_napper(int count)
{
    MPI_Request request;
    if (rank == 1) {
        MPI_Irecv(received, count, MPI_INT, 0, 0, MPI_COMM_WORLD, &request);
        nap();
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    } else {
        usleep(NAP_US / 10);
        MPI_Send(sent, count, MPI_INT, 1, 0, MPI_COMM_WORLD);
        usleep(NAP_US * 9 / 10);
    }
}

static void reduce_with_napper(void)
{
    MPI_Request request;
    if (rank == 0)
        usleep(NAP_US / 10);
    MPI_Iallreduce(sent, received, COUNT, MPI_INT, MPI_SUM, MPI_COMM_WORLD, &request);
    if (rank == 1)
        nap();
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void scan_after_napper(void)
{
    if (rank == 0)
        nap();
    MPI_Scan(sent, received, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
}

static void *nap_aside(void *unused)
{
    nap();
    return unused;
}

static void join_napper(void)
{
    pthread_t thread;
    if (rank == 1 && pthread_create(&thread, NULL, nap_aside, NULL) == 0)
        pthread_join(thread, NULL);
    MPI_Barrier(MPI_COMM_WORLD);
}

static void write_with_napper(void)
{
    MPI_File file;
    MPI_File_open(MPI_COMM_WORLD, "data", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
    if (rank == 1)
        nap();
    MPI_File_write_at_all(file, rank * (MPI_Offset)sizeof(int), sent, 1, MPI_INT,
                          MPI_STATUS_IGNORE);
    MPI_File_close(&file);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Barrier(MPI_COMM_WORLD);
    if (strcmp(argv[1], "large") == 0)
        send_to_napper(COUNT);
    else if (strcmp(argv[1], "small") == 0)
        send_to_napper(1);
    else if (strcmp(argv[1], "collective") == 0)
        reduce_with_napper();
    else if (strcmp(argv[1], "join") == 0)
        join_napper();
    else if (strcmp(argv[1], "file") == 0)
        write_with_napper();
    else
        scan_after_napper();
    MPI_Finalize();
    return 0;
}
