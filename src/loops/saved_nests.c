#include "loops/saved_nests.h"

#include "base/packing.h"
#include "format/run_directory.h"
#include "symbols/elf_file.h"
#include "symbols/snapshot.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>
#include <zlib.h>

#define RECORD_MAGIC "nest"

enum { LARGEST_FILE = 64 << 20, ITEM_BYTES = 16, TURN_POLL_US = 1000, TURN_MOST_POLLS = 100 };

/* Then come the loops, the stretches and the clues. */
struct record {
    char magic[4];
    uint32_t checksum; /* of all that follows it */
    uint64_t function;
    uint32_t loop_count, stretch_count, clue_count, unused;
};

_Static_assert(sizeof(struct machine_loop) == ITEM_BYTES &&
                   sizeof(struct loop_stretch) == ITEM_BYTES &&
                   sizeof(struct loop_clue) == ITEM_BYTES,
               "these are in users' runs");

static uint32_t checksum(const uint8_t *record, size_t size)
{
    size_t start = offsetof(struct record, function);
    return crc32_z(0, record + start, size - start);
}

static bool is_sound(const struct nest *nest)
{
    bool is_good = nest->loops.count && nest->loops.count <= NEST_MOST_CODE_BYTES &&
                   nest->loops.at[0].parent == 0;
    uint8_t *depths = NEW(uint8_t, nest->loops.count + 1);
    for (size_t i = 1; is_good && i < nest->loops.count; i++)
        is_good = nest->loops.at[i].parent < i &&
                  (depths[i] = depths[nest->loops.at[i].parent] + 1) <= NEST_MOST_DEPTH;
    heap_free(depths);
    uint64_t end = 0, total = 0;
    EACH (stretch, nest->stretches) {
        is_good &= stretch->loop < nest->loops.count && stretch->start >= end &&
                   !__builtin_add_overflow(stretch->start, stretch->size, &end);
        total += stretch->size;
    }
    EACH (clue, nest->clues)
        is_good &= clue->loop < nest->loops.count;
    return is_good && total <= NEST_MOST_CODE_BYTES;
}

#define TAKE_ITEMS(array, number, from)                                                            \
    for (uint32_t i_ = 0; i_ < (number); i_++, (from) += ITEM_BYTES) {                             \
        typeof(*(array).at) item_;                                                                 \
        memcpy(&item_, from, ITEM_BYTES);                                                          \
        PUSH(array, item_);                                                                        \
    }

static void take_record(nest_table *nests, const struct record *record, const uint8_t *items)
{
    if (map_find(&nests->map, record->function, 0) != NONE)
        return;
    struct nest nest = {0};
    TAKE_ITEMS(nest.loops, record->loop_count, items)
    TAKE_ITEMS(nest.stretches, record->stretch_count, items)
    TAKE_ITEMS(nest.clues, record->clue_count, items)
    if (is_sound(&nest))
        *ENTRY(*nests, record->function, 0) = nest;
    else
        nest_release(&nest);
}

bool nests_unpack(nest_table *nests, const void *bytes, size_t size)
{
    /* After damage, the next record is found by its magic. False ones must not take for ever. */
    const uint8_t *at = bytes, *end = at + size;
    size_t bytes_to_check = 4 * size, sound_bytes = 0;
    struct record record;
    while ((at = memmem(at, end - at, RECORD_MAGIC, sizeof record.magic)) &&
           (size_t)(end - at) >= sizeof record) {
        memcpy(&record, at, sizeof record);
        size_t length = sizeof record + ITEM_BYTES * ((size_t)record.loop_count +
                                                      record.stretch_count + record.clue_count);
        bool fits = length <= (size_t)(end - at) && length <= bytes_to_check;
        bytes_to_check -= fits ? length : 0;
        if (!fits || checksum(at, length) != record.checksum) {
            at++;
            continue;
        }
        take_record(nests, &record, at + sizeof record);
        sound_bytes += length;
        at += length;
    }
    return sound_bytes == size;
}

static bool find_file(char path[PATH_MAX], const char *run, const char *key, bool makes_folder)
{
    char *folder = heap_printf("%s/" RUN_LOOPS_FOLDER, run);
    if (makes_folder)
        mkdir(folder, 0777);
    bool is_named = snapshot_path(path, folder, key);
    heap_free(folder);
    return is_named;
}

bool nests_load(nest_table *nests, const char *run, const char *key)
{
    char path[PATH_MAX];
    struct stat status;
    struct error ignored;
    if (!find_file(path, run, key, false) || stat(path, &status) != 0)
        return true;
    size_t room = smaller(status.st_size, LARGEST_FILE);
    uint8_t *bytes = NEW(uint8_t, room + 1);
    int fd = regular_file_open(path, &status, &ignored);
    ssize_t size = fd < 0 ? 0 : read(fd, bytes, room);
    if (fd >= 0)
        close(fd);
    bool is_whole = fd >= 0 && nests_unpack(nests, bytes, larger(0, size));
    heap_free(bytes);
    return is_whole;
}

static void pack_record(packet *out, uint64_t function, const struct nest *nest)
{
    size_t start = out->count;
    struct record record = {RECORD_MAGIC, .function = function, nest->loops.count,
                            nest->stretches.count, nest->clues.count};
    pack_bytes(out, &record, sizeof record);
    pack_bytes(out, nest->loops.at, ITEM_BYTES * nest->loops.count);
    pack_bytes(out, nest->stretches.at, ITEM_BYTES * nest->stretches.count);
    pack_bytes(out, nest->clues.at, ITEM_BYTES * nest->clues.count);
    record.checksum = checksum(out->at + start, out->count - start);
    memcpy(out->at + start, &record, sizeof record);
}

void nests_save(const nest_table *nests, const char *run, const char *key)
{
    char path[PATH_MAX];
    int fd = find_file(path, run, key, true)
                 ? open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NONBLOCK, 0666)
                 : -1;
    if (fd < 0)
        return;
    /* The lock keeps out copies, and lets hosts append in turn. Readers do without it. */
    for (int i = 0; i < TURN_MOST_POLLS && flock(fd, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK;
         i++)
        usleep(TURN_POLL_US);
    nest_table saved = {0};
    nests_load(&saved, run, key);
    packet out = {0};
    EACH (nest, nests->values)
        if (map_find(&saved.map, KEY_OF(*nests, nest).a, 0) == NONE)
            pack_record(&out, KEY_OF(*nests, nest).a, nest);
    ssize_t written = out.count ? write(fd, out.at, out.count) : 0;
    (void)written;
    close(fd);
    nests_release(&saved);
    RELEASE(out);
}

void nests_release(nest_table *nests)
{
    EACH (nest, nests->values)
        nest_release(nest);
    TABLE_RELEASE(*nests);
}
