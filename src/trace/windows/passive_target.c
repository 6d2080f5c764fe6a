/* Epochs under a lock, as their target sees them. A trace does not say when a lock was granted, but
 * locks that exclude each other were held in the order of their releases. */
#include "trace/windows/epochs.h"

/* A time in MPI, and the call that begins it. */
struct stay {
    ticks begin, end;
    struct place place;
};

typedef ARRAY(struct stay) stays;

static const struct stay NO_STAY = {NEVER, NEVER, {NONE, 0, 0}};

struct claimed_call {
    uint32_t step;
    struct period time;
};

struct claim {
    uint32_t origin, window;
    bool is_exclusive;
    struct period release; /* from the unlock's enter to its record */
    struct place unlock;
    size_t first_call, end_call;
};

struct target {
    const struct trace *trace;
    ARRAY(struct claim) claims;
    ARRAY(struct claimed_call) calls;
    stays in_mpi; /* in order, and apart */
};

static void read_claim(struct target *target, struct unpacker *in, uint32_t origin)
{
    struct claim claim = {origin, .window = unpack(in), .first_call = target->calls.count};
    claim.is_exclusive = unpack(in);
    claim.release.begin = unpack_signed(in);
    claim.release.end = unpack_signed(in);
    claim.unlock = unpack_place(in);
    for (size_t count = unpack(in); count > 0; count--) {
        struct claimed_call call = {.step = unpack(in)};
        call.time.begin = unpack_signed(in);
        call.time.end = call.time.begin + unpack(in);
        PUSH(target->calls, call);
    }
    claim.end_call = target->calls.count;
    PUSH(target->claims, claim);
}

static int by_window_and_release(const void *left, const void *right)
{
    const struct claim *a = left, *b = right;
    return a->window != b->window             ? COMPARE(a->window, b->window)
           : a->release.end != b->release.end ? COMPARE(a->release.end, b->release.end)
                                              : COMPARE(a->first_call, b->first_call);
}

static int by_begin(const void *a, const void *b)
{
    return COMPARE(((const struct stay *)a)->begin, ((const struct stay *)b)->begin);
}

/* The times at which any thread of a process is inside MPI. */
static stays times_in_mpi(const struct trace *trace, const struct process *process)
{
    stays found = {0};
    EACH (location, process->threads)
        for (uint32_t event = 0; event < location->events.count; event++) {
            if (event_kind(location, event) != EVENT_ENTER)
                continue;
            struct call call = call_at(trace, location, event);
            if (role_is_mpi(call.role))
                PUSH(found, (struct stay){
                                call.enter, call.leave,
                                place_in_call(process->id, location - process->threads.at, &call)});
        }
    SORT(found, by_begin);
    size_t kept = 0;
    EACH (next, found) {
        if (kept && next->begin <= found.at[kept - 1].end)
            found.at[kept - 1].end = larger(found.at[kept - 1].end, next->end);
        else
            found.at[kept++] = *next;
    }
    found.count = kept;
    return found;
}

/* When the target comes into MPI, if it is outside as a period starts and comes before its end.
 * A call that ended sooner did not need the target. */
static struct stay ready_within(const struct target *target, struct period time)
{
    const stays *in_mpi = &target->in_mpi;
    size_t low = 0, high = in_mpi->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (in_mpi->at[middle].end <= time.begin)
            low = middle + 1;
        else
            high = middle;
    }
    struct stay next = low < in_mpi->count ? in_mpi->at[low] : NO_STAY;
    return next.begin > time.begin && comes_before(target->trace, next.begin, time.end) ? next
                                                                                        : NO_STAY;
}

/* MPI may take a lock in any call of the epoch. The one that waited is the one that spent longest
 * before the holder's release, of those that lasted into its unlock. NULL if none did. */
static const struct claimed_call *
blocked_call(const struct target *target, const struct claim *claim, const struct claim *holder)
{
    const struct claimed_call *blocked = NULL;
    ticks longest = 0;
    for (size_t i = claim->first_call; holder && i < claim->end_call; i++) {
        struct period time = target->calls.at[i].time;
        ticks length = smaller(time.end, holder->release.end) - time.begin;
        if (comes_before(target->trace, holder->release.begin, time.end) && length > longest) {
            longest = length;
            blocked = &target->calls.at[i];
        }
    }
    return blocked;
}

/* An unlock may return late, after the next holder has come and gone. It then seems to have waited
 * for that one, who has waited longer still for it. */
static void mend_order(struct target *target)
{
    for (size_t i = 1; i < target->claims.count; i++) {
        struct claim *first = &target->claims.at[i - 1], second = first[1];
        if (first->window != second.window || !(first->is_exclusive || second.is_exclusive) ||
            second.release.begin >= first->release.begin || second.release.end == INT64_MAX)
            continue;
        const struct claimed_call *blocked = blocked_call(target, first, &second);
        if (!blocked ||
            second.release.begin - blocked->time.begin <= first->release.end - second.release.begin)
            continue;
        second.release.end = blocked->time.end;
        first[1] = *first;
        *first = second;
    }
}

static void answer_claim(const struct target *target, const struct claim *claim,
                         const struct claim *holder, packet *out)
{
    const struct claimed_call *blocked = blocked_call(target, claim, holder);
    for (size_t i = claim->first_call; i < claim->end_call; i++) {
        const struct claimed_call *call = &target->calls.at[i];
        struct period rest = call->time;
        ticks lock_free = NEVER;
        if (blocked && call == blocked)
            rest.begin = lock_free = smaller(rest.end, holder->release.end);
        struct stay ready = ready_within(target, rest);
        if (lock_free == NEVER && ready.begin == NEVER)
            continue;
        pack(out, call->step);
        pack_signed(out, lock_free);
        pack_place(out, lock_free == NEVER ? NO_STAY.place : holder->unlock);
        pack_signed(out, ready.begin);
        pack_place(out, ready.place);
    }
}

void passive_answer(const struct trace *trace, const struct process *process,
                    struct mailbox *claims, struct mailbox *answers)
{
    if (!claims[process->id].in.count)
        return;
    struct target target = {trace, .in_mpi = times_in_mpi(trace, process)};
    EACH (letter, claims[process->id].in)
        for (struct unpacker in = unpacker_of(&letter->bytes); unpack_more(&in);)
            read_claim(&target, &in, letter->from);
    mail_discard(&claims[process->id]);
    SORT(target.claims, by_window_and_release);
    if (trace->is_sampled)
        mend_order(&target);

    const struct claim *last = NULL, *last_exclusive = NULL;
    EACH (claim, target.claims) {
        if (last && last->window != claim->window)
            last = last_exclusive = NULL;
        answer_claim(&target, claim, claim->is_exclusive ? last : last_exclusive,
                     mail_to(answers, process->id, claim->origin));
        if (claim->release.end == INT64_MAX)
            continue;
        last = claim;
        if (claim->is_exclusive)
            last_exclusive = claim;
    }
    RELEASE(target.claims);
    RELEASE(target.calls);
    RELEASE(target.in_mpi);
}
