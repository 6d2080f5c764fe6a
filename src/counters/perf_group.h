/* The perf events of one set, as open descriptors: the functions of `struct component` that count.
 */
#pragma once

#include "counters/component.h"

/* The events that one system call reads. */
enum { PERF_BATCH_MOST = 128 };

int perf_group_open(const struct counter_request *requests, size_t count,
                    const struct counter_options *options, struct overflow_sink sink, void **group);
void perf_group_close(void *group);
int perf_group_start(void *group);
int perf_group_stop(void *group, long long *values);
int perf_group_read(void *group, long long *values);
double perf_group_coverage(const void *group);
int perf_group_take(void *group, long long *values);

/* Whether the calling thread can read a hardware counter with no system call. */
bool perf_reads_in_user_mode(void);
