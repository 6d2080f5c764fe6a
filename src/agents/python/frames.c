#include "agents/python/frames.h"

#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    /* While the loop links or unlinks its frame, no more than so many native frames are inside. */
    MOST_SET_UP_CALLS = 2,
    PROLOGUE_BYTES = 1024,
    MOST_SEARCHED_BYTES = 4096,
};

struct reader {
    struct nacre_walk *walk;
    const struct python_interpreter *python;
    const struct python_layout *layout;
    struct python_stack *stack;
    uintptr_t innermost, root_c_frame; /* from the thread's state */
    struct address_range popped;       /* the unused part of its frame stack, if that matters */
    uintptr_t sound_code;              /* the last that was tested */
    uint32_t steps;                    /* bounds a chain that half-written links have made a ring */
    bool is_wary;                      /* a pointer may lead anywhere */
    bool is_too_deep;
    bool is_guess; /* the first frame may be no live one at all */
};

struct frame {
    uintptr_t code, previous, instruction;
    uint8_t owner;
    bool seems_suspended;
};

/* NULL if it is not there. */
static inline const char *view(const struct reader *reader, uintptr_t address, size_t size)
{
    return !reader->is_wary || reader->walk->host->is_readable(reader->walk, address, size)
               ? (const char *)address
               : NULL;
}

/* At shutdown the main thread frees the state of each daemon thread, without asking what that is
 * doing, but leaves its frames. Python's own threads make this test before they use their state. */
static bool is_abandoned(const struct reader *reader)
{
    return reader->stack->thread != THREAD_MAIN && reader->python->is_finalizing();
}

/* The agent's frame, from `from` outward, in whose part of the stack an address lies. If there is
 * none, the count of frames. */
static uint32_t holder_of(const struct nacre_walk *walk, uint32_t from, uintptr_t address)
{
    while (from < walk->frame_count &&
           !(address >= walk->frames[from].sp && address < walk->frames[from].cfa &&
             walk->frames[from].agent == walk->agent))
        from++;
    return from;
}

static uint32_t next_loop(const struct nacre_walk *walk, uint32_t from)
{
    while (from < walk->frame_count && python_kind_of(walk, from) != KIND_LOOP)
        from++;
    return from;
}

static uint32_t first_unpaired(const struct python_stack *stack)
{
    return stack->group_count ? stack->groups[stack->group_count - 1].physical + 1 : 0;
}

static uint32_t first_ungrouped(const struct python_stack *stack)
{
    const struct python_group *end = stack->groups + stack->group_count;
    return stack->group_count ? end[-1].first + end[-1].count : 0;
}

static inline bool read_frame(struct reader *reader, uintptr_t address, struct frame *frame)
{
    const struct python_layout *layout = reader->layout;
    if (!address || address % sizeof address || ++reader->steps > 2 * PYTHON_MOST_FRAMES)
        return false;
    const char *bytes = view(reader, address, layout->frame.size);
    if (!bytes)
        return false;
    frame->code = python_word(bytes, layout->frame.code) & ~(uintptr_t)layout->frame.code_tag_mask;
    frame->previous = python_word(bytes, layout->frame.previous);
    frame->instruction = layout->frame.instruction_unit
                             ? (uintptr_t)python_int(bytes, layout->frame.instruction)
                             : python_word(bytes, layout->frame.instruction);
    frame->owner = layout->frame.owner ? bytes[layout->frame.owner] : 0;
    frame->seems_suspended =
        layout->frame.saved_stack &&
        python_int(bytes, layout->frame.saved_stack) != layout->frame.while_running;
    return true;
}

/* Like Python's tracebacks, this leaves out a frame that has yet to reach its first statement. The
 * interpreter's own trampolines never do. */
static inline bool add_frame(struct reader *reader, const struct frame *frame)
{
    const struct python_layout *layout = reader->layout;
    const char *code = (const char *)frame->code;
    if (frame->owner >= PYTHON_OWNER_ENTRY)
        return true;
    /* From 3.13 a frame may run something other than code. */
    bool is_plain = code && !reader->is_wary &&
                    python_word(code, PYTHON_OBJECT_TYPE) == reader->python->code_type;
    if (!code ||
        (!is_plain && frame->code != reader->sound_code &&
         !python_code_is_sound(reader->is_wary ? reader->walk : NULL, reader->python, frame->code)))
        return false;
    reader->sound_code = frame->code;
    int64_t offset = (int64_t)(frame->instruction * layout->frame.instruction_unit);
    if (!layout->frame.instruction_unit) {
        offset = (int64_t)(frame->instruction - frame->code - layout->code.size);
        if (offset > (int64_t)python_word(code, PYTHON_OBJECT_LENGTH) * PYTHON_INSTRUCTION_BYTES)
            return false;
    }
    if (offset < -PYTHON_INSTRUCTION_BYTES || offset >= 1 << PYTHON_OFFSET_BITS)
        return false;
    if (!layout->frame.instruction_unit &&
        offset <
            (int64_t)python_int(code, layout->code.first_traceable) * PYTHON_INSTRUCTION_BYTES &&
        frame->owner != PYTHON_OWNER_GENERATOR)
        return true;
    reader->is_too_deep = reader->stack->ip_count == PYTHON_MOST_FRAMES;
    if (!reader->is_too_deep)
        reader->stack->ips[reader->stack->ip_count++] =
            nacre_logical_ip_of(frame->code, offset < 0 ? 0 : offset);
    return !reader->is_too_deep;
}

static bool add_group(struct reader *reader, uint32_t physical, uint32_t count)
{
    struct python_stack *stack = reader->stack;
    if (physical >= reader->walk->frame_count || stack->group_count == PYTHON_MOST_FRAMES)
        return false;
    struct python_group group = {physical, first_ungrouped(stack), count};
    stack->groups[stack->group_count++] = group;
    return true;
}

/* Whether a frame of the loop may have no Python frame, because it has just begun or is ending. */
static bool may_be_bare(const struct nacre_walk *walk, uint32_t physical)
{
    return walk->is_sample ? physical <= MOST_SET_UP_CALLS
                           : walk->is_interrupted && physical == next_loop(walk, 0);
}

/* Whether no frame of the loop was passed over on the way to this one. */
static bool comes_next(const struct reader *reader, uint32_t physical)
{
    uint32_t loop = next_loop(reader->walk, first_unpaired(reader->stack));
    if (loop < physical && may_be_bare(reader->walk, loop))
        loop = next_loop(reader->walk, loop + 1);
    return loop >= physical;
}

/* Gives a native frame all that was read since the last group. */
static bool close_group(struct reader *reader, uint32_t physical)
{
    return comes_next(reader, physical) &&
           add_group(reader, physical, reader->stack->ip_count - first_ungrouped(reader->stack));
}

static bool has_subinterpreters(const struct reader *reader)
{
    return reader->python->newest_interpreter() != reader->python->main_interpreter();
}

/* Up to the base of a greenlet that has enough of them for so many Python frames, or the root. */
static uint32_t count_loops(const struct nacre_walk *walk, uint32_t wanted)
{
    uint32_t loops = 0;
    for (uint32_t i = 0; i < walk->frame_count; i++) {
        if (python_kind_of(walk, i) == KIND_GREENLET && loops && loops >= wanted)
            break;
        loops += python_kind_of(walk, i) == KIND_LOOP;
    }
    return loops;
}

/* A generator through which an exception is thrown is linked in with no loop of its own, and joins
 * the frame that it delegates to. One that is being traced looks the same, but has a loop. */
static bool pair_by_count(struct reader *reader, uintptr_t address)
{
    const struct nacre_walk *walk = reader->walk;
    struct python_stack *stack = reader->stack;
    uint32_t running = 0;
    for (struct frame frame; address; address = frame.previous) {
        if (!read_frame(reader, address, &frame) || !add_frame(reader, &frame))
            break;
        if (running && frame.seems_suspended)
            stack->groups[running - 1].count++;
        else
            stack->groups[running++].count = 1;
    }
    if (address && !reader->is_too_deep)
        return false;
    uint32_t physical = next_loop(walk, 0), loops = count_loops(walk, running);
    uint32_t spare = may_be_bare(walk, physical);
    bool is_traced = loops - running > spare && loops - stack->ip_count <= spare;
    if (is_traced)
        running = stack->ip_count;
    if (spare && loops == running + 1)
        physical = next_loop(walk, physical + 1);
    else if (loops > running && has_subinterpreters(reader))
        return false; /* nothing tells whose loops are missing */
    for (uint32_t i = 0; i < running; i++, physical = next_loop(walk, physical + 1))
        if (!add_group(reader, physical, is_traced ? 1 : stack->groups[i].count))
            return false;
    return !address;
}

/* Where a sample has stopped the loop itself, a link may be stale and lead to a popped frame.
 * The thread's own first frame may just have been popped, but still knows its caller. */
static inline bool follow(struct reader *reader, uintptr_t address, struct frame *frame)
{
    if (!read_frame(reader, address, frame))
        return false;
    bool is_popped = !reader->stack->group_count && frame->owner == PYTHON_OWNER_THREAD &&
                     address_range_holds(reader->popped, address);
    return is_popped ? reader->steps == 1 && !reader->is_guess : add_frame(reader, frame);
}

static bool pair_by_entry_frame(struct reader *reader, uintptr_t address)
{
    for (struct frame frame; address; address = frame.previous) {
        if (!follow(reader, address, &frame))
            return false;
        if (frame.owner == PYTHON_OWNER_ENTRY &&
            !close_group(reader, holder_of(reader->walk, first_unpaired(reader->stack), address)))
            return false;
    }
    return reader->stack->ip_count == first_ungrouped(reader->stack);
}

/* A generator that is being linked or unlinked has no caller, and must not pass for the root. */
static bool add_frames_between(struct reader *reader, uintptr_t address, uintptr_t end)
{
    struct frame frame = {0};
    for (; address != end; address = frame.previous)
        if (!follow(reader, address, &frame))
            return false;
    if (reader->layout->c_frame.has_entry_frame)
        return frame.owner == PYTHON_OWNER_ENTRY;
    return end || frame.owner != PYTHON_OWNER_GENERATOR || !reader->is_guess;
}

/* The loop publishes its C frame before it fills it in. Until then that holds whatever an earlier
 * call left on the stack. The one further out is then found by its place in its native frame. */
static bool pair_by_c_frame(struct reader *reader, uintptr_t c_frame, uintptr_t innermost)
{
    const struct nacre_walk *walk = reader->walk;
    const struct python_layout *layout = reader->layout;
    for (uint32_t physical = holder_of(walk, first_unpaired(reader->stack), c_frame);
         c_frame != reader->root_c_frame;) {
        if (physical == walk->frame_count)
            return false;
        if (python_kind_of(walk, physical) == KIND_GREENLET)
            break;
        const struct nacre_physical_frame *holder = &walk->frames[physical];
        bool is_new = may_be_bare(walk, physical) && !innermost && !reader->stack->group_count &&
                      holder->address - reader->python->loop[0].start < PROLOGUE_BYTES;
        reader->is_guess |= is_new;
        if (!innermost)
            innermost = python_word((const char *)c_frame, layout->c_frame.innermost);
        uint32_t outer = walk->frame_count;
        if (!is_new)
            c_frame = python_word((const char *)c_frame, layout->c_frame.previous);
        else if ((outer = next_loop(walk, physical + 1)) < walk->frame_count)
            c_frame += walk->frames[outer].cfa - holder->cfa;
        else
            c_frame = reader->root_c_frame;
        if (c_frame != reader->root_c_frame)
            outer = holder_of(walk, physical + 1, c_frame);
        uintptr_t end = outer < walk->frame_count
                            ? python_word((const char *)c_frame, layout->c_frame.innermost)
                            : 0;
        if (!add_frames_between(reader, innermost, end)) {
            if (!is_new)
                return false;
            reader->stack->ip_count = reader->steps = 0;
            reader->is_too_deep = false;
        }
        if (!close_group(reader, physical))
            return false;
        reader->is_guess = false;
        physical = outer;
        innermost = end;
    }
    return true;
}

/* Goes on from the frame that the thread's state names, unless another is given. */
static bool pair_chain(struct reader *reader, uintptr_t instead)
{
    const struct python_layout *layout = reader->layout;
    reader->steps = reader->stack->ip_count;
    reader->is_too_deep = false;
    reader->is_guess = instead;
    return layout->pairing == PAIR_BY_COUNT ? pair_by_count(reader, reader->innermost)
           : layout->pairing == PAIR_BY_C_FRAME
               ? pair_by_c_frame(reader, reader->innermost, instead)
               : pair_by_entry_frame(reader, instead ? instead : reader->innermost);
}

/* Whether no loop is left before the root, or before the base of a greenlet. */
static bool reaches_base(struct reader *reader)
{
    const struct nacre_walk *walk = reader->walk;
    bool has_bare = false;
    uint32_t base = first_unpaired(reader->stack);
    for (; base < walk->frame_count; base++) {
        enum python_kind kind = python_kind_of(walk, base);
        if (kind == KIND_GREENLET && (has_bare || reader->stack->group_count))
            break;
        if (kind == KIND_LOOP && (has_bare || !may_be_bare(walk, base)))
            return false;
        has_bare |= kind == KIND_LOOP;
    }
    reader->stack->base = base;
    return true;
}

static bool pair(struct reader *reader, uintptr_t instead)
{
    reader->stack->ip_count = reader->stack->group_count = 0;
    reader->stack->base = UINT32_MAX;
    return pair_chain(reader, instead) && reaches_base(reader);
}

/* The loop switches between Python frames with two stores, in whatever order the compiler likes.
 * Between them the caller is known only to a register. A value that leads through live frames to
 * the root is on the true path, and the one that leads through most is the caller. */
static bool pair_from_registers(struct reader *reader)
{
    struct nacre_registers registers;
    uintptr_t best = 0;
    uint32_t most = 0;
    if (!reader->walk->host->registers(reader->walk, 0, &registers))
        return false;
    for (int i = 0; i < NACRE_REGISTER_COUNT; i++)
        if (registers.known >> i & 1 && registers.values[i] && pair(reader, registers.values[i]) &&
            reader->stack->ip_count > most && reader->stack->groups[0].physical <= 1) {
            best = registers.values[i];
            most = reader->stack->ip_count;
        }
    return pair(reader, best);
}

/* In a tail-calling interpreter, each instruction is a function one frame inside the loop. */
static bool may_be_switching(const struct reader *reader)
{
    const struct nacre_walk *walk = reader->walk;
    return reader->layout->pairing != PAIR_BY_COUNT && walk->is_sample && python_kind_of(walk, 0) &&
           next_loop(walk, 0) <= 1;
}

static bool read_state(struct reader *reader, uintptr_t address)
{
    const struct python_layout *layout = reader->layout;
    size_t last =
        layout->thread.stack_limit ? layout->thread.stack_limit : layout->thread.innermost;
    const char *thread = address ? view(reader, address, last + sizeof address) : NULL;
    if (!thread || is_abandoned(reader))
        return false;
    reader->innermost = python_word(thread, layout->thread.innermost);
    reader->root_c_frame = address + layout->thread.root_c_frame;
    if (may_be_switching(reader))
        reader->popped = (struct address_range){python_word(thread, layout->thread.stack_top),
                                                python_word(thread, layout->thread.stack_limit)};
    return !is_abandoned(reader);
}

/* If the word is a state of this thread whose frames come next, pairs those. */
static bool pair_if_state(struct reader *reader, uintptr_t word)
{
    struct python_stack *stack = reader->stack;
    uint32_t ip_count = stack->ip_count, group_count = stack->group_count;
    uintptr_t owner;
    if (!word || word % sizeof word ||
        !reader->walk->host->read(&owner, word + reader->layout->thread.owner, sizeof owner) ||
        owner != (uintptr_t)pthread_self())
        return false;
    if (read_state(reader, word) && pair_chain(reader, 0) && stack->group_count > group_count)
        return true;
    stack->ip_count = ip_count;
    stack->group_count = group_count;
    return false;
}

/* A loop is passed its thread's state, so that lies on the stack in its frame or close by. */
static bool pair_next_state(struct reader *reader)
{
    const struct nacre_walk *walk = reader->walk;
    uintptr_t *known = reader->stack->states;
    if (pair_if_state(reader, reader->python->thread_state()))
        return true;
    for (int i = 0; i < PYTHON_KNOWN_STATES; i++)
        if (pair_if_state(reader, known[i]))
            return true;
    uint32_t loop = next_loop(walk, first_unpaired(reader->stack));
    if (loop + MOST_SET_UP_CALLS >= walk->frame_count)
        return false;
    uintptr_t start = walk->frames[loop > MOST_SET_UP_CALLS ? loop - MOST_SET_UP_CALLS : 0].sp;
    size_t size = walk->frames[loop + MOST_SET_UP_CALLS].cfa - start;
    const char *words = size <= MOST_SEARCHED_BYTES ? view(reader, start, size) : NULL;
    for (size_t at = 0; words && at + sizeof start <= size; at += sizeof start)
        if (pair_if_state(reader, python_word(words, at))) {
            memmove(known + 1, known, (PYTHON_KNOWN_STATES - 1) * sizeof *known);
            known[0] = python_word(words, at);
            return true;
        }
    return false;
}

/* A thread has a state in each interpreter that it has entered, and Python names only one. */
static bool pair_across_interpreters(struct reader *reader)
{
    reader->is_wary = true;
    reader->stack->ip_count = reader->stack->group_count = 0;
    while (pair_next_state(reader))
        if (reaches_base(reader))
            return true;
    reader->is_too_deep = false;
    return false;
}

static bool read_thread(struct reader *reader)
{
    if (read_state(reader, reader->python->thread_state()) &&
        (pair(reader, 0) ||
         (may_be_switching(reader) && !reader->is_too_deep && pair_from_registers(reader))))
        return true;
    return !reader->is_too_deep && !is_abandoned(reader) && reader->layout->thread.owner &&
           has_subinterpreters(reader) && pair_across_interpreters(reader);
}

void python_stack_read(struct nacre_walk *walk, const struct python_interpreter *python,
                       struct python_stack *stack)
{
    if (stack->thread == THREAD_NEW)
        stack->thread = syscall(SYS_gettid) == getpid() ? THREAD_MAIN : THREAD_OTHER;
    struct reader reader = {walk, python, python->layout, .stack = stack,
                            .is_wary = walk->is_interrupted};
    stack->ip_count = stack->group_count = 0;
    stack->is_whole = read_thread(&reader);
    /* Frames that led nowhere may be left over from earlier calls, unless there were too many. */
    if (!stack->is_whole)
        add_group(&reader, next_loop(walk, first_unpaired(stack)),
                  reader.is_too_deep ? stack->ip_count - first_ungrouped(stack) : 0);
    python_code_fingerprint(python->layout, stack->ips, first_ungrouped(stack), !walk->is_sample);
}
