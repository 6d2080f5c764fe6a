/* The PAPIF calls. Fortran passes everything by address, takes the result in a last argument, and
 * adds the lengths of strings at the end. */
#include "papi/library.h"

#include <string.h>

/* The name that compilers use by default, and those of -fno-underscoring and -fsecond-underscore.
 */
#define EXPORTED __attribute__((visibility("default")))
#define FORTRAN(name, ...)                                                                         \
    EXPORTED void papif_##name##_(__VA_ARGS__);                                                    \
    EXPORTED void papif_##name(__VA_ARGS__) __attribute__((alias("papif_" #name "_")));            \
    EXPORTED void papif_##name##__(__VA_ARGS__) __attribute__((alias("papif_" #name "_")));        \
    void papif_##name##_(__VA_ARGS__)

/* Some compilers pass a length in 64 bits and some in 32. The low half is right for both. */
typedef int length_t;

struct c_string {
    char text[EVENT_NAME_MAX + 1];
};

static const char *from_fortran(struct c_string *string, const char *text, length_t length)
{
    while (length > 0 && text[length - 1] == ' ')
        length--;
    snprintf(string->text, sizeof string->text, "%.*s", length, text);
    return string->text;
}
#define C_STRING(text) from_fortran(&(struct c_string){""}, text, text##_length)

static void to_fortran(char *text, length_t length, const char *string)
{
    size_t used = strnlen(string, length);
    memcpy(text, string, used);
    memset(text + used, ' ', length - used);
}
#define GIVE_STRING(text, string) to_fortran(text, text##_length, string)

/* ---- Calls that only pass their arguments on ---- */

#define PARAMETERS(...) __VA_ARGS__
#define PLAIN(name, parameters, arguments)                                                         \
    FORTRAN(name, PARAMETERS parameters, int *result)                                              \
    {                                                                                              \
        *result = PAPI_##name arguments;                                                           \
    }
#define RESULT_ONLY(type, name)                                                                    \
    FORTRAN(name, __typeof__(type) *result)                                                        \
    {                                                                                              \
        *result = PAPI_##name();                                                                   \
    }
#define ONE_NUMBER(name) PLAIN(name, (const int *a), (*a))
#define TWO_NUMBERS(name) PLAIN(name, (const int *a, const int *b), (*a, *b))
#define SET_AND_VALUES(name) PLAIN(name, (const int *set, long long *values), (*set, values))
#define SET_AND_CODES(name) PLAIN(name, (const int *set, int *codes, int *n), (*set, codes, *n))
#define NAME(name)                                                                                 \
    FORTRAN(name, const char *text, int *result, length_t text_length)                             \
    {                                                                                              \
        *result = PAPI_##name(C_STRING(text));                                                     \
    }
#define SET_AND_NAME(name)                                                                         \
    FORTRAN(name, const int *set, const char *text, int *result, length_t text_length)             \
    {                                                                                              \
        *result = PAPI_##name(*set, C_STRING(text));                                               \
    }
#define RATE(name)                                                                                 \
    PLAIN(name, (const int *code, float *real_s, float *virtual_s, long long *count, float *rate), \
          (*code, real_s, virtual_s, count, rate))

#include "papi/fortran.def"

/* ---- The others ---- */

FORTRAN(library_init, int *version)
{
    *version = PAPI_library_init(*version);
}

FORTRAN(shutdown, void)
{
    PAPI_shutdown();
}

/* Old programs have this spelling. */
FORTRAN(unregster_thread, int *result)
{
    *result = PAPI_unregister_thread();
}

FORTRAN(perror, const char *prefix, length_t prefix_length)
{
    PAPI_perror(C_STRING(prefix));
}

FORTRAN(event_name_to_code, const char *name, int *code, int *result, length_t name_length)
{
    *result = PAPI_event_name_to_code(C_STRING(name), code);
}

FORTRAN(event_code_to_name, const int *code, char *name, int *result, length_t name_length)
{
    const struct counter_event *event;
    *result = reported(event_by_code(*code, &event));
    GIVE_STRING(name, event ? event->name : "");
}

FORTRAN(get_event_info, const int *code, char *symbol, char *description, char *label, int *count,
        char *note, int *flags, int *result, length_t symbol_length, length_t description_length,
        length_t label_length, length_t note_length)
{
    PAPI_event_info_t info;
    (void)flags;
    *result = PAPI_get_event_info(*code, &info);
    if (*result != PAPI_OK)
        return;
    GIVE_STRING(symbol, info.symbol);
    GIVE_STRING(description, info.long_descr);
    GIVE_STRING(label, info.short_descr);
    GIVE_STRING(note, info.note);
    *count = (int)info.count;
}

FORTRAN(get_exe_info, char *path, char *name, vptr_t *text_start, vptr_t *text_end,
        vptr_t *data_start, vptr_t *data_end, vptr_t *bss_start, vptr_t *bss_end, int *result,
        length_t path_length, length_t name_length)
{
    const PAPI_exe_info_t *info = PAPI_get_executable_info();
    *result = info ? PAPI_OK : reported(PAPI_ENOINIT);
    if (!info)
        return;
    const PAPI_address_map_t *map = &info->address_info;
    GIVE_STRING(path, info->fullname);
    GIVE_STRING(name, map->name);
    *text_start = map->text_start, *text_end = map->text_end;
    *data_start = map->data_start, *data_end = map->data_end;
    *bss_start = map->bss_start, *bss_end = map->bss_end;
}

FORTRAN(get_hardware_info, int *ncpu, int *nnodes, int *totalcpus, int *vendor, char *vendor_name,
        int *model, char *model_name, float *revision, float *mhz, length_t vendor_name_length,
        length_t model_name_length)
{
    static const PAPI_hw_info_t unknown;
    const PAPI_hw_info_t *info = PAPI_get_hardware_info();
    info = info ? info : &unknown;
    *ncpu = info->ncpu, *nnodes = info->nnodes, *totalcpus = info->totalcpus;
    *vendor = info->vendor, *model = info->model;
    *revision = info->revision, *mhz = info->mhz;
    GIVE_STRING(vendor_name, info->vendor_string);
    GIVE_STRING(model_name, info->model_string);
}

FORTRAN(get_clockrate, int *mhz)
{
    *mhz = PAPI_get_opt(PAPI_CLOCKRATE, NULL);
}

FORTRAN(get_preload, char *variable, int *result, length_t variable_length)
{
    PAPI_option_t option;
    *result = PAPI_get_opt(PAPI_PRELOAD, &option);
    GIVE_STRING(variable, *result == PAPI_OK ? option.preload.lib_preload_env : "");
}

/* A default is the result of PAPI_get_opt, and a set's own value is in its argument. */
static int get_setting(int mode, int default_mode, int own_mode, PAPI_option_t *option,
                       const int *own_value, int *value)
{
    if (mode != default_mode && mode != own_mode)
        return reported(PAPI_EINVAL);
    int result = PAPI_get_opt(mode, option);
    if (result < 0)
        return result;
    *value = mode == own_mode ? *own_value : result;
    return PAPI_OK;
}

FORTRAN(get_domain, const int *set, int *domain, const int *mode, int *result)
{
    PAPI_option_t option = {.domain.eventset = *set};
    *result = get_setting(*mode, PAPI_DEFDOM, PAPI_DOMAIN, &option, &option.domain.domain, domain);
}

FORTRAN(get_granularity, const int *set, int *granularity, const int *mode, int *result)
{
    PAPI_option_t option = {.granularity.eventset = *set};
    *result = get_setting(*mode, PAPI_DEFGRN, PAPI_GRANUL, &option, &option.granularity.granularity,
                          granularity);
}

FORTRAN(set_event_domain, const int *set, const int *domain, int *result)
{
    PAPI_option_t option = {.domain = {.eventset = *set, .domain = *domain}};
    *result = PAPI_set_opt(PAPI_DOMAIN, &option);
}

/* It names no set, so there is nothing that it could apply to. */
FORTRAN(set_inherit, const int *inherit, int *result)
{
    (void)inherit;
    *result = reported(PAPI_ENOEVST);
}

/* An integer cannot hold a type of device, so the latest stays here. */
static __thread void *device_type;

FORTRAN(enum_dev_type, const int *modifier, int *type, int *result)
{
    *result = PAPI_enum_dev_type(*modifier, &device_type);
    *type = 0;
}

FORTRAN(get_dev_type_attr, const int *type, const int *attribute, int *number, char *text,
        int *result, length_t text_length)
{
    const char *string = NULL;
    bool is_text = *attribute == PAPI_DEV_TYPE_ATTR__CHAR_NAME ||
                   *attribute == PAPI_DEV_TYPE_ATTR__CHAR_STATUS;
    (void)type;
    *result = PAPI_get_dev_type_attr(device_type, *attribute, is_text ? (void *)&string : number);
    if (string)
        GIVE_STRING(text, string);
}

FORTRAN(get_dev_attr, const int *type, const int *id, const int *attribute, int *number, char *text,
        int *result, length_t text_length)
{
    const char *string = NULL;
    bool is_text = *attribute == PAPI_DEV_ATTR__CPU_CHAR_NAME;
    (void)type;
    *result = PAPI_get_dev_attr(device_type, *id, *attribute, is_text ? (void *)&string : number);
    if (string)
        GIVE_STRING(text, string);
}
