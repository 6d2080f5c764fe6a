/* Built once for each MPI. */
#include "team/transport.h"

#include <mpi.h>
#include <stdlib.h>

/* MPI counts bytes in an int. */
enum { PIECE_BYTES = 1 << 30 };

static MPI_Request *requests;
static size_t request_count, request_capacity, ended_count;

static void start(uint32_t *number, uint32_t *size)
{
    int provided, rank, ranks;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    *number = rank;
    *size = ranks;
}

static void abort_job(int status)
{
    MPI_Abort(MPI_COMM_WORLD, status);
}

static MPI_Request *new_request(void)
{
    if (request_count == request_capacity) {
        request_capacity = 2 * request_capacity + 64;
        MPI_Request *grown = realloc(requests, request_capacity * sizeof(MPI_Request));
        if (!grown)
            exit(EXIT_FAILURE);
        requests = grown;
    }
    return &requests[request_count++];
}

static int piece_at(size_t offset, size_t size)
{
    return size - offset < PIECE_BYTES ? (int)(size - offset) : PIECE_BYTES;
}

static void send_bytes(uint32_t to, int tag, const void *bytes, size_t size)
{
    for (size_t at = 0; at < size; at += PIECE_BYTES)
        MPI_Isend((const char *)bytes + at, piece_at(at, size), MPI_BYTE, (int)to, tag,
                  MPI_COMM_WORLD, new_request());
}

static void receive_bytes(uint32_t from, int tag, void *bytes, size_t size)
{
    for (size_t at = 0; at < size; at += PIECE_BYTES)
        MPI_Irecv((char *)bytes + at, piece_at(at, size), MPI_BYTE, (int)from, tag, MPI_COMM_WORLD,
                  new_request());
}

static bool poll_transfers(void)
{
    for (; ended_count < request_count; ended_count++) {
        int has_ended;
        MPI_Test(&requests[ended_count], &has_ended, MPI_STATUS_IGNORE);
        if (!has_ended)
            return false;
    }
    request_count = ended_count = 0;
    return true;
}

static void finish(void)
{
    MPI_Finalize();
    free(requests);
}

__attribute__((visibility("default"))) const struct transport nacre_transport = {
    start, send_bytes, receive_bytes, poll_transfers, finish, abort_job};
