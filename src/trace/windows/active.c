/* Epochs in which the target takes part. Between two ranks on one window, the n-th post that names
 * the origin belongs to the n-th start that names the target, and so on for complete and wait. A
 * fence is known by its number on the window. */
#include "trace/windows/epochs.h"

/* What an origin has done to one target since an epoch began. */
struct access {
    bool is_made;
    ticks end;
};

struct window_state {
    uint32_t fences;
    id_array fence_targets;
    bool is_started;
    uint32_t locks;
    ticks posted; /* by the last target of the present access epoch */
    struct place poster;
};

struct side {
    const struct trace *trace;
    uint32_t process;
    struct mailbox *mail;
    TABLE(struct window_state) windows;
    TABLE(uint32_t) ordinals;      /* by window and peer, and kind of step */
    TABLE(struct access) accesses; /* by window and target, and the kind that ends the epoch */
};

struct notice {
    ticks enter;
    struct place place;
    struct access access;
};

/* The accesses to and from this process that one fence ends. */
struct fence_epoch {
    uint32_t partners;
    struct access incoming;
};

struct inbox {
    TABLE(struct notice) notices;     /* by window and sender, and kind and ordinal */
    TABLE(struct fence_epoch) fences; /* by window and ordinal */
    struct map fence_partners;        /* by the same, and peer */
};

/* Besides those of steps, a process sends itself this kind of notice for each target of a fence. */
enum { NOTICE_OWN_TARGET = STEP_UNLOCK + 1 };

static bool is_fence(const struct window_step *step)
{
    return step->kind == STEP_COLLECTIVE && step->call.role == ROLE_FENCE;
}

static const struct group *group_named(const struct side *side, const struct window_step *step)
{
    return &side->trace->groups.at[step->detail->peer];
}

static uint32_t next_ordinal(struct side *side, uint32_t window, uint32_t peer, enum step_kind kind)
{
    return (*ENTRY(side->ordinals, pair(window, peer), kind))++;
}

static void release_side(struct side *side)
{
    EACH (window, side->windows.values)
        RELEASE(window->fence_targets);
    TABLE_RELEASE(side->windows);
    TABLE_RELEASE(side->ordinals);
    TABLE_RELEASE(side->accesses);
}

static void follow_epochs(struct window_state *window, const struct window_step *step)
{
    if (step->kind == STEP_START || step->kind == STEP_COMPLETE)
        window->is_started = step->kind == STEP_START;
    window->locks += step->kind == STEP_LOCK;
    window->locks -= step->kind == STEP_UNLOCK && window->locks;
}

static void extend(struct access *access, ticks end)
{
    *access = (struct access){true, access->is_made ? larger(access->end, end) : end};
}

static void note_access(struct side *side, struct window_state *window,
                        const struct window_step *step)
{
    uint32_t target = step->detail->peer;
    if (target == NONE || (window->locks && !window->is_started))
        return;
    struct access *access = ENTRY(side->accesses, pair(step->detail->id, target),
                                  window->is_started ? STEP_COMPLETE : STEP_COLLECTIVE);
    if (!access->is_made && !window->is_started)
        PUSH(window->fence_targets, target);
    extend(access, step->call.leave);
}

static packet *start_notice(struct side *side, uint32_t to, unsigned kind, uint32_t window,
                            uint32_t ordinal)
{
    packet *out = mail_to(side->mail, side->process, to);
    pack(out, kind);
    pack(out, window);
    pack(out, ordinal);
    return out;
}

/* Tells a peer of a step, and of the accesses to it in the epoch that the step ends. Returns
 * whether there were any. */
static bool notify(struct side *side, const struct window_step *step, uint32_t peer,
                   uint32_t ordinal)
{
    struct access *pending = ENTRY(side->accesses, pair(step->detail->id, peer), step->kind);
    struct access access = *pending;
    *pending = (struct access){0};
    packet *out = start_notice(side, peer, step->kind, step->detail->id, ordinal);
    pack_signed(out, step->call.enter);
    pack_place(out, place_in_call(side->process, step->thread, &step->call));
    pack(out, access.is_made);
    pack_signed(out, access.end);
    return access.is_made;
}

static void announce_fence(struct side *side, struct window_state *window, struct window_step *step)
{
    uint32_t communicator = side->trace->windows.at[step->detail->id].communicator;
    step->partners = communicator == NONE ? 1 : trace_group_of(side->trace, communicator)->size;
    EACH (target, window->fence_targets) {
        notify(side, step, *target, window->fences);
        pack(start_notice(side, side->process, NOTICE_OWN_TARGET, step->detail->id, window->fences),
             *target);
    }
    window->fence_targets.count = 0;
    window->fences++;
}

static void announce_to_group(struct side *side, struct window_step *step)
{
    const struct group *group = group_named(side, step);
    for (const uint32_t *peer = group->processes; peer < group->processes + group->size; peer++)
        if (*peer != NONE)
            step->needed_partners +=
                notify(side, step, *peer, next_ordinal(side, step->detail->id, *peer, step->kind));
}

void active_announce(const struct trace *trace, uint32_t process, window_steps *steps,
                     struct mailbox *notices)
{
    struct side side = {.trace = trace, .process = process, .mail = notices};
    EACH (step, *steps) {
        struct window_state *window = ENTRY(side.windows, step->detail->id, 0);
        if (step_is_transfer(step))
            note_access(&side, window, step);
        else if (is_fence(step))
            announce_fence(&side, window, step);
        else if (step->kind == STEP_POST || step->kind == STEP_COMPLETE)
            announce_to_group(&side, step);
        follow_epochs(window, step);
    }
    release_side(&side);
}

static struct fence_epoch *add_fence_partner(struct inbox *inbox, uint32_t window, uint32_t ordinal,
                                             uint32_t peer)
{
    size_t known = inbox->fence_partners.keys.count;
    struct fence_epoch *epoch = ENTRY(inbox->fences, window, ordinal);
    epoch->partners += map_intern(&inbox->fence_partners, pair(window, ordinal), peer) == known;
    return epoch;
}

static void read_notice(struct inbox *inbox, struct unpacker *in, uint32_t from)
{
    uint32_t kind = unpack(in), window = unpack(in), ordinal = unpack(in);
    if (kind == NOTICE_OWN_TARGET) {
        add_fence_partner(inbox, window, ordinal, unpack(in));
        return;
    }
    struct notice notice = {.enter = unpack_signed(in)};
    notice.place = unpack_place(in);
    notice.access.is_made = unpack(in);
    notice.access.end = unpack_signed(in);
    if (kind == STEP_COLLECTIVE)
        extend(&add_fence_partner(inbox, window, ordinal, from)->incoming, notice.access.end);
    else
        *ENTRY(inbox->notices, pair(window, from), pair(kind, ordinal)) = notice;
}

static void settle_fence(const struct inbox *inbox, struct window_step *step, uint32_t ordinal)
{
    uint32_t found = map_find(&inbox->fences.map, step->detail->id, ordinal);
    if (found == NONE)
        return;
    const struct fence_epoch *epoch = &inbox->fences.values.at[found];
    step->needed_partners = epoch->partners;
    if (epoch->incoming.is_made)
        step->last_access = epoch->incoming.end;
}

/* Takes the next notice of a kind from each rank that the step names. */
static void settle_with_group(struct side *side, const struct inbox *inbox,
                              struct window_step *step, enum step_kind kind)
{
    const struct group *group = group_named(side, step);
    uint32_t window = step->detail->id;
    for (const uint32_t *peer = group->processes; peer < group->processes + group->size; peer++) {
        uint32_t found = map_find(&inbox->notices.map, pair(window, *peer),
                                  pair(kind, next_ordinal(side, window, *peer, kind)));
        if (found == NONE)
            continue;
        const struct notice *notice = &inbox->notices.values.at[found];
        if (notice->enter > step->awaited) {
            step->awaited = notice->enter;
            step->latest = notice->place;
        }
        step->needed_partners += notice->access.is_made;
        if (notice->access.is_made)
            step->last_access = larger(step->last_access, notice->access.end);
    }
}

void active_settle(const struct trace *trace, uint32_t process, window_steps *steps,
                   struct mailbox *notices)
{
    struct inbox inbox = {0};
    EACH (letter, notices[process].in)
        for (struct unpacker in = unpacker_of(&letter->bytes); unpack_more(&in);)
            read_notice(&inbox, &in, letter->from);
    mail_discard(&notices[process]);

    struct side side = {.trace = trace, .process = process};
    EACH (step, *steps) {
        struct window_state *window = ENTRY(side.windows, step->detail->id, 0);
        if (is_fence(step)) {
            settle_fence(&inbox, step, window->fences++);
        } else if (step->kind == STEP_START) {
            settle_with_group(&side, &inbox, step, STEP_POST);
            window->posted = step->awaited;
            window->poster = step->latest;
        } else if (step->kind == STEP_WAIT) {
            settle_with_group(&side, &inbox, step, STEP_COMPLETE);
        } else if (window->is_started && (step_is_transfer(step) || step->kind == STEP_COMPLETE)) {
            step->awaited = window->posted;
            step->latest = window->poster;
        }
        if (step->kind == STEP_COMPLETE || step->kind == STEP_WAIT)
            step->partners = group_named(&side, step)->size;
        follow_epochs(window, step);
    }
    release_side(&side);
    TABLE_RELEASE(inbox.notices);
    TABLE_RELEASE(inbox.fences);
    map_release(&inbox.fence_partners);
}
