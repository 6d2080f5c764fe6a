#include "unwind/modules.h"

#include "unwind/loader.h"
#include "unwind/memory.h"
#include "unwind/rule_cache.h"

#include <elf.h>
#include <pthread.h>
#include <string.h>
#include <sys/syscall.h>

enum { MOST_SEGMENTS = 64, MOST_NOTE_BYTES = 512 };

/* A copy of a module's headers. It lies beside the module, to spare the signal handler's stack. */
struct image {
    struct loaded_object object;
    Elf64_Ehdr header;
    Elf64_Phdr segments[MOST_SEGMENTS];
    uint8_t bytes[MOST_NOTE_BYTES];
    struct stat file;
};

_Atomic uint32_t unwind_generation;

/* A list that grows only at its head, and whose members are never freed. */
static struct module *_Atomic newest;

static _Atomic unsigned unloads_under_way;
static __thread unsigned own_unloads __attribute__((tls_model("initial-exec")));

static bool read_headers(struct image *image)
{
    Elf64_Ehdr *header = &image->header;
    bool is_read = image->object.is_header_guessed
                       ? memory_copy(header, image->object.header, sizeof *header)
                       : loader_copy(&image->object, header, image->object.header, sizeof *header);
    return is_read && memcmp(header->e_ident, ELFMAG, SELFMAG) == 0 &&
           header->e_phnum <= MOST_SEGMENTS &&
           loader_copy(&image->object, image->segments, image->object.header + header->e_phoff,
                       header->e_phnum * sizeof(Elf64_Phdr));
}

/* From an address to the end of the readable segment that holds it; empty if there is none. */
static struct cursor rest_of_segment(const struct image *image, uintptr_t address)
{
    for (int i = 0; i < image->header.e_phnum; i++) {
        const Elf64_Phdr *segment = &image->segments[i];
        uintptr_t offset = address - image->object.bias - segment->p_vaddr;
        if (segment->p_type == PT_LOAD && (segment->p_flags & PF_R) && offset < segment->p_filesz)
            return cursor_over((const void *)address, segment->p_filesz - offset);
    }
    return (struct cursor){.failed = true};
}

static void find_build_id(struct module *module, struct image *image, const Elf64_Phdr *segment)
{
    uintptr_t start = image->object.bias + segment->p_vaddr;
    size_t size = segment->p_filesz < MOST_NOTE_BYTES ? segment->p_filesz : MOST_NOTE_BYTES;
    size_t alignment = segment->p_align == 8 ? 8 : 4;
    if (!loader_copy(&image->object, image->bytes, start, size))
        return;
    for (struct cursor notes = cursor_over(image->bytes, size); cursor_left(&notes);) {
        uint32_t name_size = cursor_unsigned(&notes, 4), id_size = cursor_unsigned(&notes, 4);
        uint32_t type = cursor_unsigned(&notes, 4);
        struct cursor name = cursor_take(&notes, name_size);
        cursor_skip(&notes, (size_t)(image->bytes - notes.at) % alignment);
        struct cursor id = cursor_take(&notes, id_size);
        if (!id.failed && type == NT_GNU_BUILD_ID && name_size == sizeof ELF_NOTE_GNU &&
            memcmp(name.at, ELF_NOTE_GNU, name_size) == 0) {
            module_key_from_build_id(module->public.key, id.at, id_size);
            module->witness_address = start + (id.at - image->bytes) + id_size - WITNESS_BYTES;
        }
        cursor_skip(&notes, (size_t)(image->bytes - notes.at) % alignment);
    }
}

static void add_code(struct module *module, const Elf64_Phdr *segment)
{
    uintptr_t start = module->public.bias + segment->p_vaddr;
    if (!module->code_end)
        module->code_start = start;
    module->code_end = start + segment->p_memsz;
    if (segment->p_flags & PF_R && segment->p_filesz > module->readable_code.size)
        module->readable_code = (struct memory_window){start, segment->p_filesz, false};
}

static bool holds(const struct module *module, uintptr_t address)
{
    return address >= module->code_start && address < module->code_end;
}

/* False unless the image has code at the address. */
static bool describe(struct module *module, struct image *image, uintptr_t address)
{
    uintptr_t bias = image->object.bias, index = 0;
    module->public = (struct unwind_module){.bias = bias, .path = module->path};
    module->entry_point = bias + image->header.e_entry;
    /* Failing a build id, the end of the header serves: it depends on the file's size. */
    module->witness_address = image->object.header + sizeof image->header - WITNESS_BYTES;

    for (int i = 0; i < image->header.e_phnum; i++) {
        const Elf64_Phdr *segment = &image->segments[i];
        if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X))
            add_code(module, segment);
        else if (segment->p_type == PT_NOTE)
            find_build_id(module, image, segment);
        else if (segment->p_type == PT_GNU_EH_FRAME)
            index = bias + segment->p_vaddr;
        if (segment->p_type == PT_DYNAMIC) {
            module->dynamic = bias + segment->p_vaddr;
            module->dynamic_bytes = segment->p_memsz;
        }
    }
    if (!holds(module, address))
        return false;

    module->tables.index = rest_of_segment(image, index);
    module->tables.frames = rest_of_segment(image, cfi_frames_address(module->tables.index));
    loader_find_path(&image->object, module->path, sizeof module->path);
    if (!module->public.key[0]) {
        system_call(SYS_stat, (long)module->path, (long)&image->file, 0, 0, 0, 0);
        module_key_from_stat(module->public.key, &image->file);
    }
    module->stays = image->object.stays;
    return module->stays || memory_copy(module->witness, module->witness_address, WITNESS_BYTES);
}

static struct module *search(struct module *module, uintptr_t address)
{
    while (module && (module->gone || !holds(module, address)))
        module = module->older;
    return module;
}

/* Returns the module that is listed for the address: another thread's, if that came first. */
static struct module *publish(struct module *module, uintptr_t address)
{
    struct module *head = newest;
    do {
        struct module *rival = search(head, address);
        if (rival)
            return rival;
        module->older = head;
        module->public.id = head ? head->public.id + 1 : 0;
    } while (!atomic_compare_exchange_weak(&newest, &head, module));
    return module;
}

static struct module *discover(uintptr_t address)
{
    struct loaded_object object;
    if (!loader_find(address, &object))
        return NULL;
    struct discovery {
        struct module module;
        struct image image;
    } *found = memory_reserve(sizeof *found);
    if (!found)
        return NULL;
    struct module *listed = NULL;
    found->image.object = object;
    if (read_headers(&found->image) && describe(&found->module, &found->image, address))
        listed = publish(&found->module, address);
    if (listed != &found->module)
        memory_release(found, sizeof *found);
    return listed;
}

static bool is_loaded(const struct module *module)
{
    uint8_t witness[WITNESS_BYTES] = {0};
    return module->stays || (memory_copy(witness, module->witness_address, sizeof witness) &&
                             memcmp(witness, module->witness, sizeof witness) == 0);
}

/* It is marked last, because another thread that sees the mark counts on the rest being done. */
static void retire(struct module *module)
{
    rule_cache_clear();
    unwind_generation++;
    module->gone = true;
}

/* The head stays listed even when it is gone, as it holds the last id. Two threads that unlink at
 * once can at worst leave a retired module in the list. */
static void retire_unloaded(void)
{
    struct module *kept = NULL;
    for (struct module *module = newest; module; module = module->older) {
        if (!module->gone && !is_loaded(module))
            retire(module);
        if (module->gone && kept)
            kept->older = module->older;
        else
            kept = module;
    }
}

/* This looks even when no unloading was announced, because libc drops its own plug-ins (iconv's,
 * for one) without calling dlclose. */
const struct module *modules_find(uintptr_t address)
{
    struct module *module = search(newest, address);
    if (module && is_loaded(module))
        return module;
    if (module)
        retire_unloaded();
    return discover(address);
}

const struct unwind_module *unwind_module_at(uintptr_t address)
{
    const struct module *module = modules_unloading() ? NULL : search(newest, address);
    if (!module)
        module = modules_find(address);
    return module ? &module->public : NULL;
}

bool modules_unloading(void)
{
    return unloads_under_way != 0;
}

void unwind_unload_begin(void)
{
    own_unloads++;
    unloads_under_way++;
}

void unwind_unload_end(void)
{
    retire_unloaded();
    unloads_under_way--;
    own_unloads--;
}

/* The threads that were unloading do not exist in the child, and will never say that they ended. */
static void after_fork_in_child(void)
{
    if (unloads_under_way != own_unloads) {
        retire_unloaded();
        rule_cache_clear();
        unloads_under_way = own_unloads;
    }
}

bool modules_start(void)
{
    loader_start();
    return pthread_atfork(NULL, NULL, after_fork_in_child) == 0;
}
