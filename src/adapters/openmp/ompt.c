/* The tool that LLVM's and Intel's runtimes report to, through OpenMP's tool interface. The little
 * that it needs of that interface is declared here, since GCC has no omp-tools.h. */
#include "adapters/libraries.h"
#include "adapters/openmp/gomp_runtime.h"
#include "adapters/openmp/origins.h"
#include "record/next.h"
#include "record/recorder.h"
#include "record/warning.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>

enum { SCOPE_BEGIN = 1, SCOPE_END = 2 };
enum { TASK_IS_IMPLICIT = 2, TASK_IS_EXPLICIT = 4, TASK_IS_UNDEFERRED = 0x08000000 };
enum { PARALLEL_IS_LEAGUE = 0x40000000 };
enum { WORK_LOOP = 1, WORK_SECTIONS, WORK_FIRST_SCHEDULE = 10, WORK_LAST_SCHEDULE = 13 };
enum task_status { TASK_COMPLETE = 1, TASK_YIELD, TASK_CANCEL, TASK_DETACH, TASK_SWITCH = 7 };

enum sync_kind {
    SYNC_BARRIER = 1,
    SYNC_IMPLICIT_BARRIER,
    SYNC_EXPLICIT_BARRIER,
    SYNC_RUNTIME_BARRIER,
    SYNC_TASKWAIT,
    SYNC_TASKGROUP,
    SYNC_REDUCTION,
    SYNC_WORKSHARE_BARRIER,
    SYNC_PARALLEL_BARRIER,
};

enum mutex_kind {
    MUTEX_LOCK = 1,
    MUTEX_TEST_LOCK,
    MUTEX_NEST_LOCK,
    MUTEX_TEST_NEST_LOCK,
    MUTEX_CRITICAL,
    MUTEX_ATOMIC,
    MUTEX_ORDERED,
};

enum { CONSTRUCT_BITS = 13, CODE_BITS = CONSTRUCT_BITS + ORIGIN_BITS };

/* The 64 bits that the runtime keeps for us with each task. */
struct task {
    /* Of an explicit task, its origin and its construct. Of a master's implicit one, the low bits
     * of the address that forked. */
    uint32_t code : CODE_BITS;
    uint32_t is_explicit : 1;
    uint32_t is_undeferred : 1;
    uint32_t is_suspended : 1;
    openmp_suspension call;
};

struct tool {
    int (*initialize)(void *(*look_up)(const char *), int device, uint64_t *data);
    void (*finalize)(uint64_t *data);
    uint64_t data;
};

enum { CODE_MASK = (1 << CODE_BITS) - 1, CONSTRUCT_MASK = (1 << CONSTRUCT_BITS) - 1 };

/* The runtime may report from a small function beside the one that starts the work. */
enum { BASE_MARGIN_BYTES = 64 };

enum { TEST_FUNCTIONS = 6 };

/* LLVM 14 reports the test of a lock as a wait for it, and then nothing if the test fails.
 * Only the function that the report comes from tells the two apart. */
static struct {
    uintptr_t begin, bytes;
} tests[TEST_FUNCTIONS];

static __thread uint32_t fork_code;
static __thread uintptr_t fork_sp;

/* A worker's next team is likely to be its last one, which the master has just written to. */
static __thread const uint64_t *last_team;

static uint32_t code_of(const void *address)
{
    return (uintptr_t)address & CODE_MASK;
}

static struct directive directive_at(struct unwind_caller caller, const void *code)
{
    struct directive directive = {caller, gomp_served_body, code};
    gomp_served_body = NULL;
    return directive;
}

static void on_parallel_begin(struct task *parent, const void *frame, uint64_t *team,
                              unsigned threads, int flags, const void *code)
{
    (void)parent, (void)frame;
    fork_code = code_of(code);
    struct directive directive = directive_at(UNWIND_CALLER(), code);
    fork_sp = directive.caller.sp;
    *team = flags & PARALLEL_IS_LEAGUE ? 0 : openmp_fork(threads, &directive);
}

static void on_parallel_end(uint64_t *team, struct task *parent, int flags, const void *code)
{
    (void)team, (void)parent, (void)code;
    /* A league is not recorded as a team, but its last barrier has begun a call. */
    if (flags & PARALLEL_IS_LEAGUE)
        openmp_begin_alone();
    else
        openmp_join(UNWIND_CALLER());
}

/* The program may call the body itself if the team is of one, unless it has jumped to the fork. */
static uintptr_t base_of_master(uint64_t team, unsigned threads)
{
    const struct origin *origin = &origins[openmp_origin_of(team)];
    return origin->reach && (threads > 1 || origin->has_jumped) ? fork_sp + origin->reach - 1 : 0;
}

static void on_implicit_task(int scope, const uint64_t *team, struct task *task, unsigned threads,
                             unsigned index, int flags)
{
    if (scope != SCOPE_BEGIN)
        return;
    last_team = team;
    *task = (struct task){.code = index == 0 ? fork_code : 0};
    if (!(flags & TASK_IS_IMPLICIT))
        openmp_begin_alone();
    else if (index == 0)
        openmp_begin_part(team ? *team : 0, true, base_of_master(team ? *team : 0, threads));
    else
        openmp_begin_part(team ? *team : 0, false, UNWIND_CALLER().sp + BASE_MARGIN_BYTES);
}

/* Before OpenMP 5.1 a region's last barrier has no kind of its own. It has the address of the fork
 * on the master, and none on a worker. */
static bool is_last_barrier(enum sync_kind kind, const struct task *task, const void *code)
{
    return kind == SYNC_PARALLEL_BARRIER ||
           (kind == SYNC_IMPLICIT_BARRIER && (!code || (task && task->code == code_of(code))));
}

static void on_wait(enum sync_kind kind, int scope, uint64_t *team, struct task *task,
                    const void *code)
{
    (void)team;
    if (kind == SYNC_REDUCTION || kind > SYNC_PARALLEL_BARRIER)
        return;
    if (scope == SCOPE_END)
        __builtin_prefetch(last_team);
    if (scope == SCOPE_END)
        openmp_leave();
    else if (is_last_barrier(kind, task, code))
        openmp_end_part(task && task->code, UNWIND_CALLER());
    else if (kind == SYNC_TASKWAIT || kind == SYNC_TASKGROUP)
        openmp_enter(kind == SYNC_TASKWAIT ? OPENMP_TASKWAIT : OPENMP_TASKGROUP, UNWIND_CALLER(),
                     code);
    else if (kind == SYNC_EXPLICIT_BARRIER || kind == SYNC_BARRIER)
        openmp_enter(OPENMP_BARRIER, UNWIND_CALLER(), code);
    else
        openmp_enter(OPENMP_IMPLICIT_BARRIER, UNWIND_CALLER(), code);
}

static void on_work(int kind, int scope, uint64_t *team, struct task *task, uint64_t count,
                    const void *code)
{
    (void)team, (void)task, (void)count;
    bool is_loop = kind == WORK_LOOP || (kind >= WORK_FIRST_SCHEDULE && kind <= WORK_LAST_SCHEDULE);
    if (scope == SCOPE_BEGIN && (is_loop || kind == WORK_SECTIONS))
        openmp_visit(is_loop ? OPENMP_LOOP : OPENMP_SECTIONS, UNWIND_CALLER(), code);
}

static void on_task_create(struct task *parent, const void *frame, struct task *task, int flags,
                           int has_dependences, const void *code)
{
    (void)parent, (void)frame, (void)has_dependences;
    if (!(flags & TASK_IS_EXPLICIT))
        return;
    uint32_t construct = code_of(code) & CONSTRUCT_MASK;
    struct directive directive = directive_at(UNWIND_CALLER(), code);
    uint32_t origin = openmp_create_task(construct, &directive);
    *task = (struct task){.code = origin << CONSTRUCT_BITS | construct,
                          .is_explicit = true,
                          .is_undeferred = (flags & TASK_IS_UNDEFERRED) != 0};
}

static void on_task_schedule(struct task *prior, enum task_status status, struct task *next)
{
    if (!prior || !next)
        return;
    bool has_ended = status == TASK_COMPLETE || status == TASK_CANCEL || status == TASK_DETACH;
    if (has_ended)
        openmp_end_task(prior->code & CONSTRUCT_MASK);
    else if (status != TASK_SWITCH && status != TASK_YIELD)
        return;
    if (next->is_suspended) {
        next->is_suspended = false;
        openmp_resume(next->call);
    } else if (!has_ended && next->is_explicit) {
        uint32_t origin = next->code >> CONSTRUCT_BITS;
        bool may_be_called = next->is_undeferred && !origins[origin].has_jumped;
        prior->call = openmp_begin_task(next->code & CONSTRUCT_MASK, origin,
                                        may_be_called ? 0 : UNWIND_CALLER().sp + BASE_MARGIN_BYTES);
        prior->is_suspended = true;
    }
}

static bool is_in_test(uintptr_t code)
{
    for (int i = 0; i < TEST_FUNCTIONS; i++)
        if (code - tests[i].begin < tests[i].bytes)
            return true;
    return false;
}

static void on_mutex_acquire(enum mutex_kind kind, unsigned hint, unsigned implementation,
                             uint64_t lock, const void *code)
{
    (void)hint, (void)implementation, (void)lock;
    if (kind == MUTEX_CRITICAL || kind == MUTEX_ORDERED)
        openmp_enter(kind == MUTEX_CRITICAL ? OPENMP_CRITICAL : OPENMP_ORDERED, UNWIND_CALLER(),
                     code);
    else if (kind == MUTEX_ATOMIC)
        openmp_ask_atomic(UNWIND_CALLER(), code);
    else if ((kind == MUTEX_LOCK || kind == MUTEX_NEST_LOCK) &&
             !is_in_test((uintptr_t)__builtin_return_address(0)))
        openmp_enter(kind == MUTEX_LOCK ? OPENMP_SET_LOCK : OPENMP_SET_NEST_LOCK, UNWIND_CALLER(),
                     code);
}

static void on_mutex_acquired(enum mutex_kind kind, uint64_t lock, const void *code)
{
    (void)code;
    if (kind == MUTEX_ORDERED)
        openmp_leave();
    else if (kind == MUTEX_ATOMIC)
        openmp_begin_atomic();
    else
        openmp_acquire(lock);
}

static void on_mutex_released(enum mutex_kind kind, uint64_t lock, const void *code)
{
    (void)code;
    if (kind == MUTEX_ATOMIC)
        openmp_end_atomic();
    else if (kind != MUTEX_ORDERED)
        openmp_release(lock);
}

/* The owner of a nestable lock takes it again, or lets go of it but not for the last time. */
static void on_nest_lock(int scope, uint64_t lock, const void *code)
{
    (void)code;
    if (scope == SCOPE_BEGIN)
        openmp_acquire(lock);
    else
        openmp_release(lock);
}

static void find_tests(const void *in_runtime)
{
    static const char *const names[TEST_FUNCTIONS] = {"__kmpc_test_lock",   "omp_test_lock",
                                                      "omp_test_lock_",     "__kmpc_test_nest_lock",
                                                      "omp_test_nest_lock", "omp_test_nest_lock_"};
    int saved_errno = errno;
    void *library = library_open_at(in_runtime);
    for (int i = 0; library && i < TEST_FUNCTIONS; i++) {
        void *function = dlsym(library, names[i]);
        Dl_info where;
        const ElfW(Sym) *symbol = NULL;
        if (function && dladdr1(function, &where, (void **)&symbol, RTLD_DL_SYMENT) && symbol) {
            tests[i].begin = (uintptr_t)function;
            tests[i].bytes = symbol->st_size;
        }
    }
    if (library)
        dlclose(library);
    dlerror();
    errno = saved_errno;
}

static int initialize(void *(*look_up)(const char *), int device, uint64_t *data)
{
    (void)device, (void)data;
    static const struct {
        int event;
        void *callback;
    } callbacks[] = {
        {3, on_parallel_begin},  {4, on_parallel_end},   {5, on_task_create},
        {6, on_task_schedule},   {7, on_implicit_task},  {16, on_wait},
        {17, on_mutex_released}, {26, on_mutex_acquire}, {27, on_mutex_acquired},
        {28, on_nest_lock},      {20, on_work},
    };
    find_tests(look_up);
    int (*set_callback)(int, void *) = look_up("ompt_set_callback");
    for (size_t i = 0; set_callback && i < sizeof callbacks / sizeof *callbacks; i++)
        set_callback(callbacks[i].event, callbacks[i].callback);
    return set_callback != NULL;
}

static void finalize(uint64_t *data)
{
    (void)data;
}

EXPORTED struct tool *ompt_start_tool(unsigned version, const char *runtime);

/* A runtime takes one tool, and any other comes first: a library of the program's, one named in the
 * environment, or the one that the runtime loads for ThreadSanitizer. */
EXPORTED struct tool *ompt_start_tool(unsigned version, const char *runtime)
{
    static struct tool ours = {initialize, finalize, 0};
    int saved_errno = errno;
    __typeof__(&ompt_start_tool) next = dlsym(RTLD_NEXT, "ompt_start_tool");
    struct tool *tool = next ? next(version, runtime) : NULL;
    const char *named = getenv("OMP_TOOL_LIBRARIES");
    bool has_other = tool || (named && *named) || dlsym(RTLD_DEFAULT, "__tsan_init");
    dlerror();
    if (recorder_active() && has_other)
        warn_because("record OpenMP's events", "another OMPT tool is in use");
    else if (recorder_active())
        tool = &ours;
    errno = saved_errno;
    return tool;
}
