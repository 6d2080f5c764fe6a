#include "symbols/snapshot.h"

#include "format/module_key.h"

#include <errno.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>

#define FUNCTIONS_SECTION ".nacre.functions"
#define NAMES_SECTION ".nacre.names"
#define FORTRAN_SECTION ".nacre.uses_fortran"
#define SHARED_SECTION ".nacre.shared" /* holds a whole ELF file */

/* The version seeds the checksum. */
enum { VERSION = 1, ALIGNMENT = 8 };

/* Not among them: the locations of variables, macros, type units and indexes by name. */
static const char *const dwarf_sections[] = {
    "info", "abbrev", "line", "line_str", "str", "str_offsets", "addr", "ranges", "rnglists",
};

/* After a failure the other steps do nothing, so only writer_finish needs checking. */
struct writer {
    Elf *elf;
    struct list section_names;
    char *source; /* the mapped file that the DWARF comes from, or NULL */
    size_t source_size;
    bool failed;
};

static void writer_start(struct writer *writer, int fd)
{
    *writer = (struct writer){.elf = elf_begin(fd, ELF_C_WRITE, NULL)};
    Elf64_Ehdr *header = elf64_newehdr(writer->elf);
    writer->failed = !header || !list_append(&writer->section_names, "", 1, 1);
    if (writer->failed)
        return;
    header->e_ident[EI_DATA] = ELFDATA2LSB;
    header->e_type = ET_DYN;
    header->e_version = EV_CURRENT;
}

/* The bytes must live until writer_finish. */
static Elf_Scn *writer_add(struct writer *writer, const char *name, const void *bytes, size_t size,
                           uint64_t flags)
{
    /* For want of memory, elf_newscn may return half a section. Reading its error clears it. */
    elf_errno();
    Elf_Scn *section = writer->failed ? NULL : elf_newscn(writer->elf);
    if (elf_errno())
        section = NULL;
    Elf64_Shdr *header = elf64_getshdr(section);
    Elf_Data *data = elf_newdata(section);
    size_t name_offset = writer->section_names.count;
    if (!header || !data || !list_append(&writer->section_names, name, strlen(name) + 1, 1)) {
        writer->failed = true;
        return NULL;
    }
    *header = (Elf64_Shdr){.sh_name = name_offset, .sh_type = SHT_PROGBITS, .sh_flags = flags};
    data->d_buf = (void *)bytes;
    data->d_size = size;
    data->d_align = ALIGNMENT;
    return section;
}

/* Writable, because libelf changes a section's header when it inflates the section. */
static void *map_file(int fd, size_t *size)
{
    struct stat status;
    if (fstat(fd, &status) != 0)
        return NULL;
    *size = status.st_size;
    void *image = mmap(NULL, *size, PROT_READ | PROT_WRITE, MAP_PRIVATE, fd, 0);
    return image == MAP_FAILED ? NULL : image;
}

/* Compressed sections stay so, which costs the least time and space now. Only the kernel reads the
 * mapping, as libelf writes it out. So a file that is cut short meanwhile makes that write fail,
 * and raises no SIGBUS. */
static void writer_add_dwarf(struct writer *writer, const struct elf_file *source)
{
    writer->source = map_file(source->fd, &writer->source_size);
    writer->failed |= !writer->source;
    size_t size = writer->source_size;
    for (size_t i = 0; writer->source && i < sizeof dwarf_sections / sizeof *dwarf_sections; i++) {
        for (int old_style = 0; old_style < 2; old_style++) {
            char name[32];
            snprintf(name, sizeof name, ".%sdebug_%s", old_style ? "z" : "", dwarf_sections[i]);
            GElf_Shdr header;
            if (elf_section_find(source->elf, name, &header) && header.sh_offset <= size &&
                header.sh_size <= size - header.sh_offset)
                writer_add(writer, name, writer->source + header.sh_offset, header.sh_size,
                           header.sh_flags & SHF_COMPRESSED);
        }
    }
}

static bool writer_finish(struct writer *writer)
{
    Elf_Scn *names = writer_add(writer, ".shstrtab", NULL, 0, 0);
    if (names) {
        Elf_Data *data = elf_getdata(names, NULL);
        data->d_buf = writer->section_names.items;
        data->d_size = writer->section_names.count;
        elf64_getshdr(names)->sh_type = SHT_STRTAB;
        elf64_getehdr(writer->elf)->e_shstrndx = elf_ndxscn(names);
    }
    bool ok = names && elf_update(writer->elf, ELF_C_WRITE) >= 0;
    elf_end(writer->elf);
    free(writer->section_names.items);
    if (writer->source)
        munmap(writer->source, writer->source_size);
    return ok;
}

/* A mapped ELF file with the DWARF sections of `source`, or NULL. */
static void *map_dwarf_copy(const struct elf_file *source, size_t *size)
{
    int fd = memfd_create("nacre-dwarf", MFD_CLOEXEC);
    if (fd < 0)
        return NULL;
    struct writer writer;
    writer_start(&writer, fd);
    writer_add_dwarf(&writer, source);
    void *image = writer_finish(&writer) ? map_file(fd, size) : NULL;
    close(fd);
    return image;
}

static uint32_t checksum(const char *key, const void *image, size_t size)
{
    return crc32_z(crc32_z(VERSION, (const Bytef *)key, strlen(key)), image, size);
}

static bool append_checksum(int fd, const char *key)
{
    size_t size;
    void *image = map_file(fd, &size);
    if (!image)
        return false;
    uint32_t sum = checksum(key, image, size);
    munmap(image, size);
    errno = ENOSPC; /* a short write sets none */
    return pwrite(fd, &sum, sizeof sum, size) == sizeof sum;
}

bool snapshot_write(int fd, const char *key, const struct function_table *functions,
                    const struct elf_file *dwarf, const struct elf_file *shared)
{
    size_t shared_size = 0;
    void *shared_image = shared ? map_dwarf_copy(shared, &shared_size) : NULL;
    if (shared && !shared_image)
        return false;

    struct writer writer;
    writer_start(&writer, fd);
    writer_add(&writer, FUNCTIONS_SECTION, functions->ranges.items,
               functions->ranges.count * sizeof(struct range), 0);
    writer_add(&writer, NAMES_SECTION, functions->names.items, functions->names.count, 0);
    if (functions->uses_fortran)
        writer_add(&writer, FORTRAN_SECTION, "", 1, 0);
    if (shared_image)
        writer_add(&writer, SHARED_SECTION, shared_image, shared_size, 0);
    if (dwarf)
        writer_add_dwarf(&writer, dwarf);
    bool ok = writer_finish(&writer) && append_checksum(fd, key);
    if (shared_image)
        munmap(shared_image, shared_size);
    return ok;
}

static bool is_intact(const struct snapshot *snapshot, const char *key)
{
    uint32_t sum;
    if (snapshot->size < sizeof sum)
        return false;
    size_t size = snapshot->size - sizeof sum;
    memcpy(&sum, (const char *)snapshot->image + size, sizeof sum);
    return sum == checksum(key, snapshot->image, size);
}

static bool find_sections(struct snapshot *snapshot)
{
    GElf_Shdr header;
    Elf *elf = snapshot->elf = elf_from_image(snapshot->image, snapshot->size);
    Elf_Data *names = elf_section_bytes(elf, NAMES_SECTION, &header);
    if (!names || ((const char *)names->d_buf)[names->d_size - 1] != 0)
        return false;
    snapshot->names = names->d_buf;
    snapshot->names_size = names->d_size;

    Elf_Data *functions = elf_section_bytes(elf, FUNCTIONS_SECTION, &header);
    if (functions && header.sh_offset % ALIGNMENT == 0) {
        snapshot->functions = functions->d_buf;
        snapshot->function_count = functions->d_size / sizeof(struct range);
    }
    Elf_Data *shared = elf_section_bytes(elf, SHARED_SECTION, &header);
    if (shared)
        snapshot->shared = elf_from_image(shared->d_buf, shared->d_size);
    snapshot->uses_fortran = elf_section_find(elf, FORTRAN_SECTION, &header);

    /* We never write this link, and libdw would open whatever it names. */
    return !elf_section_find(elf, ".gnu_debugaltlink", &header) &&
           !elf_section_find(snapshot->shared, ".gnu_debugaltlink", &header);
}

bool snapshot_open(struct snapshot *snapshot, int fd, const char *key)
{
    *snapshot = (struct snapshot){0};
    snapshot->image = map_file(fd, &snapshot->size);
    if (snapshot->image && is_intact(snapshot, key) && find_sections(snapshot))
        return true;
    snapshot_close(snapshot);
    return false;
}

void snapshot_close(struct snapshot *snapshot)
{
    elf_end(snapshot->shared);
    elf_end(snapshot->elf);
    if (snapshot->image)
        munmap(snapshot->image, snapshot->size);
    *snapshot = (struct snapshot){0};
}

const char *snapshot_name(const struct snapshot *snapshot, const struct range *function)
{
    bool is_named = function->value && function->value < snapshot->names_size;
    return is_named ? snapshot->names + function->value : NULL;
}

bool snapshot_path(char path[PATH_MAX], const char *folder, const char *key)
{
    size_t digits = strspn(key, "0123456789abcdef");
    return digits > 0 && digits < MODULE_KEY_SIZE && !key[digits] &&
           snprintf(path, PATH_MAX, "%s/%s", folder, key) < PATH_MAX;
}
