/* Replay, errors and sized structs, on a whole trace of several ranks that exchange messages.
 * Usage: library_contract RUN */
#include <nacre/trace.h>

#include <errno.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static const char *path;
static struct nacre_trace *trace;
static struct nacre_trace_info info = {.size = sizeof info};

struct seen {
    struct nacre_event *events;
    size_t count, stop_after;
};

static int remember(struct nacre_trace *from, const struct nacre_event *event, void *context)
{
    struct seen *seen = context;
    assert_ptr_equal(from, trace);
    assert_true(seen->count < info.events);
    seen->events[seen->count++] = *event;
    return seen->count == seen->stop_after ? 7 : 0;
}

static struct seen replay_of(enum nacre_event_type type, struct nacre_replay_options options,
                             size_t stop_after, int result)
{
    struct seen seen = {calloc(info.events, sizeof *seen.events), 0, stop_after};
    struct nacre_replay *replay;
    options.size = sizeof options;
    assert_int_equal(nacre_replay_new(trace, &replay), 0);
    assert_int_equal(nacre_replay_subscribe(replay, type, remember, &seen), 0);
    assert_int_equal(nacre_replay_run(replay, &options), result);
    nacre_replay_free(replay);
    return seen;
}

static struct seen all_events(void)
{
    return replay_of(NACRE_GROUP_ALL, (struct nacre_replay_options){0}, 0, 0);
}

static void assert_same_event(const struct nacre_event *a, const struct nacre_event *b)
{
    assert_int_equal(a->location, b->location);
    assert_int_equal(a->index, b->index);
    assert_int_equal(a->kind, b->kind);
}

static void replay_is_in_order_of_time_and_backward_is_its_reverse(void **state)
{
    (void)state;
    struct seen forward = all_events();
    struct seen backward =
        replay_of(NACRE_GROUP_ALL, (struct nacre_replay_options){.backward = true}, 0, 0);
    assert_int_equal(forward.count, info.events);
    assert_int_equal(backward.count, info.events);
    for (size_t i = 0; i < forward.count; i++) {
        assert_true(i == 0 || forward.events[i - 1].time <= forward.events[i].time);
        assert_same_event(&forward.events[i], &backward.events[backward.count - 1 - i]);
    }
    free(forward.events);
    free(backward.events);
}

static void replay_keeps_to_a_type_and_a_location(void **state)
{
    (void)state;
    struct seen all = all_events();
    nacre_id location = 1;
    for (int type = 0; type < NACRE_EVENT_TYPE_COUNT; type++) {
        struct seen some = replay_of(
            type, (struct nacre_replay_options){.locations = &location, .location_count = 1}, 0, 0);
        size_t count = 0;
        for (const struct nacre_event *event = all.events; event < all.events + all.count; event++)
            if (event->location == location && nacre_event_type_matches(event->kind, type))
                assert_same_event(event, &some.events[count++]);
        assert_int_equal(some.count, count);
        free(some.events);
    }
    free(all.events);
}

static void a_callback_stops_the_replay(void **state)
{
    (void)state;
    struct seen seen = replay_of(NACRE_LEAVE, (struct nacre_replay_options){0}, 3, 7);
    assert_int_equal(seen.count, 3);
    free(seen.events);
}

static void bad_arguments_give_errors(void **state)
{
    (void)state;
    struct nacre_event event = {.size = sizeof event}, unsized = {0};
    struct nacre_location location = {.size = sizeof location};
    struct nacre_region region = {.size = sizeof region};
    struct nacre_window window = {.size = sizeof window};
    assert_int_equal(nacre_trace_get_location(trace, 0, &location), 0);
    assert_int_equal(nacre_trace_get_event(trace, 0, location.events - 1, &event), 0);
    assert_int_equal(nacre_trace_get_event(trace, 0, location.events, &event), -ERANGE);
    assert_int_equal(nacre_trace_get_event(trace, 0, UINT64_C(1) << 32, &event), -ERANGE);
    assert_non_null(strstr(nacre_last_error(), "4294967296"));
    assert_int_equal(nacre_trace_get_event(trace, info.locations, 0, &event), -ERANGE);
    assert_int_equal(nacre_trace_get_event(NULL, 0, 0, &event), -EINVAL);
    assert_int_equal(nacre_trace_get_event(trace, 0, 0, NULL), -EINVAL);
    assert_int_equal(nacre_trace_get_event(trace, 0, 0, &unsized), -EINVAL);
    assert_int_equal(nacre_trace_get_region(trace, NACRE_NO_ID, &region), -ERANGE);
    assert_int_equal(nacre_trace_get_window(trace, info.windows, &window), -ERANGE);
    assert_int_equal(nacre_trace_follow(trace, &event, NACRE_LINK_END + 1, &event), -EINVAL);
    assert_int_equal(nacre_trace_follow(trace, &event, NACRE_LINK_SEND, &event), -ENOENT);
    event.index = location.events;
    assert_int_equal(nacre_trace_follow(trace, &event, NACRE_LINK_ENTER, &event), -ERANGE);
    assert_string_equal(nacre_event_type_name(NACRE_EVENT_TYPE_COUNT), "");

    struct nacre_replay_options beyond = {.locations = &info.locations, .location_count = 1};
    free(replay_of(NACRE_GROUP_ALL, beyond, 0, -ERANGE).events);
    struct nacre_trace *missing;
    assert_int_equal(nacre_trace_open("no-such.otf2", NULL, &missing), -EIO);
    assert_null(missing);
    assert_non_null(strstr(nacre_last_error(), "no-such.otf2"));
}

static void structs_of_other_versions_work(void **state)
{
    (void)state;
    struct nacre_event older = {.size = offsetof(struct nacre_event, call_path), .call_path = 99};
    assert_int_equal(nacre_trace_get_event(trace, 0, 1, &older), 0);
    assert_int_equal(older.index, 1);
    assert_int_equal(older.call_path, 99);

    struct {
        struct nacre_trace_options known;
        uint64_t newer;
    } options = {{.size = sizeof options}, 1};
    struct nacre_trace *other;
    assert_int_equal(nacre_trace_open(path, &options.known, &other), -ENOTSUP);
    options.newer = 0;
    assert_int_equal(nacre_trace_open(path, &options.known, &other), 0);
    nacre_trace_close(other);
}

/* Returns NULL if every send leads to a receive, and that back to it. */
static void *follow_sends(void *context)
{
    const struct seen *sends = context;
    for (const struct nacre_event *send = sends->events; send < sends->events + sends->count;
         send++) {
        struct nacre_event at = {.size = sizeof at};
        if (nacre_trace_follow(trace, send, NACRE_LINK_RECEIVE, &at) ||
            nacre_trace_follow(trace, &at, NACRE_LINK_SEND, &at) || at.location != send->location ||
            at.index != send->index)
            return context;
    }
    return NULL;
}

static void threads_may_be_the_first_to_follow_links_at_once(void **state)
{
    (void)state;
    struct seen sends = replay_of(NACRE_GROUP_SEND, (struct nacre_replay_options){0}, 0, 0);
    assert_true(sends.count > 0);
    pthread_t threads[4];
    for (int i = 0; i < 4; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, follow_sends, &sends), 0);
    for (int i = 0; i < 4; i++) {
        void *failure;
        pthread_join(threads[i], &failure);
        assert_null(failure);
    }
    free(sends.events);
}

int main(int argc, char **argv)
{
    path = argv[argc - 1];
    if (nacre_trace_open(path, NULL, &trace) || nacre_trace_get_info(trace, &info))
        return 1;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_may_be_the_first_to_follow_links_at_once),
        cmocka_unit_test(replay_is_in_order_of_time_and_backward_is_its_reverse),
        cmocka_unit_test(replay_keeps_to_a_type_and_a_location),
        cmocka_unit_test(a_callback_stops_the_replay),
        cmocka_unit_test(bad_arguments_give_errors),
        cmocka_unit_test(structs_of_other_versions_work),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    nacre_trace_close(trace);
    return failures;
}
