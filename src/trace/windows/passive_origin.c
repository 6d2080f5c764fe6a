/* Epochs under a lock, as their origin sees them. It mails each to its target as a claim: the lock,
 * and the calls that may have had to wait for it. */
#include "trace/windows/epochs.h"

struct epoch {
    bool is_exclusive;
    id_array calls; /* by their first steps; none if the epoch is not open */
};

/* A lock on all targets is claimed only from those that are accessed under it, or the mail would
 * grow with the square of the ranks. */
struct lock_on_all {
    bool is_held;
    uint32_t call;
    id_array targets;
};

struct origin {
    uint32_t process;
    const window_steps *steps;
    struct mailbox *claims;
    TABLE(struct epoch) epochs; /* by window and target */
    TABLE(struct lock_on_all) locks_on_all;
    TABLE(uint32_t) transfers; /* targets, by window and operation, until they end */
};

static void add_call(struct epoch *epoch, uint32_t call)
{
    if (!epoch->calls.count || LAST(epoch->calls) != call)
        PUSH(epoch->calls, call);
}

/* `unlock` is NULL if the trace ends first. */
static void claim(struct origin *origin, struct epoch *epoch, const struct window_step *unlock)
{
    struct key key = KEY_OF(origin->epochs, epoch);
    packet *out = mail_to(origin->claims, origin->process, key.b);
    pack(out, key.a);
    pack(out, epoch->is_exclusive);
    pack_signed(out, unlock ? unlock->call.enter : INT64_MAX);
    pack_signed(out, unlock ? unlock->time : INT64_MAX);
    pack_place(out, unlock ? place_in_call(origin->process, unlock->thread, &unlock->call)
                           : (struct place){NONE, 0, 0});
    pack(out, epoch->calls.count);
    EACH (index, epoch->calls) {
        const struct call *call = &origin->steps->at[*index].call;
        pack(out, *index);
        pack_signed(out, call->enter);
        /* Calls with a role, such as MPI_Wait, have waits of other kinds. */
        pack(out, call->role == ROLE_MPI ? call->leave - call->enter : 0);
    }
    epoch->calls.count = 0;
}

/* Adds a call to the epoch that is open on a target. Returns that, or NULL. */
static struct epoch *join_epoch(struct origin *origin, uint32_t window, uint32_t target,
                                uint32_t call)
{
    struct epoch *epoch = ENTRY(origin->epochs, window, target);
    if (!epoch->calls.count) {
        struct lock_on_all *all = ENTRY(origin->locks_on_all, window, 0);
        if (!all->is_held)
            return NULL;
        PUSH(all->targets, target);
        epoch->is_exclusive = false;
        add_call(epoch, all->call);
    }
    add_call(epoch, call);
    return epoch;
}

static void take_lock(struct origin *origin, const struct detail *lock, uint32_t call)
{
    if (lock->peer == NONE) {
        struct lock_on_all *all = ENTRY(origin->locks_on_all, lock->id, 0);
        all->is_held = true;
        all->call = call;
        return;
    }
    struct epoch *epoch = ENTRY(origin->epochs, lock->id, lock->peer);
    epoch->is_exclusive = lock->flag;
    add_call(epoch, call);
}

static void unlock_target(struct origin *origin, const struct window_step *unlock, uint32_t target,
                          uint32_t call)
{
    struct epoch *epoch = join_epoch(origin, unlock->detail->id, target, call);
    if (epoch)
        claim(origin, epoch, unlock);
}

static void take_unlock(struct origin *origin, const struct window_step *unlock, uint32_t call)
{
    if (unlock->detail->peer != NONE) {
        unlock_target(origin, unlock, unlock->detail->peer, call);
        return;
    }
    struct lock_on_all *all = ENTRY(origin->locks_on_all, unlock->detail->id, 0);
    all->is_held = false;
    EACH (target, all->targets)
        unlock_target(origin, unlock, *target, call);
    all->targets.count = 0;
}

/* The call in which a transfer ends, such as a flush, depends on that transfer's target. */
static void end_transfer(struct origin *origin, const struct detail *end, uint32_t call)
{
    uint32_t found = map_find(&origin->transfers.map, end->id, end->operation);
    if (found == NONE)
        return;
    join_epoch(origin, end->id, origin->transfers.values.at[found], call);
    TABLE_REMOVE(origin->transfers, found);
}

static void take_step(struct origin *origin, const struct window_step *step, uint32_t call)
{
    const struct detail *detail = step->detail;
    if (step->kind == STEP_LOCK)
        take_lock(origin, detail, call);
    else if (step->kind == STEP_UNLOCK)
        take_unlock(origin, step, call);
    else if (step->kind == STEP_TRANSFER_END)
        end_transfer(origin, detail, call);
    else if (step_is_transfer(step) && detail->peer != NONE &&
             join_epoch(origin, detail->id, detail->peer, call))
        *ENTRY(origin->transfers, detail->id, detail->operation) = detail->peer;
}

void passive_ask(const struct process *process, const window_steps *steps, struct mailbox *claims)
{
    struct origin origin = {.process = process->id, .steps = steps, .claims = claims};
    uint32_t *calls = NEW(uint32_t, process->threads.count);
    EACH (step, *steps) {
        if (!step->repeats_call)
            calls[step->thread] = step - steps->at;
        take_step(&origin, step, calls[step->thread]);
    }
    heap_free(calls);
    EACH (epoch, origin.epochs.values) {
        if (epoch->calls.count)
            claim(&origin, epoch, NULL);
        RELEASE(epoch->calls);
    }
    EACH (all, origin.locks_on_all.values)
        RELEASE(all->targets);
    TABLE_RELEASE(origin.epochs);
    TABLE_RELEASE(origin.locks_on_all);
    TABLE_RELEASE(origin.transfers);
}

static void keep_later(struct unpacker *in, ticks *time, struct place *place)
{
    ticks other_time = unpack_signed(in);
    struct place other_place = unpack_place(in);
    if (other_time > *time) {
        *time = other_time;
        *place = other_place;
    }
}

/* A call with several targets waits for the last of them. */
void passive_settle(window_steps *steps, struct mailbox *box)
{
    EACH (letter, box->in)
        for (struct unpacker in = unpacker_of(&letter->bytes); unpack_more(&in);) {
            struct window_step *step = &steps->at[unpack(&in)];
            keep_later(&in, &step->lock_free, &step->holder);
            keep_later(&in, &step->target_ready, &step->target);
        }
    mail_discard(box);
}
