#include "report/relay.h"

enum { PIECE_BYTES = 1 << 18 };

struct relay {
    const struct trace *trace;
    FILE *out;
    void (*print)(FILE *, void *);
    void *context;
    uint32_t speaker;
    FILE *stream; /* the speaker's */
    const char *piece;
    size_t size; /* 0 ends a turn */
    bool has_failed;
    struct error error;
};

/* Every worker takes part. Those that only stand by get one byte, to know that more will come. */
static void pass_piece(void *context)
{
    struct relay *relay = context;
    uint32_t workers = workers_count(relay->trace);
    packet *out = NEW(packet, workers);
    for (uint32_t worker = 0; relay->piece && worker < workers; worker++)
        pack_bytes(&out[worker], relay->piece, worker == 0 ? relay->size : 1);
    packet *in = workers_exchange(relay->trace, out);
    relay->size = in[relay->speaker].count;
    if (relay->size && workers_leads(relay->trace))
        fwrite(in[relay->speaker].at, 1, relay->size, relay->out);
    packets_free(in, workers);
}

/* A failure must not jump out of stdio, so it is kept for later. */
static ssize_t write_piece(void *context, const char *piece, size_t size)
{
    struct relay *relay = context;
    relay->piece = piece;
    relay->size = size;
    if (size && !relay->has_failed)
        relay->has_failed = !heap_guard(heap_current(), pass_piece, relay, &relay->error);
    relay->piece = NULL;
    return (ssize_t)size;
}

static void print_to_stream(void *context)
{
    struct relay *relay = context;
    relay->print(relay->stream, relay->context);
}

static void speak(struct relay *relay)
{
    char *buffer = NEW(char, PIECE_BYTES);
    relay->stream = fopencookie(relay, "w", (cookie_io_functions_t){.write = write_piece});
    if (!relay->stream)
        fail(OUT_OF_MEMORY);
    setvbuf(relay->stream, buffer, _IOFBF, PIECE_BYTES);
    if (!heap_guard(heap_current(), print_to_stream, relay, &relay->error))
        relay->has_failed = true;
    fclose(relay->stream);
    heap_free(buffer);
    if (relay->has_failed)
        fail("%s", relay->error.text);
    pass_piece(relay);
}

void relay_in_turn(const struct trace *trace, FILE *out, void (*print)(FILE *out, void *context),
                   void *context)
{
    if (workers_leads(trace))
        print(out, context);
    struct relay relay = {trace, out, print, .context = context};
    for (relay.speaker = 1; relay.speaker < workers_count(trace); relay.speaker++) {
        if (relay.speaker == trace->team->number)
            speak(&relay);
        else
            do
                pass_piece(&relay);
            while (relay.size);
    }
}
