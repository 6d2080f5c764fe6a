/* Writes the rare events: those of teams, tasks, threads, locks, I/O and counters. */
#include "report/export/otf2_writing.h"

static OTF2_CommRef team_communicator(const struct writing *writing, uint32_t team)
{
    const struct process_plan *plan = writing->plan;
    return plan->first_circle + (team == NONE ? plan->all_circles[0] : plan->team_circles[team]);
}

static void write_team_detail(struct writing *writing, uint32_t event, const struct detail *detail)
{
    OTF2_CommRef team =
        writing->teams.count ? LAST(writing->teams) : team_communicator(writing, NONE);
    bool is_task = detail->kind >= DETAIL_TASK_CREATE && detail->value;
    uint32_t task = is_task ? map_intern(&writing->plan->tasks, detail->value, 0) + 1 : 0;
    const struct detail *begin = event_detail(writing->location, event + 1, DETAIL_TEAM_BEGIN);
    switch (detail->kind) {
    case DETAIL_FORK:
        attach(writing, ATTRIBUTE_TEAM, begin ? begin->id : NONE);
        WRITE(ThreadFork, OTF2_PARADIGM_OPENMP, detail->value);
        break;
    case DETAIL_JOIN:
        WRITE(ThreadJoin, OTF2_PARADIGM_OPENMP);
        break;
    case DETAIL_TEAM_BEGIN:
        PUSH(writing->teams, team_communicator(writing, detail->id));
        attach(writing, ATTRIBUTE_TEAM, detail->id);
        WRITE(ThreadTeamBegin, LAST(writing->teams));
        break;
    case DETAIL_TEAM_END:
        writing->teams.count -= writing->teams.count > 0;
        WRITE(ThreadTeamEnd, team);
        break;
    case DETAIL_TASK_CREATE:
        WRITE(ThreadTaskCreate, team, 0, task);
        break;
    case DETAIL_TASK_SWITCH:
        WRITE(ThreadTaskSwitch, team, 0, task);
        break;
    default:
        WRITE(ThreadTaskComplete, team, 0, task);
    }
}

static void write_life(struct writing *writing, const struct detail *detail)
{
    static OTF2_ErrorCode (*const writers[])(OTF2_EvtWriter *, OTF2_AttributeList *, OTF2_TimeStamp,
                                             OTF2_CommRef, uint64_t) = {
        OTF2_EvtWriter_ThreadCreate, OTF2_EvtWriter_ThreadBegin, OTF2_EvtWriter_ThreadEnd,
        OTF2_EvtWriter_ThreadWait};
    const struct location *location = writing->location;
    bool is_own = detail->kind == DETAIL_THREAD_BEGIN || detail->kind == DETAIL_THREAD_END;
    bool has_no_creator = is_own && !location->is_sampled && location->kind != LOCATION_CREATED;
    writers[detail->kind - DETAIL_THREAD_CREATE](
        writing->out, NULL, writing->time,
        has_no_creator ? NONE : writing->plan->first_circle + writing->plan->all_circles[1],
        detail->value);
}

static void write_io(struct writing *writing, uint32_t event, const struct detail *detail)
{
    static const OTF2_IoOperationMode modes[] = {
        OTF2_IO_OPERATION_MODE_READ, OTF2_IO_OPERATION_MODE_WRITE, OTF2_IO_OPERATION_MODE_FLUSH};
    OTF2_IoHandleRef handle = writing->plan->first_file + detail->id;
    if (detail->flag)
        attach(writing, ATTRIBUTE_INPUT, true);
    WRITE(IoOperationBegin, handle, modes[detail->kind - DETAIL_READ], OTF2_IO_OPERATION_FLAG_NONE,
          detail->value, event);
    if (event + 1 < writing->location->events.count)
        writing->time =
            event_time(writing->location, event + 1) - writing->writer->roster.period.begin;
    WRITE(IoOperationComplete, handle, detail->value, event);
}

void otf2_write_detail(struct writing *writing, uint32_t event, const struct detail *detail)
{
    enum detail_kind kind = detail->kind;
    bool is_shown = event_is_shown(writing->location, event);
    if (kind == DETAIL_VISITS) {
        write_aside(writing, ASIDE_VISITS, detail->value);
    } else if (kind == DETAIL_CANCELLED) {
        WRITE(MpiRequestCancelled, detail->id);
    } else if (kind == DETAIL_TESTED) {
        WRITE(MpiRequestTest, detail->id);
    } else if (kind == DETAIL_COUNTER && is_shown) {
        if (detail_has_path(detail))
            attach(writing, ATTRIBUTE_CONTEXT, context_of(detail->peer));
        if (detail->operation != 1)
            attach(writing, ATTRIBUTE_WEIGHT, detail->operation);
        WRITE(Metric, detail->id, 1, &(OTF2_Type){OTF2_TYPE_DOUBLE},
              &(OTF2_MetricValue){.floating_point = detail->reading});
    } else if (kind == DETAIL_LOCK_ACQUIRE) {
        WRITE(ThreadAcquireLock, detail->flag, detail->id, detail->value);
    } else if (kind == DETAIL_LOCK_RELEASE) {
        WRITE(ThreadReleaseLock, detail->flag, detail->id, detail->value);
    } else if (kind == DETAIL_LOCK_TIMEOUT) {
        write_aside(writing, ASIDE_LOCK_TIMEOUT, detail->id);
    } else if (kind == DETAIL_IDLED) {
        attach(writing, ATTRIBUTE_CONTEXT,
               context_of(event_reference(writing->location, event + 1)));
        attach(writing, ATTRIBUTE_TAG, detail->flag);
        write_aside(writing, ASIDE_IDLED, detail->value);
    } else if (kind >= DETAIL_FORK && kind <= DETAIL_TASK_COMPLETE) {
        write_team_detail(writing, event, detail);
    } else if (kind >= DETAIL_THREAD_CREATE && kind <= DETAIL_THREAD_WAIT) {
        write_life(writing, detail);
    } else if (detail_is_io(kind) && is_shown) {
        write_io(writing, event, detail);
    } else if (kind >= DETAIL_PUT && kind <= DETAIL_WINDOW_UNLOCK) {
        otf2_write_window_detail(writing, detail);
    }
}
