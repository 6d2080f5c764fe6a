#include "analysis/scout.h"

enum { WAITS_IN_ALL_WINDOWS = 1 << 16, LEAST_WINDOW = 128 };
enum order { ORDER_LEG, ORDER_WINDOW, ORDER_STOP };

/* Some waits of a location, from last to first. */
struct window_of_waits {
    packet bytes;
    struct unpacker rest;
    uint32_t left; /* the location's waits that the path has not passed, counted from its first */
    bool is_known;
};

struct scout {
    struct analysis *analysis;
    leg_taker *take;
    void *context;
    struct place place; /* this and the windows are the leader's */
    TABLE(struct window_of_waits) windows;
};

static void give_order(packet *out, enum order order, struct place place, uint32_t number)
{
    pack(out, order);
    pack_bytes(out, &place, sizeof place);
    pack(out, number);
}

/* Goes on until the path ends, or the window that it needs is used up. */
static void follow(struct scout *scout, packet *orders)
{
    const struct trace *trace = scout->analysis->trace;
    while (scout->place.process != NONE) {
        struct place from = scout->place, cause = {NONE, 0, 0};
        packet *out = &orders[workers_owner(trace, from.process)];
        struct window_of_waits *window = ENTRY(scout->windows, from.process, from.thread);
        bool is_found = false;
        while (!is_found && unpack_more(&window->rest)) {
            window->left--;
            is_found = unpack(&window->rest) < from.event;
            unpack_bytes(&window->rest, &cause, sizeof cause);
        }
        if (!is_found && (window->left || !window->is_known)) {
            give_order(out, ORDER_WINDOW, from, window->is_known ? window->left : NONE);
            return;
        }
        give_order(out, ORDER_LEG, from, is_found ? window->left : NONE);
        scout->place = is_found ? cause : (struct place){NONE, 0, 0};
    }
}

/* Where the path goes on. A worker that was in another team at a fork had not waited for it. */
static struct place cause_of(const struct analysis *analysis, const struct timeline *timeline,
                             const struct wait *wait)
{
    if (wait->kind == WAIT_FORK &&
        event_time(timeline->location, wait->event) >
            event_time(timeline_at(analysis, wait->cause)->location, wait->cause.event))
        return (struct place){timeline->process, timeline->thread, wait->event};
    return wait->kind == WAIT_INIT ? (struct place){NONE, 0, 0} : wait->cause;
}

static void pack_window(const struct scout *scout, struct place from, uint32_t left, packet *out)
{
    const struct timeline *timeline = timeline_at(scout->analysis, from);
    left = smaller(left, timeline->waits.count);
    while (left > 0 && timeline->waits.at[left - 1].event >= from.event)
        left--;
    pack(out, left);
    size_t room =
        larger(LEAST_WINDOW, WAITS_IN_ALL_WINDOWS / scout->analysis->trace->processes.count);
    for (; left > 0 && room > 0; room--) {
        const struct wait *wait = &timeline->waits.at[--left];
        struct place cause = cause_of(scout->analysis, timeline, wait);
        pack(out, wait->event);
        pack_bytes(out, &cause, sizeof cause);
    }
}

/* Returns whether the path goes on. */
static bool obey(struct scout *scout, struct unpacker in, packet *answer)
{
    while (unpack_more(&in)) {
        enum order order = unpack(&in);
        struct place place;
        unpack_bytes(&in, &place, sizeof place);
        uint32_t number = unpack(&in);
        if (order == ORDER_STOP)
            return false;
        if (order == ORDER_LEG)
            scout->take(scout->context, place, number);
        else
            pack_window(scout, place, number, answer);
    }
    return true;
}

static void take_window(struct scout *scout, packet *answers)
{
    packet *answer = &answers[workers_owner(scout->analysis->trace, scout->place.process)];
    struct window_of_waits *window =
        ENTRY(scout->windows, scout->place.process, scout->place.thread);
    RELEASE(window->bytes);
    *window = (struct window_of_waits){*answer, unpacker_of(answer), .is_known = true};
    window->left = unpack(&window->rest);
    *answer = (packet){0};
}

void scout_path(struct analysis *analysis, struct place end, leg_taker *take, void *context)
{
    const struct trace *trace = analysis->trace;
    uint32_t workers = workers_count(trace);
    struct scout scout = {analysis, take, context, .place = end};
    for (bool goes_on = true; goes_on;) {
        packet *orders = NEW(packet, workers), *answers = NEW(packet, workers);
        if (workers_leads(trace)) {
            follow(&scout, orders);
            for (uint32_t worker = 0; scout.place.process == NONE && worker < workers; worker++)
                give_order(&orders[worker], ORDER_STOP, scout.place, 0);
        }
        orders = workers_exchange(trace, orders);
        goes_on = obey(&scout, unpacker_of(&orders[0]), &answers[0]);
        answers = workers_exchange(trace, answers);
        if (goes_on && workers_leads(trace))
            take_window(&scout, answers);
        packets_free(orders, workers);
        packets_free(answers, workers);
    }
    EACH (window, scout.windows.values)
        RELEASE(window->bytes);
    TABLE_RELEASE(scout.windows);
}
