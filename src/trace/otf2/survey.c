/* A file is a row of chunks, and a chunk a header and records. A record is a type, a length and a
 * body; only its frame, the length of its list and the order of the times are looked at here. */
#include "trace/otf2/survey.h"

#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum record_type {
    END_OF_CHUNK,
    END_OF_BUFFER,
    END_OF_FILE,
    CHUNK_HEADER,
    FIRST_RECORD = 5,
    TIMESTAMP = 5, /* among events */
    ATTRIBUTES,
    FIRST_EVENT = 10,
    PROGRAM_BEGIN = 83,
    MAPPING_TABLE = 5, /* among local definitions */
    GROUP = 18,        /* among all definitions */
};

enum { LITTLE_ENDIAN_MARK = 0x42, BIG_ENDIAN_MARK = 0x23, HEADER_BYTES = 18, LONG_LENGTH = 0xff };

/* Events that are one number, whose own length is the record's. LONG_LENGTH there is "undefined".
 */
static const uint32_t bare_events =
    1 << 12 | 1 << 13 | 1 << 16 | 1 << 17 | 1 << 20 | 1 << 21 | 1 << 24 | 7 << 28;

/* No clock gets this far, and no thread pauses this long: a fortnight at 3 GHz. */
static const uint64_t latest_time = UINT64_C(1) << 62, longest_pause = UINT64_C(1) << 52;

static const char cut_short[] = "is cut short";

enum outcome { CHUNK_ENDS, FILE_ENDS, BYTES_END, RECORD_IS_BROKEN };

struct scan {
    enum file_kind kind;
    bool is_big_endian;
    uint64_t records;
    uint64_t time, time_before, records_before; /* as they were before the last timestamp */
};

static uint64_t number_at(const uint8_t *at, bool is_big_endian)
{
    uint64_t number;
    memcpy(&number, at, sizeof number);
    return is_big_endian ? __builtin_bswap64(number) : number;
}

static inline bool take_time(struct scan *scan, uint64_t time)
{
    if (__builtin_expect(time - scan->time > longest_pause, 0) &&
        (scan->records || time > latest_time)) {
        /* If this one fits in, it was the last that leapt ahead. */
        if (time < scan->time && time >= scan->time_before)
            scan->records = scan->records_before;
        return false;
    }
    scan->time_before = scan->time;
    scan->records_before = scan->records;
    scan->time = time;
    return true;
}

/* The library allocates and reads as many items as a list claims. `before` has an 'n' for each
 * packed number, and a 'b' for each byte, that comes before the count. */
static bool list_fits(bool is_big_endian, const char *before, const uint8_t *at, const uint8_t *end)
{
    for (; *before && at < end; before++)
        at += 1 + (*before == 'n' && *at != LONG_LENGTH ? smaller(*at, end - at - 1) : 0);
    if (at == end || *at > sizeof(uint64_t) || *at >= end - at)
        return false;
    uint64_t count = 0;
    for (unsigned size = *at, i = 0; i < size; i++)
        count = count << 8 | at[is_big_endian ? 1 + i : size - i];
    return count < (size_t)(end - at);
}

/* What list_fits needs to know of a record, or NULL if it has no long list. */
static inline const char *before_list(enum file_kind kind, unsigned type)
{
    if (kind == FILE_OF_EVENTS)
        return type == ATTRIBUTES ? "" : type == PROGRAM_BEGIN ? "n" : NULL;
    return type == GROUP                                                ? "nnb"
           : kind == FILE_OF_LOCAL_DEFINITIONS && type == MAPPING_TABLE ? "b"
                                                                        : NULL;
}

static inline enum outcome scan_records(struct scan *scan, const uint8_t *at, const uint8_t *end)
{
    while (end - at >= 2) {
        if (*at == TIMESTAMP && scan->kind == FILE_OF_EVENTS) {
            if (end - at < 11)
                return BYTES_END;
            if (!take_time(scan, number_at(at + 1, scan->is_big_endian)))
                return RECORD_IS_BROKEN;
            at += 9;
        }
        unsigned type = *at;
        uint64_t length = at[1];
        at += 2;
        if (type < FIRST_RECORD)
            return type == END_OF_CHUNK                             ? CHUNK_ENDS
                   : type == END_OF_FILE && length == END_OF_BUFFER ? FILE_ENDS
                                                                    : RECORD_IS_BROKEN;
        if (length == LONG_LENGTH) {
            bool is_bare = scan->kind == FILE_OF_EVENTS && type < 32 && (bare_events >> type & 1);
            if (!is_bare && end - at < 8)
                return BYTES_END;
            length = is_bare ? 0 : number_at(at, scan->is_big_endian);
            at += is_bare ? 0 : 8;
        }
        if (length > (size_t)(end - at))
            return BYTES_END;
        const char *before = before_list(scan->kind, type);
        if (__builtin_expect(before != NULL, 0) &&
            !list_fits(scan->is_big_endian, before, at, at + length))
            return RECORD_IS_BROKEN;
        at += length;
        if (type >= FIRST_EVENT || scan->kind != FILE_OF_EVENTS)
            scan->records++;
        else if (type != ATTRIBUTES)
            return RECORD_IS_BROKEN;
    }
    return at < end && *at == END_OF_CHUNK ? CHUNK_ENDS : BYTES_END;
}

/* The header numbers the chunk's last event, which shows up most records that lost their frame. */
static enum outcome scan_chunk(struct scan *scan, const uint8_t *bytes, size_t size)
{
    if (size < HEADER_BYTES)
        return BYTES_END;
    if (bytes[0] != CHUNK_HEADER || (bytes[1] != LITTLE_ENDIAN_MARK && bytes[1] != BIG_ENDIAN_MARK))
        return RECORD_IS_BROKEN;
    struct scan local = *scan;
    local.is_big_endian = bytes[1] == BIG_ENDIAN_MARK;
    enum outcome outcome = scan_records(&local, bytes + HEADER_BYTES, bytes + size);
    *scan = local;
    bool is_miscounted =
        scan->kind == FILE_OF_EVENTS && scan->records != number_at(bytes + 10, scan->is_big_endian);
    return outcome <= FILE_ENDS && is_miscounted ? RECORD_IS_BROKEN : outcome;
}

/* Returns the fault, or NULL. */
static const char *measure(const char *path, uint64_t *bytes)
{
    struct stat status;
    if (stat(path, &status) != 0 || access(path, R_OK) != 0)
        return errno == ENOENT ? "is missing" : heap_printf("cannot be read (%s)", strerror(errno));
    *bytes = status.st_size;
    return !S_ISREG(status.st_mode) ? "is not a file" : *bytes ? NULL : "is empty";
}

struct survey survey_file(const char *path, enum file_kind kind, uint64_t chunk_bytes)
{
    struct survey survey = {0};
    if ((survey.fault = measure(path, &survey.bytes)))
        return survey;
    size_t room = smaller(chunk_bytes, survey.bytes);
    uint8_t *chunk = heap_resize(NULL, room, 1);
    struct scan scan = {.kind = kind};
    enum outcome outcome = CHUNK_ENDS;
    int file = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t size = file < 0 ? -1 : 0;
    uint64_t offset = 0;
    for (; size >= 0 && outcome == CHUNK_ENDS && offset < survey.bytes; offset += chunk_bytes)
        if ((size = pread(file, chunk, room, (off_t)offset)) >= 0)
            outcome = scan_chunk(&scan, chunk, size);
    int cause = errno;
    if (file >= 0)
        close(file);
    heap_free(chunk);
    survey.records = scan.records;
    if (size < 0)
        survey.fault = heap_printf("cannot be read (%s)", strerror(cause));
    else if (outcome != FILE_ENDS)
        survey.fault =
            outcome == RECORD_IS_BROKEN || offset < survey.bytes ? FAULT_DAMAGED : cut_short;
    return survey;
}

/* Returns where the strings end, or NULL. */
static const uint8_t *skip_strings(const uint8_t *at, const uint8_t *end, uint64_t count)
{
    for (; at && count > 0; count--)
        if ((at = memchr(at, 0, end - at)))
            at++;
    return at;
}

/* After the fixed fields come three strings, pairs of strings with their count, and more fields. */
static const char *check_anchor(const uint8_t *bytes, size_t size)
{
    enum { VERSION_AT = 7, FIXED_BYTES = 46, LAST_BYTES = 16 + 2 };
    const uint8_t *end = bytes + size;
    if (size > VERSION_AT && memcmp(bytes + 2, "OTF2", 5) != 0)
        return "is no OTF2 anchor file";
    const uint8_t *at = size > FIXED_BYTES ? skip_strings(bytes + FIXED_BYTES, end, 3) : NULL;
    if (at && bytes[VERSION_AT] < 2)
        return NULL;
    uint32_t pairs;
    if (!at || (size_t)(end - at) < sizeof pairs)
        return cut_short;
    memcpy(&pairs, at, sizeof pairs);
    pairs = bytes[1] == BIG_ENDIAN_MARK ? __builtin_bswap32(pairs) : pairs;
    at = skip_strings(at + sizeof pairs, end, 2 * (uint64_t)pairs);
    return at && end - at >= (bytes[VERSION_AT] < 3 ? 8 : LAST_BYTES) ? NULL
                                                                      : "is damaged or cut short";
}

const char *survey_anchor(const char *path)
{
    enum { MOST_BYTES = 1 << 20 };
    uint64_t size = 0;
    const char *fault = measure(path, &size);
    if (fault)
        return fault;
    size = smaller(size, MOST_BYTES);
    uint8_t *bytes = NEW(uint8_t, size);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t got = file < 0 ? 0 : read(file, bytes, size);
    if (file >= 0)
        close(file);
    fault = check_anchor(bytes, larger(0, got));
    heap_free(bytes);
    return fault;
}
