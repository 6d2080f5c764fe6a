/* Prints all that the library tells of a trace, one JSON object a line.
 * Usage: list_trace RUN [aligned] */
#include <nacre/trace.h>

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#define NUMBER(object, field) print_number(#field, (double)(object).field)
#define TEXT(object, field) print_text(#field, (object).field)

/* NOLINTBEGIN(bugprone-macro-parentheses): `kind` is a name to declare. */
#define EACH_DEFINITION(kind, fields)                                                              \
    for (nacre_id id = 0; id < info->kind##s; id++) {                                              \
        struct nacre_##kind kind = {.size = sizeof kind};                                          \
        check(nacre_trace_get_##kind(trace, id, &kind));                                           \
        printf("{\"is\":\"" #kind "\"");                                                           \
        fields;                                                                                    \
        puts("}");                                                                                 \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

static void check(int result)
{
    if (result) {
        fprintf(stderr, "%s\n", nacre_last_error());
        exit(1);
    }
}

static void print_number(const char *name, double value)
{
    if (value == NACRE_NO_ID || value == (double)NACRE_NO_REQUEST)
        printf(",\"%s\":null", name);
    else
        printf(",\"%s\":%.17g", name, value);
}

static void print_text(const char *name, const char *text)
{
    printf(",\"%s\":\"", name);
    for (; *text; text++)
        printf(*text == '"' || *text == '\\' || *text < ' ' ? "\\u%04x" : "%c",
               (unsigned char)*text);
    putchar('"');
}

static void print_members(const struct nacre_group *group)
{
    printf(",\"processes\":[");
    for (uint32_t rank = 0; rank < group->count; rank++)
        printf("%s%u", rank ? "," : "", group->processes[rank]);
    putchar(']');
}

static void print_definitions(const struct nacre_trace *trace, const struct nacre_trace_info *info)
{
    EACH_DEFINITION(location,
                    (NUMBER(location, kind), NUMBER(location, process), NUMBER(location, thread),
                     NUMBER(location, events), TEXT(location, host)));
    EACH_DEFINITION(region, (TEXT(region, name), TEXT(region, file), NUMBER(region, is_mpi)));
    EACH_DEFINITION(call_site,
                    (TEXT(call_site, file), NUMBER(call_site, line), NUMBER(call_site, callee)));
    EACH_DEFINITION(call_path, (NUMBER(call_path, parent), NUMBER(call_path, region)));
    EACH_DEFINITION(group, print_members(&group));
    EACH_DEFINITION(communicator, NUMBER(communicator, group));
    EACH_DEFINITION(window, (TEXT(window, name), NUMBER(window, communicator)));
    EACH_DEFINITION(counter, (TEXT(counter, name), TEXT(counter, unit)));
}

static void print_links(struct nacre_trace *trace, const struct nacre_event *event)
{
    static const char *const names[] = {[NACRE_LINK_ENTER] = "enter",
                                        [NACRE_LINK_LEAVE] = "leave",
                                        [NACRE_LINK_CALLER] = "caller",
                                        [NACRE_LINK_REQUEST] = "request",
                                        [NACRE_LINK_COMPLETION] = "completion",
                                        [NACRE_LINK_SEND] = "send",
                                        [NACRE_LINK_RECEIVE] = "receive",
                                        [NACRE_LINK_BEGIN] = "begin",
                                        [NACRE_LINK_END] = "end"};
    for (unsigned link = 0; link < sizeof names / sizeof *names; link++) {
        struct nacre_event to = {.size = sizeof to};
        int result = nacre_trace_follow(trace, event, link, &to);
        if (result == -ENOENT)
            continue;
        check(result);
        printf(",\"to_%s\":[%u,%llu]", names[link], to.location, (unsigned long long)to.index);
    }
}

static int print_event(struct nacre_trace *trace, const struct nacre_event *replayed, void *context)
{
    (void)context;
    struct nacre_event event = {.size = sizeof event};
    check(nacre_trace_get_event(trace, replayed->location, replayed->index, &event));
    printf("{\"is\":\"event\",\"kind\":\"%s\",\"groups\":\"", nacre_event_type_name(event.kind));
    for (int group = NACRE_GROUP_ALL; group < NACRE_EVENT_TYPE_COUNT; group++)
        if (nacre_event_type_matches(event.kind, group))
            printf("%s ", nacre_event_type_name(group));
    putchar('"');
    NUMBER(event, location), NUMBER(event, index), NUMBER(event, time);
    NUMBER(event, call_path), NUMBER(event, region), NUMBER(event, call_site);
    NUMBER(event, communicator), NUMBER(event, window), NUMBER(event, group);
    NUMBER(event, peer), NUMBER(event, peer_rank), NUMBER(event, tag), NUMBER(event, request);
    NUMBER(event, bytes_sent), NUMBER(event, bytes_received);
    NUMBER(event, object), NUMBER(event, count), NUMBER(event, counter), NUMBER(event, reading);
    NUMBER(event, is_exclusive), NUMBER(event, ends_epoch);
    print_links(trace, &event);
    puts("}");
    return 0;
}

int main(int argc, char **argv)
{
    struct nacre_trace *trace;
    struct nacre_replay *replay;
    struct nacre_trace_options options = {.size = sizeof options, .align_clocks = argc > 2};
    struct nacre_trace_info info = {.size = sizeof info};
    check(nacre_trace_open(argv[1], &options, &trace));
    check(nacre_trace_get_info(trace, &info));
    for (uint32_t i = 0; i < info.note_count; i++) {
        printf("{\"is\":\"note\"");
        print_text("text", info.notes[i]);
        puts("}");
    }
    print_definitions(trace, &info);
    check(nacre_replay_new(trace, &replay));
    check(nacre_replay_subscribe(replay, NACRE_GROUP_ALL, print_event, NULL));
    check(nacre_replay_run(replay, NULL));
    nacre_replay_free(replay);
    nacre_trace_close(trace);
    return 0;
}
