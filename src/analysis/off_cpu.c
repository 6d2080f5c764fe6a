/* Each sample reads the thread's CPU clock, so the time off the CPU is known for the window between
 * two samples, but not where in the window it lay. The calls in the window take what they can, as
 * they are the likelier to block. The rest goes to the longest pieces of computation, since an
 * absence makes its piece long.
 *
 * But MPI and OpenMP usually wait by spinning. So where the pieces could hold a window's absence as
 * well as its waits could, the number of samples in all the thread's waits decides. */
#include "analysis/off_cpu.h"

/* Less than this is interrupts, and the time between reading the two clocks. */
static const ticks least_absence_ns = 50000;

struct window {
    absence_array pieces;
    ticks in_pieces, in_waits;
    ticks cpu_at_start;
};

struct search {
    bool waits_spin;
    struct window window;
    absence_array found;
    ticks waits_on_cpu; /* if they take what they can */
    ticks disputed;     /* what they then take that the pieces could hold */
    uint32_t samples_in_waits;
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
    ticks absent = window->in_pieces + window->in_waits - (cpu_now - window->cpu_at_start);
    ticks taken = larger(0, smaller(absent, window->in_waits));
    bool is_disputed = !was_preempted && absent >= least_absence_ns && absent <= window->in_pieces;
    search->waits_on_cpu += window->in_waits - taken;
    search->disputed += is_disputed ? taken : 0;
    place_absence(search, is_disputed && search->waits_spin ? absent : absent - window->in_waits,
                  was_preempted);
    window->pieces.count = 0;
    window->in_pieces = window->in_waits = 0;
    window->cpu_at_start = cpu_now;
}

static bool may_spin(enum role role)
{
    return role_is_mpi(role) ? role != ROLE_INIT && role != ROLE_FINALIZE
                             : role >= ROLE_OMP_BARRIER && role <= ROLE_OMP_WAIT;
}

static struct search search_location(const struct call_tree *tree, const struct location *location,
                                     bool waits_spin)
{
    struct search search = {.waits_spin = waits_spin};
    struct window *window = &search.window;
    uint32_t bursts = 0;
    bool in_call = false, in_wait = false;
    ticks before = location->begin;
    for (uint32_t event = 0; event < location->events.count; event++) {
        enum event_kind kind = event_kind(location, event);
        if (kind != EVENT_ENTER && kind != EVENT_LEAVE && kind != EVENT_BURST &&
            kind != EVENT_SAMPLE)
            continue;
        ticks now = event_time(location, event), length = now - before;
        before = now;
        window->in_waits += in_wait ? length : 0;
        if (kind == EVENT_ENTER || kind == EVENT_LEAVE) {
            in_call = kind == EVENT_ENTER;
            in_wait = in_call && may_spin(tree->roles.at[event_path(location, event)]);
            continue;
        }
        if (!in_call) {
            PUSH(window->pieces, (struct absence){bursts, .length = length});
            window->in_pieces += length;
        }
        if (kind == EVENT_SAMPLE) {
            const struct sample *sample = &location->samples.at[event_reference(location, event)];
            search.samples_in_waits += in_wait;
            close_window(&search, sample->cpu, sample->switches > 0);
        }
        bursts += kind == EVENT_BURST;
    }
    close_window(&search, location->cpu, true);
    RELEASE(window->pieces);
    return search;
}

absence_array off_cpu_find(const struct call_tree *tree, const struct location *location)
{
    struct search search = search_location(tree, location, false);
    double sampled = (double)location->cpu * search.samples_in_waits /
                     (double)larger(1, location->samples.count);
    if (search.disputed <= (location->end - location->begin) / 100 ||
        sampled <= (double)search.waits_on_cpu + (double)search.disputed / 2)
        return search.found;
    RELEASE(search.found);
    return search_location(tree, location, true).found;
}
