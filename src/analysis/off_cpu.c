/* Each sample reads the thread's CPU clock, so the time off the CPU is known for the window between
 * two samples, but not where in the window it lay. The calls in the window take what they can, as
 * they are the likelier to block. The rest goes to the longest pieces of computation, since an
 * absence makes its piece long.
 *
 * But cached I/O does not block, and MPI and OpenMP usually wait by spinning. So where the pieces
 * could hold a window's absence as well as such calls could, the number of samples in all the
 * thread's calls of that kind decides. */
#include "analysis/off_cpu.h"

/* Less than this is interrupts, and the time between reading the two clocks. */
static const ticks least_absence_ns = 50000;

/* Calls that may keep the CPU busy, in the order in which they take an absence. */
enum busy_kind { BUSY_IO, BUSY_WAIT, BUSY_KINDS };

struct window {
    absence_array pieces;
    ticks in_pieces, in_calls[BUSY_KINDS];
    ticks cpu_at_start;
};

/* About all of a thread's calls of one kind. */
struct evidence {
    ticks on_cpu;   /* if they take what they can */
    ticks disputed; /* what they then take that the pieces could hold */
    uint32_t samples;
};

struct search {
    const bool *is_busy; /* by kind */
    struct window window;
    absence_array found;
    struct evidence evidence[BUSY_KINDS];
};

/* The level above which the pieces hold `amount` between them. */
static ticks water_level(const struct window *window, ticks amount)
{
    for (ticks level = 0;;) {
        ticks sum = 0, count = 0;
        EACH (piece, window->pieces)
            if (piece->length > level) {
                sum += piece->length;
                count++;
            }
        if (count == 0 || (sum - amount) / count <= level)
            return level;
        level = (sum - amount) / count;
    }
}

static void place_absence(struct search *search, ticks absent, bool is_forced)
{
    if (absent < least_absence_ns)
        return;
    ticks level = water_level(&search->window, absent);
    EACH (piece, search->window.pieces)
        if (piece->length > level)
            PUSH(search->found, (struct absence){piece->burst, piece->length - level, is_forced});
}

static void close_window(struct search *search, ticks cpu_now, bool was_preempted)
{
    struct window *window = &search->window;
    ticks absent = window->in_pieces - (cpu_now - window->cpu_at_start);
    for (int kind = 0; kind < BUSY_KINDS; kind++)
        absent += window->in_calls[kind];
    for (int kind = 0; kind < BUSY_KINDS; kind++) {
        ticks taken = larger(0, smaller(absent, window->in_calls[kind]));
        bool is_disputed =
            !was_preempted && absent >= least_absence_ns && absent <= window->in_pieces;
        search->evidence[kind].on_cpu += window->in_calls[kind] - taken;
        search->evidence[kind].disputed += is_disputed ? taken : 0;
        absent -= is_disputed && search->is_busy[kind] ? 0 : taken;
    }
    place_absence(search, absent, was_preempted);
    window->pieces.count = 0;
    *window = (struct window){window->pieces, .cpu_at_start = cpu_now};
}

/* BUSY_KINDS for a call that is taken to block. */
static enum busy_kind busy_kind_of(enum role role)
{
    bool may_spin = role_is_mpi(role) ? role != ROLE_INIT && role != ROLE_FINALIZE
                                      : role >= ROLE_OMP_BARRIER && role <= ROLE_OMP_WAIT;
    return may_spin ? BUSY_WAIT : role == ROLE_IO ? BUSY_IO : BUSY_KINDS;
}

static struct search search_location(const struct call_tree *tree, const struct location *location,
                                     const bool *is_busy)
{
    struct search search = {.is_busy = is_busy};
    struct window *window = &search.window;
    uint32_t bursts = 0;
    bool in_call = false;
    enum busy_kind busy = BUSY_KINDS;
    ticks before = location->begin;
    for (uint32_t event = 0; event < location->events.count; event++) {
        enum event_kind kind = event_kind(location, event);
        if (kind != EVENT_ENTER && kind != EVENT_LEAVE && kind != EVENT_BURST &&
            kind != EVENT_SAMPLE)
            continue;
        ticks now = event_time(location, event), length = now - before;
        before = now;
        if (busy < BUSY_KINDS)
            window->in_calls[busy] += length;
        if (kind == EVENT_ENTER || kind == EVENT_LEAVE) {
            in_call = kind == EVENT_ENTER;
            busy = in_call ? busy_kind_of(tree->roles.at[event_path(location, event)]) : BUSY_KINDS;
            continue;
        }
        if (!in_call) {
            PUSH(window->pieces, (struct absence){bursts, .length = length});
            window->in_pieces += length;
        }
        if (kind == EVENT_SAMPLE) {
            const struct sample *sample = &location->samples.at[event_reference(location, event)];
            if (busy < BUSY_KINDS)
                search.evidence[busy].samples++;
            close_window(&search, sample->cpu, sample->switches > 0);
        }
        bursts += kind == EVENT_BURST;
    }
    close_window(&search, location->cpu, true);
    RELEASE(window->pieces);
    return search;
}

static bool shows_busy(const struct evidence *evidence, const struct location *location)
{
    double sampled =
        (double)location->cpu * evidence->samples / (double)larger(1, location->samples.count);
    return evidence->disputed > (location->end - location->begin) / 100 &&
           sampled > (double)evidence->on_cpu + (double)evidence->disputed / 2;
}

absence_array off_cpu_find(const struct call_tree *tree, const struct location *location)
{
    bool is_busy[BUSY_KINDS] = {false};
    struct search search = search_location(tree, location, is_busy);
    for (int kind = 0; kind < BUSY_KINDS; kind++)
        if (shows_busy(&search.evidence[kind], location)) {
            is_busy[kind] = true;
            RELEASE(search.found);
            search = search_location(tree, location, is_busy);
        }
    return search.found;
}
