#include "unwind/loader.h"

#include "format/module_key.h"
#include "unwind/memory.h"
#include "unwind/x86_64.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/syscall.h>

/* The list may change under us, and so may seem to have no end. */
enum { MOST_OBJECTS = 1 << 14 };

/* glibc's struct dl_find_object, which older headers lack. */
struct found_object {
    uint64_t flags;
    void *start, *end;
    struct link_map *link;
    void *unwind_index;
    uint64_t reserved[7];
};

static int (*find_object)(void *address, struct found_object *result);
static uintptr_t program_header, vdso_header;

void loader_start(void)
{
    find_object = dlvsym(RTLD_DEFAULT, "_dl_find_object", "GLIBC_2.35");
    if (!find_object)
        dlerror(); /* or the program would find our error */
    Dl_info program;
    if (dladdr(_r_debug.r_map->l_ld, &program))
        program_header = (uintptr_t)program.dli_fbase;
    vdso_header = getauxval(AT_SYSINFO_EHDR);
}

/* Libraries are linked to start at 0, so that the header is at the bias. The program may not be. */
static struct loaded_object describe(uintptr_t place, const struct link_map *link)
{
    bool is_program = place == (uintptr_t)_r_debug.r_map;
    return (struct loaded_object){.bias = link->l_addr,
                                  .header = is_program ? program_header : link->l_addr,
                                  .name = (uintptr_t)link->l_name};
}

bool loader_search_list(uintptr_t address, struct loaded_object *object)
{
    *object = (struct loaded_object){0};
    struct link_map link = {0};
    uintptr_t place = (uintptr_t)_r_debug.r_map;
    for (int i = 0; place && i < MOST_OBJECTS && memory_copy(&link, place, sizeof link); i++) {
        struct loaded_object candidate = describe(place, &link);
        if (candidate.header <= address && candidate.header > object->header)
            *object = candidate;
        place = (uintptr_t)link.l_next;
    }
    return object->header != 0;
}

bool loader_find(uintptr_t address, struct loaded_object *object)
{
    if (!find_object)
        return loader_search_list(address, object);
    struct found_object found;
    struct link_map link = {0};
    if (find_object((void *)address, &found) != 0 ||
        !memory_copy(&link, (uintptr_t)found.link, sizeof link))
        return false;
    *object = describe((uintptr_t)found.link, &link);
    if (found.link != _r_debug.r_map)
        object->header = (uintptr_t)found.start;
    return true;
}

struct maps_file {
    long descriptor, at, size;
    char buffer[512];
};

/* 0 at the end. */
static char next_character(struct maps_file *file)
{
    if (file->at >= file->size) {
        file->at = 0;
        file->size = system_call(SYS_read, file->descriptor, (long)file->buffer,
                                 sizeof file->buffer, 0, 0, 0);
        if (file->size <= 0)
            return 0;
    }
    return file->buffer[file->at++];
}

/* Consumes the character after the number too. */
static uintptr_t next_hexadecimal(struct maps_file *file)
{
    for (uintptr_t number = 0;;) {
        char digit = next_character(file);
        if (digit >= '0' && digit <= '9')
            number = 16 * number + (digit - '0');
        else if (digit >= 'a' && digit <= 'f')
            number = 16 * number + (digit - 'a' + 10);
        else
            return number;
    }
}

/* Consumes the rest of a line, and keeps what follows its first slash. Returns that length. */
static size_t next_path(struct maps_file *file, char *path, size_t capacity)
{
    size_t length = 0;
    for (char character; (character = next_character(file)) && character != '\n';)
        if ((length || character == '/') && length + 1 < capacity)
            path[length++] = character;
    path[length] = 0;
    return length;
}

static bool find_mapped_path(uintptr_t address, char *path, size_t capacity)
{
    struct maps_file file = {.descriptor =
                                 system_call(SYS_openat, AT_FDCWD, (long)"/proc/thread-self/maps",
                                             O_RDONLY | O_CLOEXEC, 0, 0, 0)};
    if (file.descriptor < 0)
        return false;
    uintptr_t start, end;
    size_t length;
    do {
        start = next_hexadecimal(&file);
        end = next_hexadecimal(&file);
        length = next_path(&file, path, capacity);
    } while (end && end <= address);
    system_call(SYS_close, file.descriptor, 0, 0, 0, 0, 0);

    static const char deleted[] = " (deleted)";
    if (length >= sizeof deleted && strcmp(path + length - strlen(deleted), deleted) == 0)
        path[length - strlen(deleted)] = 0;
    return start <= address && length > 0;
}

void loader_find_path(const struct loaded_object *object, char *path, size_t capacity)
{
    if (object->header == vdso_header && capacity >= sizeof MODULE_VDSO) {
        memcpy(path, MODULE_VDSO, sizeof MODULE_VDSO);
        return;
    }
    if (memory_copy_string(path, object->name, capacity) && path[0] == '/')
        return;
    /* The name is relative to a directory that the program may have left; only the kernel knows. */
    if (!find_mapped_path(object->header, path, capacity) &&
        !memory_copy_string(path, object->name, capacity))
        path[0] = 0;
}
