/* OTF2's records of threads, and the call paths that follow from them. A team's calls hang under
 * the path at which its master forked, a task's under TASKS, and a pthread's under THREADS. A
 * location is read after the one that forked or created it, since tools number them in that order.
 */
#include "trace/otf2/loader.h"

static void add_bound(struct loader *loader, ticks time, enum event_kind kind, uint32_t path)
{
    location_add(loader->now.location, time, kind, path);
}

/* A worker's time from its region's end to the join belongs to that region. */
void loader_settle(struct loader *loader, ticks time)
{
    struct reading *now = &loader->now;
    if (now->left_team != NONE && loader->teams.at[now->left_team].join != INT64_MAX)
        add_bound(loader, smaller(time, loader->teams.at[now->left_team].join), EVENT_BOUND,
                  now->left_path);
    now->left_team = NONE;
    now->has_pending = false;
}

static uint32_t thread_number(const struct loader *loader)
{
    return loader->process->threads.count - 1;
}

void threads_left_region(struct loader *loader, struct open_call region)
{
    if (loader->process->teams.at[region.team].master == thread_number(loader))
        return;
    loader->now.left_team = region.team;
    loader->now.left_path = region.path;
    loader->now.has_pending = true;
}

/* Enters the outermost call of a task or a pthread, whose time shows again under `stub_parent`. */
static void enter_apart(struct loader *loader, ticks time, struct open_call call,
                        uint32_t stub_parent, bool is_resumed)
{
    add_bound(loader, time, EVENT_PROFILE_BOUND, loader_current(loader));
    loader_enter(loader, time, call.region, call.path);
    if (is_resumed)
        loader_add_detail(loader, time, (struct detail){.kind = DETAIL_VISITS});
    if (stub_parent != NONE)
        loader_add_detail(loader, time,
                          (struct detail){DETAIL_STUB, .flag = !loader->now.task,
                                          .id = loader_path(loader, stub_parent, call.region)});
}

static uint32_t path_apart(struct loader *loader, enum own_region root, uint64_t region)
{
    return loader_path(loader, loader_path(loader, loader->program_path, root), region);
}

void threads_enter(struct loader *loader, ticks time, uint64_t region)
{
    struct reading *now = &loader->now;
    uint32_t team = now->entering_team;
    if (team != NONE) {
        uint32_t path = loader_path(loader, loader->teams.at[team].path, region);
        if (loader->process->teams.at[team].master == thread_number(loader))
            loader->teams.at[team].parallel_path = path;
        add_bound(loader, time, EVENT_BOUND, path);
        loader_enter(loader, time, region, path);
        LAST(now->stack).team = team;
    } else if (now->starts_task) {
        enter_apart(loader, time,
                    (struct open_call){region, path_apart(loader, REGION_TASKS, region), NONE},
                    loader_current(loader), false);
    } else if (now->location->kind == LOCATION_CREATED && !now->stack.count) {
        enter_apart(loader, time,
                    (struct open_call){region, path_apart(loader, REGION_THREADS, region), NONE},
                    now->creator_path, false);
    } else {
        loader_enter(loader, time, region, loader_path(loader, loader_current(loader), region));
    }
    now->entering_team = NONE;
    now->starts_task = now->is_moved = false;
}

static uint32_t team_of_master(struct loader *loader, OTF2_CommRef communicator)
{
    uint32_t team = LAST(loader->now.forks);
    struct team_list *list = ENTRY(loader->team_lists, KEY_DEFINED, communicator);
    if (list->count++)
        loader->teams.at[list->last].next = team;
    else
        list->first = team;
    list->last = team;
    return team;
}

/* The team with this communicator that is running at this time. */
static uint32_t team_of_worker(struct loader *loader, OTF2_CommRef communicator, ticks time)
{
    const struct team_list *list = LOOK_UP(loader->team_lists, communicator);
    uint32_t *last = ENTRY(loader->now.last_teams, KEY_DEFINED, communicator);
    uint32_t team = !list ? NONE : *last ? loader->teams.at[*last - 1].next : list->first;
    while (team != NONE && loader->teams.at[team].join < time)
        team = loader->teams.at[team].next;
    if (team == NONE || loader->teams.at[team].fork > time)
        return NONE;
    struct location *location = loader->now.location;
    if (location->kind == LOCATION_THREAD && thread_number(loader) > 0)
        location->kind = LOCATION_WORKER;
    add_bound(loader, loader->teams.at[team].fork, EVENT_BOUND, loader_current(loader));
    *last = team + 1;
    return team;
}

/* Generation 0 is a thread's implicit task. */
static uint64_t task_id(OTF2_CommRef team, uint32_t creator, uint32_t generation)
{
    return generation ? pair(team << 16 ^ creator, generation) : 0;
}

static void suspend_task(struct loader *loader, ticks time)
{
    struct reading *now = &loader->now;
    if (!now->task || now->stack.count <= now->task_base)
        return;
    call_stack *saved = ENTRY(loader->suspended, KEY_DEFINED, now->task);
    saved->count = 0;
    for (size_t i = now->task_base; i < now->stack.count; i++)
        PUSH(*saved, now->stack.at[i]);
    while (now->stack.count > now->task_base)
        loader_leave(loader, time);
}

static void resume_task(struct loader *loader, ticks time, uint32_t number)
{
    call_stack saved = loader->suspended.values.at[number];
    TABLE_REMOVE(loader->suspended, number);
    enter_apart(loader, time, *saved.at, loader_current(loader), true);
    for (size_t i = 1; i < saved.count; i++) {
        loader_enter(loader, time, saved.at[i].region, saved.at[i].path);
        loader_add_detail(loader, time, (struct detail){.kind = DETAIL_VISITS});
    }
    RELEASE(saved);
}

static OTF2_CallbackCode on_fork(EVENT, OTF2_Paradigm model, uint32_t threads)
{
    BEGIN_EVENT(loader);
    struct reading *now = &loader->now;
    PUSH(now->forks, loader->teams.count);
    PUSH(loader->teams, (struct team_times){time, INT64_MAX, loader_current(loader), NONE, NONE});
    PUSH(loader->process->teams,
         (struct thread_team){thread_number(loader), now->location->events.count,
                              .is_nested = now->team_depth > 0});
    now->has_new_fork = true;
    add_bound(loader, time, EVENT_BOUND, loader_current(loader));
    return loader_add_detail(loader, time, (struct detail){DETAIL_FORK, .value = threads});
}

static OTF2_CallbackCode on_join(EVENT, OTF2_Paradigm model)
{
    BEGIN_EVENT(loader);
    if (loader->now.forks.count) {
        struct team_times *team =
            &loader->teams.at[loader->now.forks.at[--loader->now.forks.count]];
        team->join = time;
        if (team->parallel_path != NONE)
            add_bound(loader, time, EVENT_BOUND, team->parallel_path);
    }
    loader->now.has_new_fork = false;
    return loader_add_detail(loader, time, (struct detail){.kind = DETAIL_JOIN});
}

static OTF2_CallbackCode on_team_begin(EVENT, OTF2_CommRef communicator)
{
    BEGIN_EVENT(loader);
    struct reading *now = &loader->now;
    now->entering_team = now->has_new_fork ? team_of_master(loader, communicator)
                                           : team_of_worker(loader, communicator, time);
    now->has_new_fork = false;
    now->is_moved = true;
    now->team_depth++;
    return loader_add_detail(loader, time,
                             (struct detail){DETAIL_TEAM_BEGIN, .id = now->entering_team});
}

/* This lies before the join, so it settles nothing. */
static OTF2_CallbackCode on_team_end(EVENT, OTF2_CommRef communicator)
{
    struct loader *loader = data;
    if (!loader->now.team_depth)
        return OTF2_CALLBACK_SUCCESS;
    loader->now.team_depth--;
    loader->now.entering_team = NONE;
    return loader_add_detail(loader, time, (struct detail){.kind = DETAIL_TEAM_END});
}

static OTF2_CallbackCode on_acquire(EVENT, OTF2_Paradigm model, uint32_t lock, uint32_t order)
{
    BEGIN_EVENT(loader);
    return loader_add_detail(loader, time,
                             (struct detail){DETAIL_LOCK_ACQUIRE, model, lock, .value = order});
}

static OTF2_CallbackCode on_release(EVENT, OTF2_Paradigm model, uint32_t lock, uint32_t order)
{
    BEGIN_EVENT(loader);
    return loader_add_detail(loader, time,
                             (struct detail){DETAIL_LOCK_RELEASE, model, lock, .value = order});
}

static OTF2_CallbackCode on_task_create(EVENT, OTF2_CommRef team, uint32_t creator,
                                        uint32_t generation)
{
    BEGIN_EVENT(loader);
    return loader_add_detail(
        loader, time,
        (struct detail){DETAIL_TASK_CREATE, .value = task_id(team, creator, generation)});
}

static OTF2_CallbackCode on_task_complete(EVENT, OTF2_CommRef team, uint32_t creator,
                                          uint32_t generation)
{
    BEGIN_EVENT(loader);
    return loader_add_detail(
        loader, time,
        (struct detail){DETAIL_TASK_COMPLETE, .value = task_id(team, creator, generation)});
}

static OTF2_CallbackCode on_task_switch(EVENT, OTF2_CommRef team, uint32_t creator,
                                        uint32_t generation)
{
    BEGIN_EVENT(loader);
    struct reading *now = &loader->now;
    size_t open = now->stack.count;
    suspend_task(loader, time);
    now->task = task_id(team, creator, generation);
    now->task_base = now->stack.count;
    loader_add_detail(
        loader, time,
        (struct detail){DETAIL_TASK_SWITCH, .id = open - now->stack.count, .value = now->task});
    uint32_t suspended = map_find(&loader->suspended.map, KEY_DEFINED, now->task);
    if (suspended != NONE)
        resume_task(loader, time, suspended);
    now->is_moved = now->starts_task = now->task && suspended == NONE;
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_create(EVENT, OTF2_CommRef contingent, uint64_t serial)
{
    BEGIN_EVENT(loader);
    *ENTRY(loader->creators, contingent, serial) = loader_current(loader);
    return loader_add_detail(loader, time, (struct detail){DETAIL_THREAD_CREATE, .value = serial});
}

static OTF2_CallbackCode on_thread_begin(EVENT, OTF2_CommRef contingent, uint64_t serial)
{
    BEGIN_EVENT(loader);
    uint32_t creator = map_find(&loader->creators.map, contingent, serial);
    if (contingent != OTF2_UNDEFINED_COMM && thread_number(loader) > 0)
        loader->now.location->kind = LOCATION_CREATED;
    loader->now.creator_path = creator == NONE ? NONE : loader->creators.values.at[creator];
    return loader_add_detail(loader, time, (struct detail){DETAIL_THREAD_BEGIN, .value = serial});
}

static OTF2_CallbackCode on_thread_end(EVENT, OTF2_CommRef contingent, uint64_t serial)
{
    BEGIN_EVENT(loader);
    return loader_add_detail(loader, time, (struct detail){DETAIL_THREAD_END, .value = serial});
}

static OTF2_CallbackCode on_thread_wait(EVENT, OTF2_CommRef contingent, uint64_t serial)
{
    BEGIN_EVENT(loader);
    return loader_add_detail(loader, time, (struct detail){DETAIL_THREAD_WAIT, .value = serial});
}

void threads_subscribe(OTF2_EvtReaderCallbacks *callbacks)
{
    ON(ThreadFork, on_fork);
    ON(ThreadJoin, on_join);
    ON(ThreadTeamBegin, on_team_begin);
    ON(ThreadTeamEnd, on_team_end);
    ON(ThreadAcquireLock, on_acquire);
    ON(ThreadReleaseLock, on_release);
    ON(ThreadTaskCreate, on_task_create);
    ON(ThreadTaskComplete, on_task_complete);
    ON(ThreadTaskSwitch, on_task_switch);
    ON(ThreadCreate, on_create);
    ON(ThreadBegin, on_thread_begin);
    ON(ThreadEnd, on_thread_end);
    ON(ThreadWait, on_thread_wait);
}
