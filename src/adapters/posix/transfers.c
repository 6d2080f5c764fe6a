#include "adapters/posix/transfers.h"

/* After so many quick calls in quick succession, they are folded like failed polls. */
enum { QUICK_CALLS_KEPT = 100, QUICK_TICKS = 50 * ROUGH_TICKS_PER_US };

static __thread struct {
    unsigned count;
    uint64_t end_ticks;
} quick_calls;

/* exit flushes the streams after the last run has been written, so those calls cannot fold. */
static bool may_fold(const struct thread *thread)
{
    return quick_calls.count >= QUICK_CALLS_KEPT &&
           thread->enter_ticks - quick_calls.end_ticks < QUICK_TICKS &&
           __atomic_load_n(&recorder_log.header->ending, __ATOMIC_RELAXED) == LOG_UNFINISHED;
}

struct transfer transfer_begin(struct call_type *type, struct unwind_caller caller,
                               enum io_mark kind, bool moves_bytes, int descriptor)
{
    struct transfer transfer = {.thread = blocking_begin(type, caller), moves_bytes};
    struct thread *thread = transfer.thread;
    if (!thread)
        return transfer;
    const struct open_file *file = files_find(&thread->files, descriptor, thread->enter_ticks);
    if (file) {
        transfer.sum.mark = kind == MARK_IO_READ && !file->is_stored ? MARK_IO_INPUT : kind;
        transfer.sum.key = file->text;
    }
    /* What is written at once shows even if the call hangs or is cancelled. */
    if (!may_fold(thread) && call_enter(thread)) {
        polls_write_sum(&thread->writer, transfer.sum);
        transfer.is_marked = file;
    }
    thread_release(thread);
    return transfer;
}

/* One slow call, such as the scheduler makes now and then, does not end a flood. */
static bool count_if_quick(const struct thread *thread)
{
    uint64_t ticks = clock_ticks();
    bool is_quick = ticks - thread->enter_ticks < QUICK_TICKS;
    if (is_quick && thread->enter_ticks - quick_calls.end_ticks < QUICK_TICKS)
        quick_calls.count += quick_calls.count < 2 * QUICK_CALLS_KEPT;
    else
        quick_calls.count -= quick_calls.count / 4;
    quick_calls.end_ticks = ticks;
    return is_quick;
}

void transfer_end(struct transfer transfer, ssize_t bytes)
{
    struct thread *thread = transfer.thread;
    if (!thread || !call_resume(thread))
        return;
    transfer.sum.amount = transfer.moves_bytes && bytes > 0 ? bytes : 0;
    if (count_if_quick(thread) && thread->call_state == CALL_TENTATIVE) {
        polls_fold_sum(thread, transfer.sum);
    } else if (call_enter(thread)) {
        if (!transfer.is_marked)
            polls_write_sum(&thread->writer, transfer.sum);
        else if (transfer.sum.amount)
            log_write_mark(&thread->writer, 0, MARK_IO_BYTES, 1, &transfer.sum.amount);
        call_leave(thread);
    }
    thread_release(thread);
}
