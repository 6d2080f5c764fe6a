/* Times the functions of nacre/trace.h on a trace. Prints a name and nanoseconds for each.
 * Usage: trace_calls TRACE */
#include "stopwatch.h"

#include <nacre/trace.h>

#include <stdio.h>
#include <stdlib.h>

enum { LOOKUPS = 200000 };

static struct nacre_trace *trace;
static struct nacre_trace_info info = {.size = sizeof info};
static struct nacre_event event = {.size = sizeof event};

static void check(int error)
{
    if (error) {
        fprintf(stderr, "%s\n", nacre_last_error());
        exit(1);
    }
}

static void print_since(const char *name, double begin_ns, uint64_t count)
{
    printf("%s %.1f\n", name, (now_ns() - begin_ns) / (double)count);
}

/* Not every event has the link, which is no failure here. */
static int follow(struct nacre_trace *same, const struct nacre_event *from, void *link)
{
    if (link)
        nacre_trace_follow(same, from, *(enum nacre_link *)link, &event);
    return 0;
}

static void time_replay(const char *name, bool backward, enum nacre_link *link)
{
    struct nacre_replay *replay;
    struct nacre_replay_options options = {.size = sizeof options, .backward = backward};
    double begin_ns = now_ns();
    check(nacre_replay_new(trace, &replay));
    check(nacre_replay_subscribe(replay, NACRE_GROUP_ALL, follow, link));
    check(nacre_replay_run(replay, &options));
    nacre_replay_free(replay);
    print_since(name, begin_ns, info.events);
}

static void time_scattered_events(void)
{
    struct nacre_location first = {.size = sizeof first};
    check(nacre_trace_get_location(trace, 0, &first));
    double begin_ns = now_ns();
    for (uint64_t i = 0; i < LOOKUPS; i++)
        check(nacre_trace_get_event(trace, 0, i * 2654435761U % first.events, &event));
    print_since("event", begin_ns, LOOKUPS);
}

static void time_definitions(void)
{
    struct nacre_location location = {.size = sizeof location};
    struct nacre_region region = {.size = sizeof region};
    struct nacre_call_path path = {.size = sizeof path};
    struct nacre_communicator communicator = {.size = sizeof communicator};
    if (!info.locations || !info.regions || !info.call_paths || !info.communicators)
        return;
    double begin_ns = now_ns();
    for (nacre_id i = 0; i < LOOKUPS / 4; i++) {
        check(nacre_trace_get_location(trace, i % info.locations, &location));
        check(nacre_trace_get_region(trace, i % info.regions, &region));
        check(nacre_trace_get_call_path(trace, i % info.call_paths, &path));
        check(nacre_trace_get_communicator(trace, i % info.communicators, &communicator));
    }
    print_since("definition", begin_ns, LOOKUPS);
}

int main(int argc, char **argv)
{
    if (argc != 2)
        return 2;
    double begin_ns = now_ns();
    check(nacre_trace_open(argv[1], NULL, &trace));
    check(nacre_trace_get_info(trace, &info));
    print_since("open", begin_ns, info.events);
    time_replay("forward", false, NULL);
    time_replay("backward", true, NULL);
    time_replay("calls", false, &(enum nacre_link){NACRE_LINK_ENTER});
    time_replay("messages", false, &(enum nacre_link){NACRE_LINK_RECEIVE});
    time_definitions();
    time_scattered_events();
    printf("events %llu\n", (unsigned long long)info.events);
    nacre_trace_close(trace);
    return 0;
}
