/* Software-defined events: how a library publishes counters of its own. This is PAPI's interface,
 * in source and in binary. Tools know an event as sde:::LIBRARY::EVENT.
 *
 * Every function may be called from any thread, and from a counter's callback. One that returns an
 * int returns SDE_OK, or SDE_EINVAL for a stale handle, an unknown name or a wrong size, or
 * SDE_ENOMEM. With a null handle it does nothing and succeeds, so that is how a library runs with
 * its events turned off. */
#ifndef PAPI_SDE_LIB_H
#define PAPI_SDE_LIB_H

#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#define PAPI_SDE_VERSION_NUMBER(major, minor) (((major) << 16) | (minor))
#define PAPI_SDE_VERSION PAPI_SDE_VERSION_NUMBER(1, 0)

/* A mode is one of each pair. */
#define PAPI_SDE_RO 0x00
#define PAPI_SDE_RW 0x01      /* PAPI_write may set it */
#define PAPI_SDE_DELTA 0x00   /* it reads as what it has gained since PAPI_start */
#define PAPI_SDE_INSTANT 0x10 /* it reads as it stands */

/* Types. A tool gets the last two as the bits of a double. */
#define PAPI_SDE_long_long 0x0
#define PAPI_SDE_int 0x1
#define PAPI_SDE_double 0x2
#define PAPI_SDE_float 0x3

/* What a group makes of its members. */
#define PAPI_SDE_SUM 0x0
#define PAPI_SDE_MAX 0x1
#define PAPI_SDE_MIN 0x2

/* Each equals its namesake in papi.h. */
#define SDE_OK 0
#define SDE_EINVAL (-1)
#define SDE_ENOMEM (-2)
#define SDE_ECMP (-4)
#define SDE_ENOEVNT (-7)
#define SDE_EMISC (-14)

/* Other names of functions, and of the members of papi_sde_fptr_struct_t. */
#define papi_sde_register_fp_counter papi_sde_register_counter_cb
#define papi_sde_destroy_counter papi_sde_unregister_counter
#define papi_sde_destroy_counting_set papi_sde_unregister_counter
#define register_fp_counter register_counter_cb
#define destroy_counter unregister_counter
#define destroy_counting_set unregister_counter

/* For a variable that PAPI_read has filled in. */
#define GET_DOUBLE_SDE(value) (*(double *)&(value))
#define GET_FLOAT_SDE(value) ((float)GET_DOUBLE_SDE(value))
#define GET_SDE_RECORDER_ADDRESS(value, type) ((type *)(value))

#pragma GCC visibility push(default)
#ifdef __cplusplus
extern "C" {
#endif

typedef void *papi_handle_t;
typedef long long (*papi_sde_fptr_t)(void *);
typedef int (*papi_sde_cmpr_fptr_t)(void *);

/* A counting set reads as a list of these. The reader frees each node and each `ptr`. */
typedef struct cset_list_object_s cset_list_object_t;
struct cset_list_object_s {
    uint32_t count;
    uint32_t type_id;
    size_t type_size;
    void *ptr;
    cset_list_object_t *next;
};

/* The same name gives the same handle, until it is shut down with all its events. */
papi_handle_t papi_sde_init(const char *library_name);
int papi_sde_shutdown(papi_handle_t library);

/* A name that is taken keeps its first meaning. What is registered must stay valid until it is
 * unregistered. A callback returns its type's bits in the first bytes of its result. */
int papi_sde_register_counter(papi_handle_t library, const char *name, int mode, int type,
                              void *variable);
int papi_sde_register_counter_cb(papi_handle_t library, const char *name, int mode, int type,
                                 papi_sde_fptr_t callback, void *argument);

/* For an event of any kind. It returns once no other thread is reading the event. */
int papi_sde_unregister_counter(papi_handle_t library, const char *name);

int papi_sde_describe_counter(papi_handle_t library, const char *name, const char *description);

/* The first member makes the group. A member is a counter or another group. */
int papi_sde_add_counter_to_group(papi_handle_t library, const char *name, const char *group_name,
                                  uint32_t operation);

/* A counter that is kept here, for any number of threads. */
int papi_sde_create_counter(papi_handle_t library, const char *name, int mode, void **counter);
int papi_sde_inc_counter(void *counter, long long increment);
int papi_sde_reset_counter(void *counter);

/* A recorder keeps every value. It reads as the address of a copy of them, and NAME:CNT as their
 * number. Given a comparison, NAME:MIN, :Q1, :MED, :Q3 and :MAX each read as the address of a copy
 * of one value, or as 0 if there is none. The reader frees the copies. */
int papi_sde_create_recorder(papi_handle_t library, const char *name, size_t value_size,
                             int (*compare)(const void *, const void *), void **recorder);
int papi_sde_record(void *recorder, size_t value_size, const void *value);
int papi_sde_reset_recorder(void *recorder);

int papi_sde_compare_long_long(const void *a, const void *b);
int papi_sde_compare_int(const void *a, const void *b);
int papi_sde_compare_double(const void *a, const void *b);
int papi_sde_compare_float(const void *a, const void *b);

/* A counting set counts elements that have the same type_id and the same first key_size bytes.
 * PAPI_start and PAPI_reset empty it. To remove an element that is not there does nothing. */
int papi_sde_create_counting_set(papi_handle_t library, const char *name, void **set);
int papi_sde_counting_set_insert(void *set, size_t element_size, size_t key_size,
                                 const void *element, uint32_t type_id);
int papi_sde_counting_set_remove(void *set, size_t key_size, const void *element, uint32_t type_id);

/* NULL if there is no such event. */
void *papi_sde_get_counter_handle(papi_handle_t library, const char *name);

typedef struct papi_sde_fptr_struct_s {
    papi_handle_t (*init)(const char *);
    int (*shutdown)(papi_handle_t);
    int (*register_counter)(papi_handle_t, const char *, int, int, void *);
    int (*register_counter_cb)(papi_handle_t, const char *, int, int, papi_sde_fptr_t, void *);
    int (*unregister_counter)(papi_handle_t, const char *);
    int (*describe_counter)(papi_handle_t, const char *, const char *);
    int (*add_counter_to_group)(papi_handle_t, const char *, const char *, uint32_t);
    int (*create_counter)(papi_handle_t, const char *, int, void **);
    int (*inc_counter)(void *, long long);
    int (*create_recorder)(papi_handle_t, const char *, size_t, int (*)(const void *, const void *),
                           void **);
    int (*create_counting_set)(papi_handle_t, const char *, void **);
    int (*counting_set_insert)(void *, size_t, size_t, const void *, uint32_t);
    int (*counting_set_remove)(void *, size_t, const void *, uint32_t);
    int (*record)(void *, size_t, const void *);
    int (*reset_recorder)(void *);
    int (*reset_counter)(void *);
    void *(*get_counter_handle)(papi_handle_t, const char *);
} papi_sde_fptr_struct_t;

#define POPULATE_SDE_FPTR_STRUCT(functions)                                                        \
    do {                                                                                           \
        (functions).init = papi_sde_init;                                                          \
        (functions).shutdown = papi_sde_shutdown;                                                  \
        (functions).register_counter = papi_sde_register_counter;                                  \
        (functions).register_counter_cb = papi_sde_register_counter_cb;                            \
        (functions).unregister_counter = papi_sde_unregister_counter;                              \
        (functions).describe_counter = papi_sde_describe_counter;                                  \
        (functions).add_counter_to_group = papi_sde_add_counter_to_group;                          \
        (functions).create_counter = papi_sde_create_counter;                                      \
        (functions).inc_counter = papi_sde_inc_counter;                                            \
        (functions).create_recorder = papi_sde_create_recorder;                                    \
        (functions).create_counting_set = papi_sde_create_counting_set;                            \
        (functions).counting_set_insert = papi_sde_counting_set_insert;                            \
        (functions).counting_set_remove = papi_sde_counting_set_remove;                            \
        (functions).record = papi_sde_record;                                                      \
        (functions).reset_recorder = papi_sde_reset_recorder;                                      \
        (functions).reset_counter = papi_sde_reset_counter;                                        \
        (functions).get_counter_handle = papi_sde_get_counter_handle;                              \
    } while (0)

/* A library defines this to be listed by `nacre counters LIBRARY`. It registers its events through
 * the functions that it is given, and returns its handle. */
papi_handle_t papi_sde_hook_list_events(papi_sde_fptr_struct_t *functions);

/* papi_sde_init sets these from PAPI_VERBOSE and PAPI_DEBUG. */
extern int _sde_be_verbose;
extern int _sde_debug;

#ifdef __cplusplus
}
#endif
#pragma GCC visibility pop

#define SDEDBG(...) ((void)(_sde_debug && fprintf(stderr, __VA_ARGS__)))

static __inline__ void SDE_ERROR(const char *format, ...)
{
    va_list arguments;
    if (!_sde_be_verbose)
        return;
    va_start(arguments, format);
    fputs("PAPI SDE Error: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
}

#endif
