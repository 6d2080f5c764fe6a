/* Asks the dynamic loader and the kernel what is loaded where, without the loader's lock. All but
 * loader_start is safe in a signal handler. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct loaded_object {
    uintptr_t bias;
    uintptr_t header; /* where its ELF header should be */
    uintptr_t name;   /* the address of the loader's string, which may be freed at any moment */
    bool is_header_guessed; /* so nothing may be mapped there */
    bool stays;             /* it came with the program, so it is never unloaded */
};

void loader_start(void);

/* The only object that can hold an address. Its program headers tell whether it does. */
bool loader_find(uintptr_t address, struct loaded_object *object);

/* What loader_find does before glibc 2.35. */
bool loader_search_list(uintptr_t address, struct loaded_object *object);

/* Copies from an object's image or from the loader's data on it. Only one that stays can be read
 * without the kernel's help. */
bool loader_copy(const struct loaded_object *object, void *to, uintptr_t from, size_t size);

/* An absolute path whenever one can be had, MODULE_VDSO, or else the loader's name for it. */
void loader_find_path(const struct loaded_object *object, char *path, size_t capacity);
