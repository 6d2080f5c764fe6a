/* The wrappers for one MPI ABI. This file is built once for each, into the same library, so its
 * parts are headers of static functions and its only external name is MPI_ADAPTER.
 *
 * Fortran's bindings call MPI_X or PMPI_X, and another tool's MPI_X calls PMPI_X. Both are wrapped,
 * and a call made inside another is passed on unrecorded, so each counts once. */
#include "adapters/mpi/collectives.h"
#include "adapters/mpi/dispatch.h"
#include "adapters/mpi/files.h"
#include "adapters/mpi/messages.h"
#include "adapters/mpi/parameters.h"
#include "adapters/mpi/windows.h"

static void on_init(void)
{
    int level = MPI_THREAD_SINGLE;
    mpi.Query_thread(&level);
    mpi.is_threaded = level == MPI_THREAD_MULTIPLE;
    communicators.is_shared = requests.is_shared = matched_messages.is_shared = mpi.is_threaded;
    windows.is_shared = files.is_shared = mpi.is_threaded;
    mpi.Comm_group(mpi.comm_world, &world_group);
    mpi.is_running = true;

    const struct communicator *world = communicator_of(mpi.comm_world);
    communicator_of(mpi.comm_self);
    if (world) {
        recorder_log.header->rank = world->rank;
        recorder_log.header->world_size = world->size;
        recorder_log.header->uses_mpi = true;
    }
}

static void on_finalize(void)
{
    mpi.is_running = false;
}

/* Whether a call that has failed still did its work: a message that was too long is received. */
static bool took_effect(struct mpi_call *c)
{
    if (mpi.is_running)
        mpi.Error_class(c->result, &c->result);
    return c->result == MPI_ERR_TRUNCATE || c->result == MPI_ERR_IN_STATUS;
}

/* What a call starts is written ahead of it, so one that fails must take that back. A collective
 * whose arguments were not the trouble has met the other members. */
__attribute__((cold)) static void on_failure(struct mpi_call *c)
{
    if (c->meets && c->result == MPI_ERR_OTHER)
        return;
    if (c->thread->writer.divert)
        missed_take_back(c->thread);
    else
        MARK(c, MARK_CALL_FAILED, 0);
}

/* A thread that no interposed function made is recorded from its first MPI call. */
static bool adopt_thread(void)
{
    if (recorder_active())
        thread_adopt();
    return current_thread;
}

/* Out of line, so that some hundred wrappers do not each carry a copy. */
__attribute__((noinline)) static struct thread *begin(struct call_type *type, uintptr_t pc,
                                                      uintptr_t sp, uintptr_t bp, bool is_poll)
{
    if (__builtin_expect(!current_thread, 0) && !adopt_thread())
        return NULL;
    struct thread *thread = call_begin(type, (struct unwind_caller){pc, sp, bp});
    if (!thread || is_poll || call_enter(thread))
        return thread;
    thread_release(thread);
    return NULL;
}

__attribute__((noinline)) static bool enter_late(struct thread *thread)
{
    polls_end(thread);
    return call_enter(thread);
}

__attribute__((noinline)) static void end(struct thread *thread)
{
    call_leave(thread);
    thread_release(thread);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are lists and statements. */
#define WRAPPER(symbol, call_type, parameters, is_poll, before, after, found)                      \
    static int wrap_##symbol(DECLARE parameters)                                                   \
    {                                                                                              \
        __typeof__(&symbol) next = mpi_next[SLOT_##symbol];                                        \
        struct unwind_caller caller = UNWIND_CALLER();                                             \
        struct thread *thread = is_poll ? call_begin_in_stride(&call_type, caller) : NULL;         \
        if (!thread)                                                                               \
            thread = begin(&call_type, caller.pc, caller.sp, caller.bp, is_poll);                  \
        if (!thread)                                                                               \
            return next parameters;                                                                \
        struct mpi_call call, *c = &call;                                                          \
        c->thread = thread;                                                                        \
        c->meets = false;                                                                          \
        c->allocated = NULL;                                                                       \
        before;                                                                                    \
        thread_release(thread);                                                                    \
        int result = c->result = next parameters;                                                  \
        if (call_resume(thread)) {                                                                 \
            if (is_poll && result == MPI_SUCCESS && !(found)) {                                    \
                call_fold(thread);                                                                 \
                thread_release(thread);                                                            \
            } else if (is_poll && !enter_late(thread)) {                                           \
                thread_release(thread);                                                            \
            } else {                                                                               \
                if (result == MPI_SUCCESS || took_effect(c)) {                                     \
                    after;                                                                         \
                } else {                                                                           \
                    on_failure(c);                                                                 \
                }                                                                                  \
                end(thread);                                                                       \
            }                                                                                      \
        }                                                                                          \
        if (c->allocated)                                                                          \
            free(c->allocated);                                                                    \
        return result;                                                                             \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

#define WRAPPERS(function, type_name, ...)                                                         \
    WRAPPER(MPI_##function, type_name, __VA_ARGS__)                                                \
    WRAPPER(PMPI_##function, type_name, __VA_ARGS__)

#define CALL_TYPE(function, ...)                                                                   \
    static struct call_type type_##function = {.name = "MPI_" #function, .family = CALL_FAMILY_MPI};
#define CALL(function, parameters, before, after)                                                  \
    WRAPPERS(function, type_##function, parameters, false, before, after, true)
#define POLL(function, parameters, before, after, found)                                           \
    WRAPPERS(function, type_##function, parameters, true, before, after, found)
#define ENTRY(symbol)                                                                              \
    case SLOT_##symbol:                                                                            \
        return wrap_##symbol;
#define ENTRIES(function, ...) ENTRY(MPI_##function) ENTRY(PMPI_##function)
#define NOTHING(...)

MPI_ALL_FUNCTIONS(CALL_TYPE, NOTHING)

#define COUNT_TYPE int
#define DISPLACEMENT_TYPE int

/* A library may be newer than the header that we were built with. Open MPI 5 has the functions of
 * MPI 4 but for the large counts, and does not say so in MPI_VERSION. */
#ifndef MPI_SESSION_NULL
typedef struct session *MPI_Session;
#define PROTOTYPES(function, parameters, ...)                                                      \
    int MPI_##function(DECLARE parameters), PMPI_##function(DECLARE parameters);
MPI_ALL_FUNCTIONS(PROTOTYPES, NOTHING)
#endif

MPI_COUNTED_FUNCTIONS(CALL)
MPI_OTHER_FUNCTIONS(CALL, POLL)

/* A form for large counts goes by the name of the ordinary one, as it does in Fortran and Python.
 */
#if MPI_VERSION >= 4
#undef COUNT_TYPE
#undef DISPLACEMENT_TYPE
#define COUNT_TYPE MPI_Count
#define DISPLACEMENT_TYPE MPI_Aint
#define LARGE_CALL(function, parameters, before, after)                                            \
    WRAPPERS(function##_c, type_##function, parameters, false, before, after, true)
#define LARGE_ENTRIES(function, ...) ENTRIES(function##_c)
MPI_COUNTED_FUNCTIONS(LARGE_CALL)
#else
#define LARGE_ENTRIES NOTHING
#endif

static void *wrapper_of(enum mpi_slot slot)
{
    switch (slot) {
        MPI_ALL_FUNCTIONS(ENTRIES, LARGE_ENTRIES)
    default:
        return NULL;
    }
}

const struct mpi_adapter MPI_ADAPTER = {ABI_MARK, load_library, wrapper_of};
