/* Writes the regions as PAPI's JSON, in which numbers too are strings. Nobody is left to return an
 * error to, so it speaks on standard error. */
#include "papi/regions.h"

#include "counters/values.h"
#include "format/spin_lock.h"
#include "format/utf8.h"
#include "papi/hardware.h"

#include <errno.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* ---- JSON ---- */

/* A byte that is not UTF-8 is taken for Latin-1. */
static void put_string(FILE *out, const char *text)
{
    putc_unlocked('"', out);
    for (const char *c = text; *c; c++) {
        uint32_t code;
        size_t length = utf8_decode(c, &code);
        if (*c == '"' || *c == '\\')
            putc_unlocked('\\', out);
        if (length == 0 || code < ' ') {
            fprintf(out, "\\u%04x", (unsigned char)*c);
        } else {
            fwrite_unlocked(c, 1, length, out);
            c += length - 1;
        }
    }
    putc_unlocked('"', out);
}

struct json {
    FILE *out;
    int depth;
    bool has_members; /* the innermost object */
};

static void put_line_break(const struct json *json)
{
    fwrite_unlocked("\n                ", 1, 1 + 2 * json->depth, json->out);
}

static void put_key(struct json *json, const char *key)
{
    if (json->has_members)
        putc_unlocked(',', json->out);
    json->has_members = true;
    put_line_break(json);
    put_string(json->out, key);
    putc_unlocked(':', json->out);
}

static void open_object(struct json *json, const char *key)
{
    if (key)
        put_key(json, key);
    putc_unlocked('{', json->out);
    json->depth++;
    json->has_members = false;
}

static void open_numbered_object(struct json *json, size_t number)
{
    char key[24];
    snprintf(key, sizeof key, "%zu", number);
    open_object(json, key);
}

static void close_object(struct json *json)
{
    json->depth--;
    json->has_members = true;
    put_line_break(json);
    putc_unlocked('}', json->out);
}

static void put_text(struct json *json, const char *key, const char *text)
{
    put_key(json, key);
    put_string(json->out, text);
}

static void put_number(struct json *json, const char *key, enum value_type type, long long value)
{
    put_key(json, key);
    if (type == VALUE_DOUBLE)
        fprintf(json->out, "\"%.17g\"", value_as_double(value));
    else
        fprintf(json->out, type == VALUE_UINT64 ? "\"%llu\"" : "\"%lld\"", value);
}

/* ---- The document ---- */

static void put_column(struct json *json, const struct region *region, const struct column *column,
                       size_t index)
{
    if (!region->readings) {
        put_number(json, column->name, column->type, region->values[index]);
        return;
    }
    open_object(json, column->name);
    put_number(json, "region_value", column->type, region->values[index]);
    size_t number = 0;
    for (const struct reading *reading = region->readings; reading; reading = reading->next) {
        char key[32];
        snprintf(key, sizeof key, "read_%zu", ++number);
        put_number(json, key, column->type, reading->values[index]);
    }
    close_object(json);
}

static void put_region(struct json *json, const struct region *region,
                       const struct columns *columns)
{
    /* Around a region that has never ended, there are only others that have not. */
    bool has_parent = region->parent && !region->parent->is_open;
    open_numbered_object(json, region->id);
    put_text(json, "name", region->name);
    put_number(json, "parent_region_id", VALUE_INT64,
               has_parent ? (long long)region->parent->id : -1);
    for (size_t i = 0; i < columns->count; i++)
        put_column(json, region, &columns->at[i], i);
    close_object(json);
}

static void put_thread(struct json *json, struct region_thread *thread,
                       const struct columns *columns, bool warns)
{
    spin_lock(&thread->lock);
    if (thread->innermost && warns)
        fprintf(stderr, "PAPI: the region \"%s\" has not ended, so it is left out\n",
                thread->innermost->name);
    open_object(json, "regions");
    for (const struct region *region = thread->regions; region; region = region->next)
        if (!region->is_open)
            put_region(json, region, columns);
    close_object(json);
    spin_unlock(&thread->lock);
}

static void put_document(FILE *out, const struct columns *columns, struct region_thread *threads)
{
    struct json json = {.out = out};
    char version[32];
    snprintf(version, sizeof version, "%d.%d.%d.%d", PAPI_VERSION_MAJOR(PAPI_VERSION),
             PAPI_VERSION_MINOR(PAPI_VERSION), PAPI_VERSION_REVISION(PAPI_VERSION),
             PAPI_VERSION_INCREMENT(PAPI_VERSION));
    /* The program's locale may have a decimal comma. */
    locale_t own = uselocale(newlocale(LC_ALL_MASK, "C", NULL));
    flockfile(out);
    open_object(&json, NULL);
    put_text(&json, "papi_version", version);
    put_text(&json, "cpu_info", hardware_info()->model_string);
    put_number(&json, "max_cpu_rate_mhz", VALUE_INT64, hardware_info()->cpu_max_mhz);
    put_number(&json, "min_cpu_rate_mhz", VALUE_INT64, hardware_info()->cpu_min_mhz);

    open_object(&json, "event_definitions");
    for (size_t i = CLOCK_COLUMNS; i < columns->count; i++) {
        open_object(&json, columns->at[i].name);
        put_text(&json, "component", component_name(columns->at[i].event->component));
        put_text(&json, "type", columns->at[i].instant ? "instant" : "delta");
        close_object(&json);
    }
    close_object(&json);

    open_object(&json, "threads");
    size_t number = 0;
    for (struct region_thread *thread = threads; thread; thread = thread->next) {
        open_numbered_object(&json, number++);
        put_thread(&json, thread, columns, out != stdout);
        close_object(&json);
    }
    close_object(&json);
    close_object(&json);
    putc_unlocked('\n', out);
    funlockfile(out);
    freelocale(uselocale(own));
}

/* ---- The folder and the file ---- */

static char *folder; /* absolute, since the program may change its directory */
static struct timespec loaded;

__attribute__((constructor)) static void note_loading(void)
{
    clock_gettime(CLOCK_REALTIME, &loaded);
}

/* Files that are newer than this process are those of other ranks. The new name depends on the
 * folder alone, so if ranks race, the second rename fails. */
static void move_earlier_run(void)
{
    struct stat status;
    if (stat(folder, &status) != 0 || !S_ISDIR(status.st_mode))
        return;
    struct timespec changed = status.st_mtim;
    if (changed.tv_sec > loaded.tv_sec ||
        (changed.tv_sec == loaded.tv_sec && changed.tv_nsec > loaded.tv_nsec))
        return;
    char date[32], moved[PATH_MAX];
    struct tm local;
    strftime(date, sizeof date, "%Y%m%d-%H%M%S", localtime_r(&changed.tv_sec, &local));
    snprintf(moved, sizeof moved, "%s-%s.%06ld", folder, date, changed.tv_nsec / 1000);
    rename(folder, moved);
}

int regions_file_prepare(void)
{
    const char *given = getenv("PAPI_OUTPUT_DIRECTORY");
    char here[PATH_MAX] = "";
    given = given ? given : "";
    if (*given != '/' && !getcwd(here, sizeof here))
        return PAPI_ESYS;
    if (asprintf(&folder, "%s%s%s/papi_hl_output", here, *here && *given ? "/" : "", given) < 0)
        return PAPI_ENOMEM;
    move_earlier_run();
    return PAPI_OK;
}

/* Any failure shows when the file is created. */
static void make_folders(void)
{
    for (char *slash = strchr(folder + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(folder, 0777);
        *slash = '/';
    }
    mkdir(folder, 0777);
}

static long rank_or_pid(void)
{
    static const char *const variables[] = {"OMPI_COMM_WORLD_RANK", "ALPS_APP_PE", "PMI_RANK",
                                            "SLURM_PROCID"};
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const char *value = getenv(variables[i]);
        if (value && *value >= '0' && *value <= '9')
            return (int)strtol(value, NULL, 10);
    }
    return getpid();
}

/* A name that is taken gives way to one that no other rank will want. */
static FILE *create_file(char path[PATH_MAX])
{
    enum { BEYOND_RANKS = 10000000 };
    for (long number = rank_or_pid();; number += BEYOND_RANKS) {
        snprintf(path, PATH_MAX, "%s/rank_%06ld.json", folder, number);
        FILE *file = fopen(path, "wxe");
        if (file || errno != EEXIST)
            return file;
    }
}

void regions_file_write(const struct columns *columns, struct region_thread *threads)
{
    char path[PATH_MAX];
    make_folders();
    FILE *file = create_file(path);
    bool failed = !file;
    if (file) {
        put_document(file, columns, threads);
        failed = ferror(file);
        failed |= fclose(file) != 0;
    }
    if (failed)
        fprintf(stderr, "PAPI: cannot write %s: %s\n", path, strerror(errno));
    else if (getenv("PAPI_HL_VERBOSE"))
        fprintf(stderr, "PAPI: the regions are in %s\n", path);
    if (getenv("PAPI_REPORT")) {
        fputs("\n\nPAPI-HL Output:\n", stdout);
        put_document(stdout, columns, threads);
    }
}
