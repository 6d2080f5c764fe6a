#include "symbols/elf_file.h"

#include "format/module_key.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

static pthread_once_t libelf_started = PTHREAD_ONCE_INIT;

static void start_libelf(void)
{
    elf_version(EV_CURRENT);
}

Elf *elf_from_image(void *image, size_t size)
{
    pthread_once(&libelf_started, start_libelf);
    return elf_memory(image, size);
}

static bool open_vdso(struct elf_file *file, struct error *error)
{
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
    if (!header)
        return error_set(error, "cannot read " MODULE_VDSO ": this process has none");
    size_t size = header->e_shoff + header->e_shnum * sizeof(Elf64_Shdr);
    file->image = malloc(size);
    if (!file->image)
        return error_set(error, "cannot read " MODULE_VDSO ": out of memory");
    file->elf = elf_from_image(memcpy(file->image, header, size), size);
    return true;
}

static bool open_on_disk(struct elf_file *file, const char *path, struct error *error)
{
    file->fd = regular_file_open(path, &file->status, error);
    if (file->fd < 0)
        return false;
    pthread_once(&libelf_started, start_libelf);
    /* Not mapped: a build that truncates the file would end this process with SIGBUS. */
    file->elf = elf_begin(file->fd, ELF_C_READ, NULL);
    return true;
}

static void release(struct elf_file *file)
{
    elf_end(file->elf);
    if (file->fd >= 0)
        close(file->fd);
    free(file->image);
    *file = (struct elf_file){0};
}

bool elf_file_open(struct elf_file *file, const char *path, struct error *error)
{
    *file = (struct elf_file){.fd = -1};
    bool ok = strcmp(path, MODULE_VDSO) ? open_on_disk(file, path, error) : open_vdso(file, error);
    if (ok && gelf_getclass(file->elf) != ELFCLASS64)
        ok = error_set(error, "%s is not a 64-bit ELF file", path);
    if (!ok)
        release(file);
    return ok;
}

void elf_file_close(struct elf_file *file)
{
    if (file->elf)
        release(file);
}

bool elf_file_is_unchanged(const struct elf_file *file)
{
    struct stat now;
    return file->image || (fstat(file->fd, &now) == 0 && now.st_size == file->status.st_size &&
                           now.st_mtim.tv_sec == file->status.st_mtim.tv_sec &&
                           now.st_mtim.tv_nsec == file->status.st_mtim.tv_nsec);
}

Elf_Scn *elf_section_find(Elf *elf, const char *name, GElf_Shdr *header)
{
    size_t names;
    if (elf_getshdrstrndx(elf, &names) != 0)
        return NULL;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        if (!gelf_getshdr(section, header) || header->sh_type == SHT_NOBITS || !header->sh_size)
            continue;
        const char *found = elf_strptr(elf, names, header->sh_name);
        if (found && strcmp(found, name) == 0)
            return section;
    }
    return NULL;
}

Elf_Data *elf_section_bytes(Elf *elf, const char *name, GElf_Shdr *header)
{
    return elf_rawdata(elf_section_find(elf, name, header), NULL);
}
