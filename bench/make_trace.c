/* Writes a large OTF2 trace of a simulated program. Usage: make_trace FOLDER SHAPE RANKS EVENTS */
#include <otf2/otf2.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum region { MAIN, INIT, FINALIZE, SEND, RECV, ISEND, IRECV, WAITALL, ALLREDUCE, FIRST_FUNCTION };
enum { FUNCTIONS = 100, LATENCY_NS = 1500, MESSAGE_BYTES = 4096, WORLD = 0 };

static const char *const names[FIRST_FUNCTION] = {"main",      "MPI_Init",    "MPI_Finalize",
                                                  "MPI_Send",  "MPI_Recv",    "MPI_Isend",
                                                  "MPI_Irecv", "MPI_Waitall", "MPI_Allreduce"};

struct rank {
    OTF2_EvtWriter *writer;
    uint64_t now, sent_at, requests;
};

static struct rank *ranks;
static uint32_t rank_count;
static uint64_t events;
static uint32_t communicators = 1;
static unsigned short seed[3];

static uint32_t below(uint32_t limit)
{
    return nrand48(seed) % limit;
}

static void must(bool done)
{
    if (!done) {
        fputs("make_trace: cannot write the trace\n", stderr);
        exit(1);
    }
}

#define WRITE(rank, kind, ...)                                                                     \
    (events++, must(OTF2_EvtWriter_##kind((rank)->writer, NULL, (rank)->now += 80,                 \
                                          ##__VA_ARGS__) == OTF2_SUCCESS))

/* NOLINTNEXTLINE(bugprone-macro-parentheses): `rank` is a name to declare. */
#define EACH(rank) for (struct rank *rank = ranks; (rank) < ranks + rank_count; (rank)++)

static void wait_for(struct rank *rank, uint64_t sent_at)
{
    if (rank->now < sent_at + LATENCY_NS)
        rank->now = sent_at + LATENCY_NS;
}

/* Nested functions, each one of `choices`, and work in the innermost. */
static void compute(struct rank *rank, int depth, uint32_t choices)
{
    uint32_t called[FUNCTIONS];
    for (int level = 0; level < depth; level++)
        WRITE(rank, Enter, called[level] = FIRST_FUNCTION + (level + below(choices)) % FUNCTIONS);
    rank->now += 50000 + below(20000);
    for (int level = depth; level-- > 0;)
        WRITE(rank, Leave, called[level]);
}

/* No two communicators have the same members, if there are ranks enough. */
static bool is_member(const struct rank *rank, uint32_t communicator)
{
    return rank - ranks < 2 || !(communicator * 2654435761U >> (rank - ranks) % 32 & 1);
}

static void meet(enum region region, uint32_t communicator)
{
    uint64_t last = 0;
    EACH (rank) {
        if (!is_member(rank, communicator))
            continue;
        WRITE(rank, Enter, region);
        if (region == ALLREDUCE)
            WRITE(rank, MpiCollectiveBegin);
        last = rank->now > last ? rank->now : last;
    }
    EACH (rank) {
        if (!is_member(rank, communicator))
            continue;
        wait_for(rank, last);
        if (region == ALLREDUCE)
            WRITE(rank, MpiCollectiveEnd, OTF2_COLLECTIVE_OP_ALLREDUCE, communicator,
                  OTF2_UNDEFINED_UINT32, 8, 8);
        WRITE(rank, Leave, region);
    }
}

static uint32_t ahead(const struct rank *rank, uint32_t distance)
{
    return (rank - ranks + distance) % rank_count;
}

/* Each rank sends to the next `partners`, and receives from as many before it. */
static void exchange(uint32_t partners)
{
    EACH (rank) {
        for (uint32_t i = 0; i < partners; i++) {
            WRITE(rank, Enter, IRECV);
            WRITE(rank, MpiIrecvRequest, rank->requests + 2 * i);
            WRITE(rank, Leave, IRECV);
            WRITE(rank, Enter, ISEND);
            WRITE(rank, MpiIsend, ahead(rank, i + 1), WORLD, 0, MESSAGE_BYTES,
                  rank->requests + 2 * i + 1);
            WRITE(rank, Leave, ISEND);
        }
        rank->sent_at = rank->now;
    }
    EACH (rank) {
        WRITE(rank, Enter, WAITALL);
        for (uint32_t i = 0; i < partners; i++) {
            uint32_t source = ahead(rank, rank_count - (i + 1) % rank_count);
            wait_for(rank, ranks[source].sent_at);
            WRITE(rank, MpiIrecv, source, WORLD, 0, MESSAGE_BYTES, rank->requests++);
            WRITE(rank, MpiIsendComplete, rank->requests++);
        }
        WRITE(rank, Leave, WAITALL);
    }
}

static void pass(struct rank *from, struct rank *to)
{
    WRITE(from, Enter, SEND);
    WRITE(from, MpiSend, to - ranks, WORLD, 0, MESSAGE_BYTES);
    WRITE(from, Leave, SEND);
    WRITE(to, Enter, RECV);
    wait_for(to, from->now);
    WRITE(to, MpiRecv, from - ranks, WORLD, 0, MESSAGE_BYTES);
    WRITE(to, Leave, RECV);
}

static void halo_step(uint64_t step, int depth, uint32_t choices)
{
    EACH (rank)
        compute(rank, depth, choices);
    exchange(2);
    if (step % 10 == 9)
        meet(ALLREDUCE, WORLD);
}

static void halo(uint64_t step)
{
    halo_step(step, 5, 1);
}

static void deep(uint64_t step)
{
    halo_step(step, FUNCTIONS, 1);
}

static void many_paths(uint64_t step)
{
    halo_step(step, 5, 10);
}

static void all_to_all(uint64_t step)
{
    (void)step;
    EACH (rank)
        compute(rank, 3, 1);
    exchange(rank_count - 1);
}

/* A token goes round, so every wait is caused by the one before. */
static void chain(uint64_t step)
{
    (void)step;
    EACH (rank) {
        compute(rank, 1, 1);
        pass(rank, &ranks[ahead(rank, 1)]);
    }
}

static void collectives(uint64_t step)
{
    (void)step;
    EACH (rank)
        compute(rank, 2, 1);
    meet(ALLREDUCE, WORLD);
}

static void new_groups(uint64_t step)
{
    (void)step;
    EACH (rank)
        compute(rank, 2, 1);
    meet(ALLREDUCE, communicators++);
}

static void define(OTF2_GlobalDefWriter *writer)
{
    enum { REGIONS = FIRST_FUNCTION + FUNCTIONS, EMPTY = REGIONS };
    uint64_t *members = calloc(rank_count, sizeof *members);
    must(writer && members);
#define DEFINE(kind, ...)                                                                          \
    must(OTF2_GlobalDefWriter_Write##kind(writer, __VA_ARGS__) == OTF2_SUCCESS)
    DEFINE(ClockProperties, 1000000000, 0, ranks->now, OTF2_UNDEFINED_TIMESTAMP);
    for (uint32_t region = 0; region < REGIONS; region++) {
        char name[32];
        snprintf(name, sizeof name, "function_%u", region - FIRST_FUNCTION);
        DEFINE(String, region, region < FIRST_FUNCTION ? names[region] : name);
    }
    DEFINE(String, EMPTY, "");
    for (uint32_t region = 0; region < REGIONS; region++)
        DEFINE(Region, region, region, region, EMPTY, OTF2_REGION_ROLE_FUNCTION, OTF2_PARADIGM_USER,
               OTF2_REGION_FLAG_NONE, EMPTY, 0, 0);
    DEFINE(SystemTreeNode, 0, EMPTY, EMPTY, OTF2_UNDEFINED_SYSTEM_TREE_NODE);
    for (uint32_t rank = 0; rank < rank_count; rank++) {
        members[rank] = rank;
        DEFINE(LocationGroup, rank, EMPTY, OTF2_LOCATION_GROUP_TYPE_PROCESS, 0,
               OTF2_UNDEFINED_LOCATION_GROUP);
        DEFINE(Location, rank, EMPTY, OTF2_LOCATION_TYPE_CPU_THREAD, events / rank_count, rank);
    }
    DEFINE(Group, 0, EMPTY, OTF2_GROUP_TYPE_COMM_LOCATIONS, OTF2_PARADIGM_MPI, OTF2_GROUP_FLAG_NONE,
           rank_count, members);
    for (uint32_t id = WORLD; id < communicators; id++) {
        uint32_t size = 0;
        EACH (rank)
            if (is_member(rank, id))
                members[size++] = rank - ranks;
        DEFINE(Group, id + 1, EMPTY, OTF2_GROUP_TYPE_COMM_GROUP, OTF2_PARADIGM_MPI,
               OTF2_GROUP_FLAG_NONE, size, members);
        DEFINE(Comm, id, EMPTY, id + 1, OTF2_UNDEFINED_COMM, OTF2_COMM_FLAG_NONE);
    }
    free(members);
}

static OTF2_FlushType flush(void *data, OTF2_FileType type, OTF2_LocationRef location, void *writer,
                            bool is_final)
{
    (void)data, (void)type, (void)location, (void)writer, (void)is_final;
    return OTF2_FLUSH;
}

static void write_trace(const char *folder, void (*take_step)(uint64_t), double wanted)
{
    static const OTF2_FlushCallbacks flushing = {.otf2_pre_flush = flush};
    OTF2_Archive *archive = OTF2_Archive_Open(folder, "traces", OTF2_FILEMODE_WRITE, 1 << 20,
                                              1 << 18, OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
    ranks = calloc(rank_count, sizeof *ranks);
    must(archive && ranks);
    OTF2_Archive_SetFlushCallbacks(archive, &flushing, NULL);
    OTF2_Archive_SetSerialCollectiveCallbacks(archive);
    OTF2_Archive_OpenEvtFiles(archive);
    OTF2_Archive_OpenDefFiles(archive);
    EACH (rank) {
        rank->writer = OTF2_Archive_GetEvtWriter(archive, rank - ranks);
        WRITE(rank, Enter, MAIN);
    }
    meet(INIT, WORLD);
    for (uint64_t step = 0; (double)events < wanted; step++)
        take_step(step);
    meet(FINALIZE, WORLD);
    EACH (rank) {
        WRITE(rank, Leave, MAIN);
        must(OTF2_Archive_CloseEvtWriter(archive, rank->writer) == OTF2_SUCCESS);
        OTF2_Archive_CloseDefWriter(archive, OTF2_Archive_GetDefWriter(archive, rank - ranks));
    }
    OTF2_Archive_CloseEvtFiles(archive);
    OTF2_Archive_CloseDefFiles(archive);
    define(OTF2_Archive_GetGlobalDefWriter(archive));
    must(OTF2_Archive_Close(archive) == OTF2_SUCCESS);
    free(ranks);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*step)(uint64_t);
    } shapes[] = {{"halo", halo},        {"deep", deep},
                  {"paths", many_paths}, {"all-to-all", all_to_all},
                  {"chain", chain},      {"collectives", collectives},
                  {"groups", new_groups}};
    rank_count = argc == 5 ? strtoul(argv[3], NULL, 10) : 0;
    for (size_t i = 0; rank_count > 1 && i < sizeof shapes / sizeof *shapes; i++)
        if (strcmp(argv[2], shapes[i].name) == 0) {
            write_trace(argv[1], shapes[i].step, strtod(argv[4], NULL));
            return 0;
        }
    fputs("Usage: make_trace FOLDER SHAPE RANKS EVENTS\n", stderr);
    return 2;
}
