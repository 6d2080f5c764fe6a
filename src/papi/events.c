/* Names, descriptions and enumeration of events. A query's "no" and the end of an enumeration are
 * answers, so they do not reach the debug handler. */
#include "papi/library.h"

#include <fnmatch.h>
#include <string.h>

/* A preset's name tells its families. The patterns apply to what follows "PAPI_". */
static const struct family {
    const char *pattern;
    unsigned bit;
} families[] = {
    {"@(TOT_CYC|REF_CYC|HW_INT|RES_STL)", PAPI_PRESET_BIT_MSC},
    {"@(*_INS|*_IIS|*_[IC]CY|VEC_*|*_OPS)", PAPI_PRESET_BIT_INS},
    {"@(*_IDL|STL_*|*_STL|*_STAL)", PAPI_PRESET_BIT_IDL},
    {"@(BR*|BTAC_M)", PAPI_PRESET_BIT_BR},
    {"@(BR_@(UCN|CN|TKN|NTK|MSP|PRC)|CSR_*)", PAPI_PRESET_BIT_CND},
    {"@(MEM_*|CSR_*|@(LD|SR|LST)_INS|LSU_IDL)", PAPI_PRESET_BIT_MEM},
    {"@(L[123]_*|CA_*|PRF_DM)", PAPI_PRESET_BIT_CACH},
    {"L1_*", PAPI_PRESET_BIT_L1},
    {"L2_*", PAPI_PRESET_BIT_L2},
    {"L3_*", PAPI_PRESET_BIT_L3},
    {"TLB_*", PAPI_PRESET_BIT_TLB},
    {"@(F*_INS|FP*|*_OPS|VEC_?P)", PAPI_PRESET_BIT_FP},
};

static unsigned families_of(const struct counter_event *preset)
{
    unsigned bits = 0;
    for (size_t i = 0; i < COUNT_OF(families); i++)
        if (fnmatch(families[i].pattern, preset->name + strlen("PAPI_"), FNM_EXTMATCH) == 0)
            bits |= families[i].bit;
    return bits;
}

int event_by_name(const char *name, const struct counter_event **event)
{
    if (!name)
        return PAPI_EINVAL;
    if (!PAPI_is_initialized())
        return PAPI_ENOINIT;
    int status = event_find(name, event);
    if (status == PAPI_OK && !event_is_preset(*event) && !component_is_wanted((*event)->component))
        return PAPI_ECMP_DISABLED;
    return status;
}

int event_by_code(int code, const struct counter_event **event)
{
    *event = IS_PRESET(code) || IS_NATIVE(code) ? event_of_code(code) : NULL;
    if (*event)
        return PAPI_OK;
    return IS_PRESET(code) ? PAPI_ENOTPRESET : PAPI_ENOEVNT;
}

int PAPI_event_name_to_code(const char *name, int *code)
{
    const struct counter_event *event;
    int status = code ? event_by_name(name, &event) : PAPI_EINVAL;
    if (status == PAPI_OK)
        *code = (int)event->code;
    return reported(status);
}

int PAPI_event_code_to_name(int code, char *name)
{
    const struct counter_event *event;
    int status = name ? event_by_code(code, &event) : PAPI_EINVAL;
    if (status == PAPI_OK &&
        snprintf(name, PAPI_MAX_STR_LEN, "%s", event->name) >= PAPI_MAX_STR_LEN)
        status = PAPI_EBUF;
    return reported(status);
}

int PAPI_get_event_component(int code)
{
    const struct counter_event *event;
    return event_by_code(code, &event) == PAPI_OK ? event->component : reported(PAPI_ENOEVNT);
}

/* Whether its library has registered events, but not this one. A tool may ask before that. */
static bool is_unknown_to_its_library(const struct counter_event *event)
{
    if (!event_is_still_awaited(event))
        return false;
    size_t length = strstr(event->local_name, "::") + strlen("::") - event->local_name;
    for (const struct counter_event *other = event_first(event->component); other;
         other = event_next(other))
        if (strncmp(other->local_name, event->local_name, length) == 0)
            return true;
    return false;
}

static int availability(const struct counter_event *event)
{
    if (!component_is_wanted(event->component) || event_check(event) != COUNTER_OK ||
        is_unknown_to_its_library(event))
        return PAPI_ENOEVNT;
    return PAPI_OK;
}

int PAPI_query_event(int code)
{
    const struct counter_event *event;
    int status = event_by_code(code, &event);
    return status == PAPI_OK ? availability(event) : status;
}

int PAPI_query_named_event(const char *name)
{
    const struct counter_event *event;
    int status = event_by_name(name, &event);
    return status == PAPI_OK ? availability(event) : status;
}

static const char *derivation(const struct counter_event *preset)
{
    size_t added = 0, subtracted = 0;
    for (size_t i = 1; i < preset->term_count; i++) {
        added += preset->terms[i].factor == 1;
        subtracted += preset->terms[i].factor == -1;
    }
    if (preset->terms[0].factor != 1)
        return NULL;
    if (preset->term_count == 1)
        return "NOT_DERIVED";
    if (added == preset->term_count - 1)
        return "DERIVED_ADD";
    return subtracted == preset->term_count - 1 ? "DERIVED_SUB" : NULL;
}

static void describe_terms(const struct counter_event *preset, PAPI_event_info_t *info)
{
    const char *simple = derivation(preset);
    COPY_TEXT(info->derived, simple ? simple : "DERIVED_POSTFIX");
    info->count = preset->term_count;
    for (size_t i = 0; i < preset->term_count; i++) {
        const struct event_term *term = &preset->terms[i];
        info->code[i] = term->event->code;
        COPY_TEXT(info->name[i], term->event->name);
        if (simple)
            continue;
        size_t used = strlen(info->postfix);
        const char *sign = term->factor < 0 ? "-|" : "+|";
        snprintf(info->postfix + used, sizeof info->postfix - used, "%sN%zu|%d|*|%s",
                 i == 0 && term->factor < 0 ? "0|" : "", i,
                 term->factor < 0 ? -term->factor : term->factor,
                 i > 0 || term->factor < 0 ? sign : "");
    }
}

int PAPI_get_event_info(int code, PAPI_event_info_t *info)
{
    const struct counter_event *event;
    int status = info ? event_by_code(code, &event) : PAPI_EINVAL;
    if (status != PAPI_OK)
        return reported(status);
    memset(info, 0, sizeof *info);
    info->event_code = event->code;
    info->component_index = event->component;
    COPY_TEXT(info->symbol, event->name);
    COPY_TEXT(info->short_descr, event->label);
    COPY_TEXT(info->long_descr, event->description);
    COPY_TEXT(info->units, event->units);
    info->data_type = event->type;
    info->value_type = event->instant ? PAPI_VALUETYPE_ABSOLUTE : PAPI_VALUETYPE_RUNNING_SUM;
    info->timescope = event->instant ? PAPI_TIMESCOPE_POINT : PAPI_TIMESCOPE_SINCE_START;
    if (event_is_preset(event)) {
        info->event_type = families_of(event);
        COPY_TEXT(info->derived, "NOT_DERIVED");
        if (availability(event) == PAPI_OK)
            describe_terms(event, info);
    }
    return PAPI_OK;
}

static bool is_selected(const struct counter_event *preset, int modifier)
{
    if (modifier == PAPI_PRESET_ENUM_AVAIL || modifier == PAPI_PRESET_ENUM_CPU_AVAIL)
        return availability(preset) == PAPI_OK;
    if (modifier >= PAPI_PRESET_ENUM_MSC && modifier <= PAPI_PRESET_ENUM_FP)
        return families_of(preset) & (1U << modifier);
    return modifier != PAPI_PRESET_ENUM_FIRST_COMP; /* only the processor has presets */
}

static const struct counter_event *next_preset(int code, int modifier)
{
    size_t index = modifier == PAPI_ENUM_FIRST ? 0 : (size_t)(code & PAPI_PRESET_AND_MASK) + 1;
    for (; index < preset_count(); index++)
        if (is_selected(event_of_code(EVENT_PRESET | index), modifier))
            return event_of_code(EVENT_PRESET | index);
    return NULL;
}

static const struct counter_event *next_native(int code, int modifier, int component)
{
    if (modifier == PAPI_ENUM_FIRST)
        return event_first(component);
    const struct counter_event *event = event_of_code(code);
    if (!event || event->component != component)
        return NULL;
    if (modifier == PAPI_NTV_ENUM_UMASKS || modifier == PAPI_NTV_ENUM_UMASK_COMBOS)
        return event_next_mask(event);
    return modifier == PAPI_ENUM_EVENTS ? event_next(event) : NULL;
}

int PAPI_enum_cmp_event(int *code, int modifier, int component)
{
    if (!code || modifier < PAPI_ENUM_EVENTS || modifier > PAPI_NTV_ENUM_GROUPS)
        return reported(PAPI_EINVAL);
    if (!component_name(component))
        return reported(PAPI_ENOCMP);
    const struct counter_event *next = NULL;
    if (IS_PRESET(*code)) {
        if (modifier >= PAPI_NTV_ENUM_UMASKS)
            return reported(PAPI_EINVAL);
        next = component == PERF_EVENT_COMPONENT ? next_preset(*code, modifier) : NULL;
    } else if (IS_NATIVE(*code)) {
        if (!component_is_wanted(component) || component_describe(component)->disabled)
            return PAPI_ENOCMP;
        next = next_native(*code, modifier, component);
    } else if (!IS_USER_DEFINED(*code)) {
        return reported(PAPI_EINVAL);
    }
    if (!next)
        return PAPI_ENOEVNT;
    *code = (int)next->code;
    return PAPI_OK;
}

int PAPI_enum_event(int *code, int modifier)
{
    /* The bare mask means the first component, even if an event of another has that code. */
    bool is_start = code && *code == PAPI_NATIVE_MASK && modifier == PAPI_ENUM_FIRST;
    const struct counter_event *event =
        code && IS_NATIVE(*code) && !is_start ? event_of_code(*code) : NULL;
    return PAPI_enum_cmp_event(code, modifier, event ? event->component : 0);
}
