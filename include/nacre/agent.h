/* Agents: how a runtime's physical frames become the frames that its programmer means.
 *
 * An agent is a table of functions that the recorder calls inside the measured process. There is
 * nothing to link. Apart from `start`, any of them may run in a signal handler and in several
 * threads at once, so they must not lock, allocate, print or change errno. docs/agents.md has a
 * guide. */
#ifndef NACRE_AGENT_H
#define NACRE_AGENT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Associations. A bichord pairs a run of physical frames with a run of logical ones, and its
 * association tells how many of each there are, the physical first. */

enum nacre_association_class {
    NACRE_CLASS_NONE = 0,
    NACRE_CLASS_ANY_TO_0 = 1,
    NACRE_CLASS_ANY_TO_1 = 2,
    NACRE_CLASS_1_TO_ANY = 4,
    NACRE_CLASS_MASK = 0xf,
};

enum nacre_association {
    NACRE_NO_ASSOCIATION = 0,
    NACRE_1_TO_0 = 1 << 4 | NACRE_CLASS_ANY_TO_0,
    NACRE_M_TO_0 = 2 << 4 | NACRE_CLASS_ANY_TO_0,
    NACRE_1_TO_1 = 3 << 4 | NACRE_CLASS_ANY_TO_1 | NACRE_CLASS_1_TO_ANY,
    NACRE_M_TO_1 = 4 << 4 | NACRE_CLASS_ANY_TO_1,
    NACRE_1_TO_M = 5 << 4 | NACRE_CLASS_1_TO_ANY,
    NACRE_0_TO_0 = 10 << 4 | NACRE_CLASS_ANY_TO_0,
};

/* There is none for many to many, nor for logical frames without a physical one. */
static inline enum nacre_association nacre_association_of(uint32_t physical, uint32_t logical)
{
    if (logical == 0)
        return physical == 0 ? NACRE_0_TO_0 : physical == 1 ? NACRE_1_TO_0 : NACRE_M_TO_0;
    if (physical == 1)
        return logical == 1 ? NACRE_1_TO_1 : NACRE_1_TO_M;
    return physical > 1 && logical == 1 ? NACRE_M_TO_1 : NACRE_NO_ASSOCIATION;
}

static inline unsigned nacre_association_class(enum nacre_association association)
{
    return (unsigned)association & (unsigned)NACRE_CLASS_MASK;
}

static inline bool nacre_association_is(enum nacre_association association,
                                        enum nacre_association_class kind)
{
    return (nacre_association_class(association) & (unsigned)kind) != 0;
}

/* Whether they are the same or have a class in common: 1-to-1 is in two. */
static inline bool nacre_associations_share_class(enum nacre_association a,
                                                  enum nacre_association b)
{
    return a == b || (nacre_association_class(a) & nacre_association_class(b)) != 0;
}

static inline const char *nacre_association_name(enum nacre_association association)
{
    switch (association) {
    case NACRE_1_TO_0:
        return "1-to-0";
    case NACRE_M_TO_0:
        return "M-to-0";
    case NACRE_1_TO_1:
        return "1-to-1";
    case NACRE_M_TO_1:
        return "M-to-1";
    case NACRE_1_TO_M:
        return "1-to-M";
    case NACRE_0_TO_0:
        return "0-to-0";
    default:
        return "none";
    }
}

/* A bichord has as many notes as its longer side has frames. This is a note's association, in the
 * low 8 bits, and above them the length of the path to it from the start of its bichord. */
typedef uint32_t nacre_note_info;

#define NACRE_NO_NOTE_INFO 0U

enum { NACRE_ASSOCIATION_TEXT_SIZE = 7, NACRE_NOTE_INFO_TEXT_SIZE = 32 };

static inline nacre_note_info nacre_note_info_of(enum nacre_association association,
                                                 uint32_t path_length)
{
    return path_length << 8 | (uint32_t)association;
}

static inline enum nacre_association nacre_note_association(nacre_note_info info)
{
    return (enum nacre_association)(info & 0xff);
}

static inline uint32_t nacre_note_path_length(nacre_note_info info)
{
    return info >> 8;
}

static inline void nacre_note_set_association(nacre_note_info *info,
                                              enum nacre_association association)
{
    *info = nacre_note_info_of(association, nacre_note_path_length(*info));
}

static inline void nacre_note_set_path_length(nacre_note_info *info, uint32_t path_length)
{
    *info = nacre_note_info_of(nacre_note_association(*info), path_length);
}

static inline bool nacre_note_path_lengths_equal(nacre_note_info a, nacre_note_info b)
{
    return nacre_note_path_length(a) == nacre_note_path_length(b);
}

/* The outermost note of a bichord. */
static inline bool nacre_note_is_root(nacre_note_info info)
{
    return nacre_note_association(info) != NACRE_NO_ASSOCIATION &&
           nacre_note_path_length(info) == 1;
}

/* Below, at or above 0: by path length, then by association. */
static inline int nacre_note_info_compare(nacre_note_info a, nacre_note_info b)
{
    return (a > b) - (a < b);
}

/* As in "1-to-M 3". Returns the text. Not for a signal handler. */
static inline const char *nacre_note_info_print(char text[NACRE_NOTE_INFO_TEXT_SIZE],
                                                nacre_note_info info)
{
    snprintf(text, NACRE_NOTE_INFO_TEXT_SIZE, "%s %u",
             nacre_association_name(nacre_note_association(info)),
             (unsigned)nacre_note_path_length(info));
    return text;
}

/* A logical instruction pointer: a unit of the runtime's code, and a place in it. The agent chooses
 * what the bits mean, but equal pointers must always stand for the same function, file and line.
 * So if code can be freed and its address used again, put in something that tells the two apart.
 * All zeros is no pointer. */
struct nacre_logical_ip {
    uint64_t module, offset;
};

enum { NACRE_LOGICAL_IP_TEXT_SIZE = 40 };

static inline struct nacre_logical_ip nacre_logical_ip_of(uint64_t module, uint64_t offset)
{
    struct nacre_logical_ip ip = {module, offset};
    return ip;
}

#define NACRE_NO_LOGICAL_IP nacre_logical_ip_of(0, 0)

/* A call path of any thread of this process, from the host's `here`. It is never 0. As a logical
 * frame, it takes the place of all the frames further out, and needs no `describe`. */
typedef uint64_t nacre_place;

#define NACRE_MODULE_OF_PLACES UINT64_MAX

static inline struct nacre_logical_ip nacre_logical_ip_of_place(nacre_place place)
{
    return nacre_logical_ip_of(NACRE_MODULE_OF_PLACES, place);
}

/* Below, at or above 0: by module, then by offset. */
static inline int nacre_logical_ip_compare(struct nacre_logical_ip a, struct nacre_logical_ip b)
{
    if (a.module != b.module)
        return a.module < b.module ? -1 : 1;
    return (a.offset > b.offset) - (a.offset < b.offset);
}

/* As in "0x7+0x2a". Returns the text. Not for a signal handler. */
static inline const char *nacre_logical_ip_print(char text[NACRE_LOGICAL_IP_TEXT_SIZE],
                                                 struct nacre_logical_ip ip)
{
    snprintf(text, NACRE_LOGICAL_IP_TEXT_SIZE, "0x%llx+0x%llx", (unsigned long long)ip.module,
             (unsigned long long)ip.offset);
    return text;
}

/* Stacks. Every array of frames or bichords has the innermost first. */

/* An agent's place in the pool, from 1. */
typedef uint32_t nacre_agent_id;

#define NACRE_NO_AGENT 0U

struct nacre_physical_frame {
    uintptr_t address; /* of the interrupted instruction; in a caller, its return address less 1 */
    uintptr_t sp, cfa; /* its part of the stack is from sp up to cfa */
    nacre_agent_id agent; /* the one that claims it */
    uint32_t kind;        /* what that agent's `claim` returned */
};

/* An ordinary native frame is a 1-to-1 bichord of no agent, whose logical pointer is none. */
struct nacre_bichord {
    nacre_agent_id agent;
    uint32_t physical_count, logical_count;
    const struct nacre_physical_frame *physical;
    const struct nacre_logical_ip *logical;
};

struct nacre_note {
    nacre_note_info info;
    uintptr_t address;
    struct nacre_logical_ip ip;
};

static inline uint32_t nacre_bichord_note_count(const struct nacre_bichord *bichord)
{
    return bichord->physical_count > bichord->logical_count ? bichord->physical_count
                                                            : bichord->logical_count;
}

/* The root note has path length 1. All the notes of a bichord share the frame of its short side. */
static inline struct nacre_note nacre_bichord_note(const struct nacre_bichord *bichord,
                                                   uint32_t path_length)
{
    uint32_t physical = bichord->physical_count, logical = bichord->logical_count;
    struct nacre_note note = {
        nacre_note_info_of(nacre_association_of(physical, logical), path_length), 0, {0, 0}};
    if (physical)
        note.address = bichord->physical[physical > 1 ? physical - path_length : 0].address;
    if (logical)
        note.ip = bichord->logical[logical > 1 ? logical - path_length : 0];
    return note;
}

/* Steps outward through a stack by bichord, and within one by physical and by logical note. Each
 * step returns NULL when there is no more. */
struct nacre_cursor {
    const struct nacre_bichord *next, *end, *bichord;
    uint32_t physical_steps, logical_steps;
};

static inline struct nacre_cursor nacre_cursor_over(const struct nacre_bichord *bichords,
                                                    uint32_t count)
{
    struct nacre_cursor cursor = {bichords, bichords + count, NULL, 0, 0};
    return cursor;
}

static inline const struct nacre_bichord *nacre_cursor_step_bichord(struct nacre_cursor *cursor)
{
    cursor->physical_steps = cursor->logical_steps = 0;
    cursor->bichord = cursor->next == cursor->end ? NULL : cursor->next++;
    return cursor->bichord;
}

static inline const struct nacre_physical_frame *
nacre_cursor_step_physical(struct nacre_cursor *cursor)
{
    if (!cursor->bichord || cursor->physical_steps == cursor->bichord->physical_count)
        return NULL;
    return &cursor->bichord->physical[cursor->physical_steps++];
}

static inline const struct nacre_logical_ip *nacre_cursor_step_logical(struct nacre_cursor *cursor)
{
    if (!cursor->bichord || cursor->logical_steps == cursor->bichord->logical_count)
        return NULL;
    return &cursor->bichord->logical[cursor->logical_steps++];
}

/* What an agent is told, and what it answers. */

/* An executable or a library as it is loaded. The structure stays valid, and a later load at the
 * same address is another one. */
struct nacre_module {
    const char *path;
    uintptr_t bias; /* an address in memory less the address in the ELF file */
    uintptr_t code_start, code_end;
};

/* One unwinding of the calling thread's stack. */
struct nacre_walk {
    const struct nacre_host *host;
    nacre_agent_id agent; /* the one that is being called */
    void *state;          /* that agent's own, for this thread; zeros when the thread begins */

    /* A sample may have stopped the runtime at any instruction. Otherwise the thread has itself
     * called a function that Nacre records, and speed matters. */
    bool is_sample;
    bool is_complete;    /* the physical frames reach the thread's root */
    bool is_interrupted; /* a sample, or a call from one of the program's signal handlers */
    const struct nacre_physical_frame *frames;
    uint32_t frame_count;

    /* The agent may set this to a text that never changes, such as NACRE_BLAME_IDLENESS. The time
     * then goes to a frame of that name, at the end of the path. */
    const char *blame;

    /* A step may set this to a word of the thread's own, if on the same physical stack it gives the
     * same answer whenever that word is the same. Where all steps name one word, later calls from
     * that stack just compare it. */
    const uintptr_t *witness;
};

#define NACRE_BLAME_IDLENESS "[idle]"
#define NACRE_BLAME_OVERHEAD "[overhead]"

/* The bichord that an agent is asked for. Many physical frames cannot go with many logical ones. */
struct nacre_step {
    uint32_t first;          /* its innermost physical frame, as an index into the walk's */
    uint32_t physical_count; /* starts as 1; may take in any frames further out */
    uint32_t logical_count;  /* starts as 0, which hides the physical frames */
    uint32_t logical_capacity;
    struct nacre_logical_ip *logical; /* to fill, the innermost first */
};

enum nacre_answer {
    NACRE_PAIRED, /* the step holds the bichord */
    NACRE_NATIVE, /* this time, show the frame as it is */
    /* The runtime's state is half-built, or too deep for the room. The path keeps what was found
     * further in, with what this step holds, and begins with [partial]. The report counts these. */
    NACRE_PARTIAL,
    /* The step holds the outermost bichord, as at the base of a coroutine. The path is whole, and
     * whatever lies beyond on the stack is no part of it. */
    NACRE_ROOT,
};

enum { NACRE_NAME_SIZE = 512, NACRE_FILE_SIZE = 2048 };

/* The texts start empty, and are cut to fit. */
struct nacre_source {
    char function[NACRE_NAME_SIZE], file[NACRE_FILE_SIZE];
    uint32_t line; /* 0 if unknown */
};

enum { NACRE_REGISTER_COUNT = 17 };

/* In DWARF's numbering. On x86-64, rbx is 3, rbp 6, rsp 7, and r12 to r15 are 12 to 15. */
struct nacre_registers {
    uintptr_t values[NACRE_REGISTER_COUNT];
    uint32_t known; /* a bit for each */
};

enum { NACRE_MOST_AGENTS = 8 };

/* The agents of a process. The first that claims a frame gets it, and plug-ins come first. */
struct nacre_agent_pool {
    uint32_t count;
    const struct nacre_agent *agents[NACRE_MOST_AGENTS];
};

/* NULL if there is no such agent. */
static inline const struct nacre_agent *nacre_pool_agent(const struct nacre_agent_pool *pool,
                                                         nacre_agent_id id)
{
    return id - 1 < pool->count ? pool->agents[id - 1] : NULL;
}

/* What the recorder does for agents. All of it is safe in a signal handler. */
struct nacre_host {
    size_t size; /* later releases add to the end */
    const struct nacre_agent_pool *pool;

    /* The address of what a module exports under a name, or 0. `size` may be NULL. */
    uintptr_t (*find_symbol)(const struct nacre_module *, const char *name, size_t *size);

    /* Copies memory that may be unmapped, even by another thread meanwhile. It is a system call. */
    bool (*read)(void *to, uintptr_t from, size_t size);

    /* Whether memory can be read directly. It asks the system once a walk for each page outside the
     * thread's stack, so it is for memory that no other thread is about to unmap. */
    bool (*is_readable)(struct nacre_walk *, uintptr_t address, size_t size);

    /* The registers as they are in one of the walk's frames. It unwinds again, slowly. Outside a
     * sample, only those are known that a frame further in has saved. */
    bool (*registers)(struct nacre_walk *, uint32_t frame, struct nacre_registers *);

    /* Puts a sentence among the report's notes. */
    void (*tell)(const char *sentence);

    /* For stripped code: the extent of the function, or the split-off part of one, that holds an
     * address, as its module's unwind table gives it. */
    bool (*find_function)(uintptr_t address, uintptr_t *start, uintptr_t *end);

    /* The name, cut to fit, of the last export at or before an address. It reads all of them. */
    bool (*name_export_before)(const struct nacre_module *, uintptr_t address, char *name,
                               size_t capacity);

    /* For a runtime's hook, as it makes work that any thread may run: the caller's own path, or 0
     * while nothing is recorded. Not for the agent's table of functions, and void after a fork. */
    nacre_place (*here)(void);
};

/* A plug-in exports one of these as `nacre_agent`. Those marked as optional may be NULL. */
struct nacre_agent {
    size_t size; /* sizeof(struct nacre_agent) */
    const char *name;
    size_t state_size; /* for each thread */

    /* Optional. Once, as the process starts. Returning false takes the agent out of service. */
    bool (*start)(const struct nacre_host *, nacre_agent_id);

    /* Once for each module, however it was loaded, when a stack first passes through it; for one
     * module at a time. Returns whether the agent may claim frames in it. Until it has said so of
     * some module, the agent is asked nothing else and costs nothing. */
    bool (*meet)(const struct nacre_host *, const struct nacre_module *);

    /* Returns 0 to leave the frames at an address alone, or else any number, which they then have
     * as their `kind`. The answer is remembered. The module is one that the agent has accepted, or
     * NULL for code in no file. */
    uint32_t (*claim)(const struct nacre_module *, uintptr_t address);

    /* Optional. Before the first step of each walk that has a frame of this agent. */
    void (*begin)(struct nacre_walk *);

    /* For each claimed frame that no bichord has yet taken in, from the innermost outward. */
    enum nacre_answer (*step)(struct nacre_walk *, struct nacre_step *);

    /* Optional. After the last step, unless the path is partial already, with a cursor over all
     * agents' bichords. Returning false, as when logical frames are left over, makes it partial. */
    bool (*end)(struct nacre_walk *, struct nacre_cursor);

    /* Names a logical pointer that the thread has not met before. It is called before the thread
     * goes on from the walk that found it, so its code is still there. Returning false makes the
     * path partial from that frame outward. */
    bool (*describe)(struct nacre_walk *, struct nacre_logical_ip, struct nacre_source *);

    /* Optional. For a runtime that builds a lock from a pthread condition variable: waiters wait on
     * it, and the holder signals it to let go. Asked at each wait on one. Returns a text that never
     * changes, such as "[GIL]", or NULL if it is no such lock. The wait then lies under a frame of
     * that name, and is blamed on what the holder was doing. */
    const char *(*name_lock)(uintptr_t condition);

    /* Optional. In the child of a fork, whose thread's state is zeros again. */
    void (*forked)(void);
};

extern __attribute__((visibility("default"))) const struct nacre_agent nacre_agent;

#ifdef __cplusplus
}
#endif

#endif
