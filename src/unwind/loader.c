#include "unwind/loader.h"

#include "format/module_key.h"
#include "format/own_io.h"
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
static bool is_started_by_kernel;

/* The loader lists itself among what the program needs, and appends whatever is opened later. */
static const struct link_map *last_staying;

/* The program comes first. dladdr would tell too, after a look at every symbol that it exports. */
static int find_program_header(struct dl_phdr_info *program, size_t size, void *unused)
{
    (void)size, (void)unused;
    for (int i = 0; i < program->dlpi_phnum && !program_header; i++)
        if (program->dlpi_phdr[i].p_type == PT_LOAD)
            program_header =
                program->dlpi_addr + program->dlpi_phdr[i].p_vaddr - program->dlpi_phdr[i].p_offset;
    return true;
}

void loader_start(void)
{
    find_object = dlvsym(RTLD_DEFAULT, "_dl_find_object", "GLIBC_2.35");
    if (!find_object)
        dlerror(); /* or the program would find our error */
    dl_iterate_phdr(find_program_header, NULL);
    vdso_header = getauxval(AT_SYSINFO_EHDR);
    is_started_by_kernel = getauxval(AT_BASE) != 0;
    last_staying = _r_debug.r_map;
    while (last_staying && last_staying->l_addr != _r_debug.r_ldbase)
        last_staying = last_staying->l_next;
}

static bool stays(uintptr_t place)
{
    for (const struct link_map *link = last_staying; link; link = link->l_prev)
        if ((uintptr_t)link == place)
            return true;
    return false;
}

bool loader_copy(const struct loaded_object *object, void *to, uintptr_t from, size_t size)
{
    if (!object->stays)
        return memory_copy(to, from, size);
    memcpy(to, (const void *)from, size);
    return true;
}

/* Libraries are linked to start at 0, so that the header is at the bias. The program may not be. */
static void describe(struct loaded_object *object, uintptr_t place, const struct link_map *link)
{
    object->bias = link->l_addr;
    object->header = place == (uintptr_t)_r_debug.r_map ? program_header : link->l_addr;
    object->name = (uintptr_t)link->l_name;
}

bool loader_search_list(uintptr_t address, struct loaded_object *object)
{
    *object = (struct loaded_object){0};
    struct loaded_object candidate = {.is_header_guessed = true, .stays = last_staying != NULL};
    struct link_map link = {0};
    uintptr_t place = (uintptr_t)_r_debug.r_map;
    for (int i = 0; place && i < MOST_OBJECTS && loader_copy(&candidate, &link, place, sizeof link);
         i++) {
        describe(&candidate, place, &link);
        if (candidate.header <= address && candidate.header > object->header)
            *object = candidate;
        candidate.stays &= place != (uintptr_t)last_staying;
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
    if (find_object((void *)address, &found) != 0)
        return false;
    *object = (struct loaded_object){.stays = stays((uintptr_t)found.link)};
    if (!loader_copy(object, &link, (uintptr_t)found.link, sizeof link))
        return false;
    describe(object, (uintptr_t)found.link, &link);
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
        file->size = own_read(system_call(SYS_read, file->descriptor, (long)file->buffer,
                                          sizeof file->buffer, 0, 0, 0));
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

static void drop_deleted_mark(char *path, size_t length)
{
    static const char deleted[] = " (deleted)";
    if (length >= sizeof deleted && strcmp(path + length - strlen(deleted), deleted) == 0)
        path[length - strlen(deleted)] = 0;
}

/* Much quicker than the list of mappings. If the loader was run as a command, this would name it.
 */
static bool find_program_path(char *path, size_t capacity)
{
    long length = is_started_by_kernel
                      ? system_call(SYS_readlinkat, AT_FDCWD, (long)"/proc/self/exe", (long)path,
                                    (long)capacity - 1, 0, 0)
                      : 0;
    if (length <= 0)
        return false;
    path[length] = 0;
    drop_deleted_mark(path, length);
    return true;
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
    drop_deleted_mark(path, length);
    return start <= address && length > 0;
}

static bool copy_name(const struct loaded_object *object, char *name, size_t capacity)
{
    return object->stays ? memccpy(name, (const char *)object->name, 0, capacity) != NULL
                         : memory_copy_string(name, object->name, capacity);
}

void loader_find_path(const struct loaded_object *object, char *path, size_t capacity)
{
    if (object->header == vdso_header && capacity >= sizeof MODULE_VDSO) {
        memcpy(path, MODULE_VDSO, sizeof MODULE_VDSO);
        return;
    }
    if (copy_name(object, path, capacity) && path[0] == '/')
        return;
    if (object->header == program_header && find_program_path(path, capacity))
        return;
    /* The name is relative to a directory that the program may have left; only the kernel knows. */
    if (!find_mapped_path(object->header, path, capacity) && !copy_name(object, path, capacity))
        path[0] = 0;
}
