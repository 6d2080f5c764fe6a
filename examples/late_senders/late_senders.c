/* An analysis of one's own: how long each rank waited for the messages of each other rank.
 *
 *     cc late_senders.c $(pkg-config --cflags --libs nacre) -o late_senders
 *     ./late_senders RUN
 */
#include <nacre/trace.h>

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

struct waits {
    uint32_t ranks;
    double *seconds; /* by receiver and sender */
};

/* A blocking receive waits from its enter until the send's. */
static int on_receive(struct nacre_trace *trace, const struct nacre_event *receive, void *context)
{
    struct waits *waits = context;
    struct nacre_event send = {.size = sizeof send}, enter = {.size = sizeof enter};
    struct nacre_location here = {.size = sizeof here};
    int error = nacre_trace_follow(trace, receive, NACRE_LINK_SEND, &send);
    if (!error)
        error = nacre_trace_follow(trace, &send, NACRE_LINK_ENTER, &send);
    if (!error)
        error = nacre_trace_follow(trace, receive, NACRE_LINK_ENTER, &enter);
    if (!error)
        error = nacre_trace_get_location(trace, receive->location, &here);
    if (error)
        return error == -ENOENT ? 0 : error; /* a trace that is cut short lacks some sends */

    nacre_timestamp until = send.time < receive->time ? send.time : receive->time;
    if (until > enter.time && here.process < waits->ranks && receive->peer < waits->ranks)
        waits->seconds[(size_t)here.process * waits->ranks + receive->peer] += until - enter.time;
    return 0;
}

static void print_waits(const struct waits *waits)
{
    for (size_t receiver = 0; receiver < waits->ranks; receiver++)
        for (size_t sender = 0; sender < waits->ranks; sender++) {
            double seconds = waits->seconds[receiver * waits->ranks + sender];
            if (seconds > 0)
                printf("rank %zu waited %.6f s for rank %zu\n", receiver, seconds, sender);
        }
}

static int analyse(struct nacre_trace *trace, struct waits *waits)
{
    struct nacre_replay *replay;
    int error = nacre_replay_new(trace, &replay);
    if (!error)
        error = nacre_replay_subscribe(replay, NACRE_MPI_RECEIVE, on_receive, waits);
    if (!error)
        error = nacre_replay_run(replay, NULL);
    nacre_replay_free(replay);
    return error;
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fputs("usage: late_senders RUN\n", stderr);
        return 2;
    }
    struct nacre_trace *trace;
    struct nacre_trace_info info = {.size = sizeof info};
    if (nacre_trace_open(argv[1], NULL, &trace) || nacre_trace_get_info(trace, &info)) {
        fprintf(stderr, "%s\n", nacre_last_error());
        return 1;
    }
    struct waits waits = {info.ranks, calloc((size_t)info.ranks * info.ranks + 1, sizeof(double))};
    bool failed = !waits.seconds || analyse(trace, &waits);
    if (failed)
        fprintf(stderr, "%s\n", waits.seconds ? nacre_last_error() : "out of memory");
    else
        print_waits(&waits);
    free(waits.seconds);
    nacre_trace_close(trace);
    return failed;
}
