#include "counters/file_group.h"

#include "counters/file_counter.h"
#include "counters/identity.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct file_group {
    size_t count;
    uint64_t thread;
    uint64_t own[OWN_KINDS]; /* that thread's own reads, when it last looked */
    struct file_counter *counters;
    struct file_state {
        int descriptor; /* -1 if it is in the same file as the one before */
        bool instant;
        uint64_t last, total;
    } states[];
};

void file_group_describe(struct component_info *info)
{
    info->num_cntrs = info->num_mpx_cntrs = FILE_GROUP_COUNTERS;
    info->default_domain = info->available_domains = DOMAIN_USER | DOMAIN_KERNEL;
    info->default_granularity = info->available_granularities = GRANULARITY_ALL_CPUS;
}

static int update(struct file_group *group)
{
    uint64_t now[group->count + 1];
    bool is_owner = group->thread == thread_identity();
    for (size_t first = 0, end; first < group->count; first = end) {
        for (end = first + 1; end < group->count && group->states[end].descriptor < 0;)
            end++;
        if (is_owner)
            memcpy(group->own, own_io, sizeof own_io);
        if (!file_counters_read(group->states[first].descriptor, &group->counters[first],
                                end - first, &now[first]))
            return errno == ENOENT || errno == ESRCH ? COUNTER_LOST
                                                     : counter_status_of_errno(errno);
        for (size_t i = first; i < end; i++) {
            struct file_state *state = &group->states[i];
            now[i] -= group->own[group->counters[i].own];
            uint64_t growth = file_counter_growth(&group->counters[i], state->last, now[i]);
            state->total = state->instant ? now[i] : state->total + growth;
            state->last = now[i];
        }
    }
    return COUNTER_OK;
}

static void zero(struct file_group *group)
{
    for (size_t i = 0; i < group->count; i++)
        group->states[i].total = 0;
}

int file_group_start(void *group)
{
    int status = update(group);
    zero(group);
    return status;
}

int file_group_read(void *state, long long *values)
{
    struct file_group *group = state;
    int status = update(group);
    for (size_t i = 0; i < group->count; i++)
        values[i] = (long long)group->states[i].total;
    return status;
}

int file_group_take(void *group, long long *values)
{
    int status = file_group_read(group, values);
    zero(group);
    return status;
}

static int write_number(const char *path, long long value)
{
    int descriptor = open(path, O_WRONLY | O_TRUNC | O_CLOEXEC);
    int status = descriptor >= 0 && dprintf(descriptor, "%lld\n", value) > 0
                     ? COUNTER_OK
                     : counter_status_of_errno(errno);
    if (descriptor >= 0)
        close(descriptor);
    return status;
}

int file_group_write(void *state, const long long *values)
{
    struct file_group *group = state;
    int status = update(group);
    for (size_t i = 0; status == COUNTER_OK && i < group->count; i++) {
        if (!group->states[i].instant)
            group->states[i].total = values[i];
        else if ((long long)group->states[i].total != values[i])
            status = write_number(group->counters[i].path, values[i]);
    }
    return status;
}

void file_group_close(void *state)
{
    struct file_group *group = state;
    for (size_t i = 0; i < group->count; i++)
        if (group->states[i].descriptor >= 0)
            close(group->states[i].descriptor);
    free(group->counters);
    free(group);
}

static int add(struct file_group *group, const struct counter_event *event,
               const struct counter_options *options)
{
    struct file_counter *counter = &group->counters[group->count];
    int status = component_table(event->component)->locate(event->local_name, options, counter);
    if (status != COUNTER_OK)
        return status;
    int descriptor = -1;
    if ((!group->count || strcmp(counter->path, counter[-1].path) != 0) &&
        (descriptor = open(counter->path, O_RDONLY | O_CLOEXEC)) < 0)
        return counter_status_of_errno(errno);
    group->states[group->count++] = (struct file_state){descriptor, event->instant, 0, 0};
    return COUNTER_OK;
}

int file_group_open(const struct counter_request *requests, size_t count,
                    const struct counter_options *options, struct overflow_sink sink, void **result)
{
    (void)sink;
    struct file_group *group = calloc(1, sizeof *group + count * sizeof *group->states);
    if (!group)
        return COUNTER_NO_MEMORY;
    group->thread = thread_identity();
    group->counters = calloc(count, sizeof *group->counters);
    int status = group->counters ? COUNTER_OK : COUNTER_NO_MEMORY;
    for (size_t i = 0; status == COUNTER_OK && i < count; i++)
        status = add(group, requests[i].event, options);
    if (status == COUNTER_OK && (status = update(group)) == COUNTER_OK)
        *result = group;
    else
        file_group_close(group);
    return status;
}
