/* The counting functions of a component whose events are numbers in files. All that such a
 * component says is where an event is: its `locate`. */
#pragma once

#include "counters/component.h"

int file_group_open(const struct counter_request *requests, size_t count,
                    const struct counter_options *options, struct overflow_sink sink, void **group);
void file_group_close(void *group);
int file_group_start(void *group);
int file_group_read(void *group, long long *values);
int file_group_take(void *group, long long *values);
/* Writes each level that differs to its file. */
int file_group_write(void *group, const long long *values);

#define FILE_GROUP_FUNCTIONS                                                                       \
    .open = file_group_open, .close = file_group_close, .start = file_group_start,                 \
    .stop = file_group_read, .read = file_group_read, .take = file_group_take

/* Sets have no limit of their own, but PAPI's programs size their arrays by this. */
enum { FILE_GROUP_COUNTERS = 512 };

/* The description of a component that counts the whole machine, in all domains. */
void file_group_describe(struct component_info *info);
