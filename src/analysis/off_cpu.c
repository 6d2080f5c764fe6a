/* Each sample reads the thread's CPU clock, so the time off the CPU is known for the window between
 * two samples, but not where in the window it lay. The calls in the window take what they can, as
 * they are the likelier to block. The rest goes to the longest pieces of computation, since an
 * absence makes its piece long.
 *
 * The thread's samples as a whole correct this in two ways. Cached I/O does not block, and MPI and
 * OpenMP usually wait by spinning: such calls leave an absence to the pieces where those can hold
 * it, if they have the samples to show for it. And code that is then left with far too few samples
 * for its time must be what blocks, so it takes its usual part first. */
#include "analysis/off_cpu.h"

#include <math.h>

/* Less than this is interrupts, and the time between reading the two clocks. */
static const ticks least_absence_ns = 50000;

/* Calls that may keep the CPU busy, in the order in which they take an absence. */
enum busy_kind { BUSY_IO, BUSY_WAIT, BUSY_KINDS };

/* Of a burst, within one window. */
struct piece {
    uint32_t burst;
    uint32_t before;       /* the call that the burst follows */
    ticks length, blocked; /* what is found to be the second is taken from the first */
};

/* The bursts that follow one call path, in the windows without preemption. */
struct habit {
    double on_cpu, blocked, samples;
    double blocked_share;
};

/* What is known of a thread from an earlier search. */
struct character {
    bool is_learning, has_habits;
    TABLE(struct habit) habits; /* by call path */
    bool is_busy[BUSY_KINDS];
};

struct window {
    ARRAY(struct piece) pieces;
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
    struct character *character;
    struct window window;
    absence_array found;
    ticks unforced; /* absence outside the calls that surely block, without preemption */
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
    bool has_rest = absent >= least_absence_ns;
    if (!has_rest && !search->character->has_habits)
        return;
    ticks level = has_rest ? water_level(&search->window, absent) : INT64_MAX;
    EACH (piece, search->window.pieces) {
        ticks more = larger(0, piece->length - level);
        piece->length -= more;
        if (piece->blocked + more > 0)
            PUSH(search->found, (struct absence){piece->burst, piece->blocked + more, is_forced});
        piece->blocked += more;
    }
}

/* Returns how much of the absence the pieces take by habit. */
static ticks take_by_habit(struct character *character, struct window *window, ticks absent)
{
    double usual = 0;
    EACH (piece, window->pieces) {
        double share = ENTRY(character->habits, piece->before, 0)->blocked_share;
        piece->blocked = (ticks)(share * (double)piece->length);
        usual += (double)piece->blocked;
    }
    ticks taken = 0;
    EACH (piece, window->pieces) {
        piece->blocked = (ticks)((double)piece->blocked * fmin(1, (double)absent / fmax(1, usual)));
        piece->length -= piece->blocked;
        taken += piece->blocked;
    }
    window->in_pieces -= taken;
    return taken;
}

static void learn_habits(struct character *character, const struct window *window, bool is_hit)
{
    EACH (piece, window->pieces) {
        struct habit *habit = ENTRY(character->habits, piece->before, 0);
        habit->on_cpu += (double)piece->length;
        habit->blocked += (double)piece->blocked;
        habit->samples += is_hit && piece == &LAST(window->pieces);
    }
}

/* With `is_hit`, a sample in its last piece closes it. */
static void close_window(struct search *search, ticks cpu_now, bool was_preempted, bool is_hit)
{
    struct window *window = &search->window;
    ticks absent = window->in_pieces - (cpu_now - window->cpu_at_start);
    for (int kind = 0; kind < BUSY_KINDS; kind++)
        absent += window->in_calls[kind];
    if (!was_preempted && absent >= least_absence_ns) {
        search->unforced += absent;
        if (search->character->has_habits)
            absent -= take_by_habit(search->character, window, absent);
    }
    for (int kind = 0; kind < BUSY_KINDS; kind++) {
        ticks taken = larger(0, smaller(absent, window->in_calls[kind]));
        bool is_disputed =
            !was_preempted && absent >= least_absence_ns && absent <= window->in_pieces;
        search->evidence[kind].on_cpu += window->in_calls[kind] - taken;
        search->evidence[kind].disputed += is_disputed ? taken : 0;
        absent -= is_disputed && search->character->is_busy[kind] ? 0 : taken;
    }
    place_absence(search, absent, was_preempted);
    if (search->character->is_learning && !was_preempted)
        learn_habits(search->character, window, is_hit);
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
                                     struct character *character)
{
    struct search search = {.character = character};
    struct window *window = &search.window;
    uint32_t bursts = 0, last_call = PATH_ROOT;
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
            last_call = in_call ? last_call : event_reference(location, event);
            busy = in_call ? busy_kind_of(tree->roles.at[event_path(location, event)]) : BUSY_KINDS;
            continue;
        }
        if (!in_call) {
            PUSH(window->pieces, (struct piece){bursts, last_call, .length = length});
            window->in_pieces += length;
        }
        if (kind == EVENT_SAMPLE) {
            const struct sample *sample = &location->samples.at[event_reference(location, event)];
            if (busy < BUSY_KINDS)
                search.evidence[busy].samples++;
            close_window(&search, sample->cpu, sample->switches > 0, !in_call);
        }
        bursts += kind == EVENT_BURST;
    }
    close_window(&search, location->cpu, true, false);
    RELEASE(window->pieces);
    return search;
}

static bool matters(double time, const struct location *location)
{
    return time > (double)(location->end - location->begin) / 100;
}

/* The CPU time that a sample stands for. */
static double period_of(const struct location *location)
{
    return (double)location->cpu / (double)larger(1, location->samples.count);
}

/* Returns whether any code lacks samples by four standard deviations. */
static bool find_blocking(struct character *character, const struct location *location,
                          double grain)
{
    double period = period_of(location);
    bool is_found = false;
    EACH (habit, character->habits.values) {
        double lack = habit->on_cpu - habit->samples * period;
        if (matters(lack, location) && lack > 4 * sqrt(grain * period * habit->on_cpu)) {
            habit->blocked_share = (habit->blocked + lack) / (habit->blocked + habit->on_cpu);
            is_found = true;
        }
    }
    return is_found;
}

static bool shows_busy(const struct evidence *evidence, const struct location *location)
{
    return matters((double)evidence->disputed, location) &&
           evidence->samples * period_of(location) >
               (double)evidence->on_cpu + (double)evidence->disputed / 2;
}

static void search_again(struct search *search, const struct call_tree *tree,
                         const struct location *location)
{
    RELEASE(search->found);
    *search = search_location(tree, location, search->character);
}

absence_array off_cpu_find(const struct call_tree *tree, const struct location *location,
                           double grain)
{
    struct character character = {0};
    struct search search = search_location(tree, location, &character);
    for (int kind = 0; kind < BUSY_KINDS; kind++)
        if (shows_busy(&search.evidence[kind], location)) {
            character.is_busy[kind] = true;
            search_again(&search, tree, location);
        }
    if (matters((double)search.unforced, location)) {
        character.is_learning = true;
        search_again(&search, tree, location);
        character.is_learning = false;
        character.has_habits = find_blocking(&character, location, grain);
        if (character.has_habits)
            search_again(&search, tree, location);
    }
    TABLE_RELEASE(character.habits);
    return search.found;
}
