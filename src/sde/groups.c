#include "sde/groups.h"

#include <stdlib.h>

static bool is_or_holds(const struct sde_event *outer, const struct sde_event *inner)
{
    if (outer == inner || outer->source->kind != SOURCE_GROUP)
        return outer == inner;
    for (const struct member *member = outer->source->members; member; member = member->next)
        if (member_is_present(member) && is_or_holds(member->event, inner))
            return true;
    return false;
}

int group_add(struct sde_event *group, struct sde_event *event, uint32_t operation)
{
    struct source *source = group->source;
    if (source->kind != SOURCE_GROUP || source->operation != operation || is_or_holds(event, group))
        return SDE_EINVAL;
    struct member *member = source->members;
    while (member && member->event != event)
        member = member->next;
    if (member) {
        __atomic_store_n(&member->serial, event->source->serial, __ATOMIC_RELAXED);
        return SDE_OK;
    }
    if (!(member = malloc(sizeof *member)))
        return SDE_ENOMEM;
    *member = (struct member){source->members, event, event->source->serial};
    __atomic_store_n(&source->members, member, __ATOMIC_RELEASE);
    return SDE_OK;
}
