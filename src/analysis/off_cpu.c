/* Each sample reads the thread's CPU clock, so the time off the CPU is known for the window between
 * two samples, but not where in the window it lay. The calls in the window take what they can, as
 * they are the likelier to block. The rest goes to the longest pieces of computation, since an
 * absence makes its piece long. */
#include "analysis/off_cpu.h"

/* Less than this is interrupts, and the time between reading the two clocks. */
static const ticks least_absence_ns = 50000;

struct window {
    absence_array pieces;
    ticks in_pieces;
    ticks cpu_at_start;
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

static void close_window(struct window *window, ticks cpu_now, absence_array *found)
{
    ticks cpu = cpu_now - window->cpu_at_start, absent = window->in_pieces - cpu;
    if (absent >= least_absence_ns) {
        ticks level = water_level(window, absent);
        EACH (piece, window->pieces)
            if (piece->length > level)
                PUSH(*found, (struct absence){piece->burst, piece->length - level});
    }
    window->pieces.count = 0;
    window->in_pieces = 0;
    window->cpu_at_start = cpu_now;
}

absence_array off_cpu_find(const struct location *location)
{
    absence_array found = {0};
    struct window window = {0};
    uint32_t bursts = 0;
    bool in_call = false;
    ticks before = location->begin;
    for (uint32_t event = 0; event < location->events.count; event++) {
        enum event_kind kind = event_kind(location, event);
        if (kind == EVENT_ENTER || kind == EVENT_LEAVE) {
            in_call = kind == EVENT_ENTER;
            before = event_time(location, event);
        } else if (kind == EVENT_BURST || kind == EVENT_SAMPLE) {
            ticks now = event_time(location, event);
            if (!in_call) {
                PUSH(window.pieces, (struct absence){bursts, now - before});
                window.in_pieces += now - before;
            }
            before = now;
            if (kind == EVENT_SAMPLE)
                close_window(&window, location->samples.at[event_reference(location, event)].cpu,
                             &found);
            bursts += kind == EVENT_BURST;
        }
    }
    close_window(&window, location->cpu, &found);
    RELEASE(window.pieces);
    return found;
}
