/* Part of adapter.c: the MPI library as the adapter uses it, and the state of one wrapped call. All
 * that differs between the ABIs beyond mpi.h is here. The adapter asks only local questions, and
 * never communicates. */
#pragma once

#include "adapters/mpi/handles.h"
#include "format/mpi_marks.h"
#include "record/calls.h"

#include <dlfcn.h>
#include <mpi.h>

/* clang-format off */
#define ASKED_FUNCTIONS(X) \
    X(Comm_group) X(Comm_rank) X(Comm_remote_group) X(Comm_test_inter) X(Error_class) \
    X(Group_free) X(Group_size) X(Group_translate_ranks) X(Query_thread) X(Test_cancelled) \
    X(Type_size_x) X(Type_get_envelope) X(Topo_test) X(Cartdim_get) X(Cart_shift) \
    X(Graph_neighbors_count) X(Dist_graph_neighbors_count) X(Graph_neighbors) \
    X(Dist_graph_neighbors)
/* clang-format on */

#define ASKED_MEMBER(name) __typeof__(PMPI_##name) *(name);

static struct {
    ASKED_FUNCTIONS(ASKED_MEMBER)
    int (*Parrived)(MPI_Request, int, int *); /* NULL before MPI 4 */
    MPI_Comm comm_world, comm_self, comm_null;
    MPI_Datatype type_null;
    MPI_Request request_null;
    MPI_Op no_op;
    bool is_running;  /* between MPI_Init and MPI_Finalize */
    bool is_threaded; /* MPI_THREAD_MULTIPLE */
} mpi;

#ifdef OPEN_MPI
#define ABI_MARK "ompi_mpi_comm_world"

/* The predefined handles are addresses of variables, of which the executable may hold the copy. */
static void *find_variable(void *library, const char *name)
{
    void *variable = dlsym(RTLD_DEFAULT, name);
    return variable ? variable : dlsym(library, name);
}
#undef OMPI_PREDEFINED_GLOBAL
#define OMPI_PREDEFINED_GLOBAL(type, variable) ((type)find_variable(library, #variable))

enum { SIZE_BITS = 8, SIZE_PLACE_BITS = 7 };

/* A derived type is remembered with a size of 0, since another may come to have its address. */
__attribute__((noinline)) static uintptr_t learn_size(MPI_Datatype type)
{
    int unused, combiner = MPI_COMBINER_DUP;
    MPI_Count size = 0;
    mpi.Type_size_x(type, &size);
    if (size > 0 && size < 1 << SIZE_BITS)
        mpi.Type_get_envelope(type, &unused, &unused, &unused, &combiner);
    return (uintptr_t)type << SIZE_BITS | (combiner == MPI_COMBINER_NAMED ? size : 0);
}

/* Asking costs a tenth of a wrapper, so the sizes of built-in types are kept. */
static inline bool known_size(MPI_Datatype type, MPI_Count *size)
{
    static uintptr_t sizes[1 << SIZE_PLACE_BITS];
    uintptr_t *place = &sizes[hash_spread((uintptr_t)type) >> (64 - SIZE_PLACE_BITS)];
    uintptr_t known = __atomic_load_n(place, __ATOMIC_RELAXED);
    if (__builtin_expect(known >> SIZE_BITS != (uintptr_t)type, 0))
        __atomic_store_n(place, known = learn_size(type), __ATOMIC_RELAXED);
    return (*size = (MPI_Count)(known & ((1 << SIZE_BITS) - 1)));
}
#else
#define ABI_MARK "MPIR_Dup_fn"

/* The handle of a built-in type holds its size. */
static bool known_size(MPI_Datatype type, MPI_Count *size)
{
    *size = (unsigned)type >> 8 & 0xff;
    return (unsigned)type >> 30 == 1;
}
#endif

static bool load_library(void *library)
{
#define LOAD_ASKED(name) complete &= (mpi.name = dlsym(library, "PMPI_" #name)) != NULL;
    bool complete = true;
    ASKED_FUNCTIONS(LOAD_ASKED)
    mpi.Parrived = dlsym(library, "PMPI_Parrived");
    mpi.comm_world = MPI_COMM_WORLD;
    mpi.comm_self = MPI_COMM_SELF;
    mpi.comm_null = MPI_COMM_NULL;
    mpi.type_null = MPI_DATATYPE_NULL;
    mpi.request_null = MPI_REQUEST_NULL;
    mpi.no_op = MPI_NO_OP;
    return complete;
}

/* A bad type is for the real call to report, on its own communicator. */
static inline uint64_t bytes_of(MPI_Count count, MPI_Datatype type)
{
    MPI_Count size = 0;
    if (count <= 0 || !type || type == mpi.type_null || !mpi.is_running)
        return 0;
    if (!known_size(type, &size))
        mpi.Type_size_x(type, &size);
    return size > 0 ? (uint64_t)count * size : 0;
}

enum { FEW_REQUESTS = 32 };

/* Lives on the wrapper's stack, and carries what `before` has found to `after`. */
struct mpi_call {
    struct thread *thread;
    int result;
    bool meets;                 /* it is a blocking collective */
    union handle_value started; /* the request that the call has started */

    /* The requests as they were before the call, which overwrites those that finish. */
    int request_count;
    MPI_Request *requests;
    uint64_t moment;

    struct {
        MPI_Comm comm;
        int source, tag;
    } awaited; /* by a blocking receive or probe */

    void *allocated; /* for more than a few requests */
    MPI_Request few_requests[FEW_REQUESTS];
    MPI_Status few_statuses[FEW_REQUESTS];
};

static inline void count_if_dropped(bool written)
{
    if (__builtin_expect(!written, 0))
        recorder_drop_call();
}

/* Trailing zeros are left out, as the reader supplies them. */
static void write_mark(struct mpi_call *c, unsigned kind, const uint64_t numbers[MARK_MOST_NUMBERS])
{
    unsigned count = MARK_MOST_NUMBERS;
    while (count && !numbers[count - 1])
        count--;
    count_if_dropped(log_write_mark(&c->thread->writer, 0, kind, count, numbers));
}

#define MARK(c, kind, ...) write_mark(c, kind, (uint64_t[MARK_MOST_NUMBERS]){__VA_ARGS__})

static inline uint64_t count_up(uint64_t *counter)
{
    return mpi.is_threaded ? __atomic_fetch_add(counter, 1, __ATOMIC_RELAXED) : (*counter)++;
}
