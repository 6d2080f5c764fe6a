/* PAPI_set_opt and PAPI_get_opt, and the calls that are short for them. */
#include "papi/sets.h"

#include <time.h>
#include <unistd.h>

/* ---- The options of a set ---- */

/* Turns PAPI_DOM_ALL into the domains that there are. Returns 0 if one is missing. */
static int possible_domain(int domain, const struct component_info *info)
{
    if (domain == PAPI_DOM_ALL)
        return info->available_domains;
    return domain & ~info->available_domains ? 0 : domain;
}

static bool is_possible_granularity(int granularity, const struct component_info *info)
{
    return __builtin_popcount(granularity) == 1 && (granularity & info->available_granularities);
}

static int handle_in(int option, const PAPI_option_t *argument)
{
    switch (option) {
    case PAPI_DOMAIN:
        return argument->domain.eventset;
    case PAPI_GRANUL:
        return argument->granularity.eventset;
    default: /* the others begin with it */
        return argument->attach.eventset;
    }
}

static int edit(int option, PAPI_option_t *argument, const struct component_info *info,
                struct counter_options *options)
{
    switch (option) {
    case PAPI_DOMAIN:
        options->domain = possible_domain(argument->domain.domain, info);
        return options->domain ? PAPI_OK : PAPI_EINVAL_DOM;
    case PAPI_GRANUL:
        options->granularity = argument->granularity.granularity;
        return is_possible_granularity(options->granularity, info) ? PAPI_OK : PAPI_EINVAL;
    case PAPI_ATTACH:
        if (!info->attach || options->cpu >= 0)
            return PAPI_ECMP;
        if (options->attach || argument->attach.tid == 0 || argument->attach.tid > INT_MAX)
            return PAPI_EINVAL;
        options->attach = (pid_t)argument->attach.tid;
        return PAPI_OK;
    case PAPI_DETACH:
        if (!options->attach)
            return info->attach ? PAPI_EINVAL : PAPI_ECMP;
        options->attach = 0;
        return PAPI_OK;
    case PAPI_CPU_ATTACH:
        if (!info->cpu)
            return PAPI_ECMP;
        if (options->attach || options->inherit ||
            argument->cpu.cpu_num >= sysconf(_SC_NPROCESSORS_CONF))
            return PAPI_EINVAL;
        options->cpu = (int)argument->cpu.cpu_num;
        return PAPI_OK;
    case PAPI_INHERIT:
        options->inherit = argument->inherit.inherit != PAPI_INHERIT_NONE;
        return info->inherit && options->cpu < 0 ? PAPI_OK : PAPI_ECMP;
    case PAPI_MULTIPLEX:
        if (options->multiplex || argument->multiplex.ns < 0)
            return PAPI_EINVAL;
        options->multiplex = true;
        return PAPI_OK;
    default: /* x86-64 cannot count in a range of addresses */
        return PAPI_ENOSUPP;
    }
}

static int set_set_option(int option, PAPI_option_t *argument)
{
    struct papi_set *set = set_of(handle_in(option, argument));
    int status = set_check_stopped(set);
    if (status != PAPI_OK)
        return status;
    struct counter_options options = *event_set_options(set->events);
    status = edit(option, argument, component_describe(set->component), &options);
    return status == PAPI_OK ? event_set_configure(set->events, &options) : status;
}

static int get_set_option(int option, PAPI_option_t *argument)
{
    const struct papi_set *set = set_of(handle_in(option, argument));
    if (!set)
        return PAPI_ENOEVST;
    const struct counter_options *options = event_set_options(set->events);
    const struct component_info *info = component_describe(set->component < 0 ? 0 : set->component);
    switch (option) {
    case PAPI_DOMAIN:
        argument->domain.domain = options->domain ? options->domain : info->default_domain;
        return PAPI_OK;
    case PAPI_GRANUL:
        argument->granularity.granularity =
            options->granularity ? options->granularity : info->default_granularity;
        return PAPI_OK;
    case PAPI_ATTACH:
    case PAPI_DETACH:
        argument->attach.tid = options->attach;
        return (options->attach != 0) == (option == PAPI_ATTACH);
    case PAPI_CPU_ATTACH:
        argument->cpu.cpu_num = options->cpu < 0 ? 0 : options->cpu;
        return options->cpu >= 0;
    case PAPI_INHERIT:
        argument->inherit.inherit = options->inherit;
        return PAPI_OK;
    case PAPI_MULTIPLEX:
        argument->multiplex.ns = options->multiplex ? OVERFLOW_TIMER_NS : 0;
        argument->multiplex.flags = PAPI_MULTIPLEX_DEFAULT;
        return options->multiplex;
    default:
        return PAPI_EINVAL;
    }
}

static bool is_about_a_set(int option)
{
    return option == PAPI_DOMAIN || option == PAPI_GRANUL || option == PAPI_ATTACH ||
           option == PAPI_DETACH || option == PAPI_CPU_ATTACH || option == PAPI_INHERIT ||
           option == PAPI_MULTIPLEX || option == PAPI_DATA_ADDRESS || option == PAPI_INSTR_ADDRESS;
}

/* ---- The options of a component ---- */

static int set_default_domain(int domain, int component)
{
    const struct component_info *info = component_describe(component);
    if (domain < PAPI_DOM_MIN || domain > PAPI_DOM_MAX)
        return PAPI_EINVAL;
    if (!info)
        return PAPI_ENOCMP;
    if (!possible_domain(domain, info))
        return PAPI_ENOSUPP;
    component_choose_defaults(component,
                              (struct component_defaults){.domain = possible_domain(domain, info)});
    return PAPI_OK;
}

static int set_default_granularity(int granularity, int component)
{
    const struct component_info *info = component_describe(component);
    if (!info)
        return PAPI_ENOCMP;
    if (!is_possible_granularity(granularity, info))
        return PAPI_EINVAL;
    component_choose_defaults(component, (struct component_defaults){.granularity = granularity});
    return PAPI_OK;
}

static int get_component_option(int option, PAPI_option_t *argument, int component)
{
    const struct component_info *info = component_describe(component);
    if (!info)
        return PAPI_ENOCMP;
    struct component_defaults chosen = component_chosen_defaults(component);
    switch (option) {
    case PAPI_MAX_HWCTRS:
        return info->num_cntrs;
    case PAPI_MAX_MPX_CTRS:
        return info->num_mpx_cntrs;
    case PAPI_DEFDOM:
        return chosen.domain ? chosen.domain : info->default_domain;
    case PAPI_DEFGRN:
        return chosen.granularity ? chosen.granularity : info->default_granularity;
    case PAPI_COMPONENTINFO:
        if (!argument)
            return PAPI_EINVAL;
        argument->cmp_info = (PAPI_component_info_t *)PAPI_get_component_info(component);
        return argument->cmp_info ? PAPI_OK : PAPI_ENOMEM;
    case PAPI_SHLIBINFO:
        if (!argument)
            return PAPI_EINVAL;
        argument->shlib_info = (PAPI_shlib_info_t *)PAPI_get_shared_lib_info();
        return argument->shlib_info ? PAPI_OK : PAPI_ENOMEM;
    default:
        return PAPI_EINVAL;
    }
}

/* ---- The options of the library ---- */

/* The timer is fixed and disturbs no timer of the program's. A request to change it is answered
 * with the values in force, as one that had to be rounded would be. */
static int describe_timer(int option, PAPI_option_t *argument)
{
    if (option == PAPI_DEF_MPX_NS)
        argument->multiplex.ns = OVERFLOW_TIMER_NS;
    else if (option == PAPI_DEF_ITIMER_NS)
        argument->itimer.ns = OVERFLOW_TIMER_NS;
    else
        argument->itimer = (PAPI_itimer_option_t){.itimer_num = CLOCK_THREAD_CPUTIME_ID,
                                                  .itimer_sig = overflow_signal(),
                                                  .ns = OVERFLOW_TIMER_NS};
    return PAPI_OK;
}

static int set_option(int option, PAPI_option_t *argument)
{
    if (option != PAPI_DEBUG && !PAPI_is_initialized())
        return PAPI_ENOINIT;
    if (!argument)
        return PAPI_EINVAL;
    switch (option) {
    case PAPI_DEBUG:
        return set_debug_option(argument);
    case PAPI_DEFDOM:
        return set_default_domain(argument->defdomain.domain, argument->defdomain.def_cidx);
    case PAPI_DEFGRN:
        return set_default_granularity(argument->defgranularity.granularity,
                                       argument->defgranularity.def_cidx);
    case PAPI_DEF_MPX_NS:
        return argument->multiplex.ns < 0 ? PAPI_EINVAL : describe_timer(option, argument);
    case PAPI_DEF_ITIMER:
    case PAPI_DEF_ITIMER_NS:
        return argument->itimer.ns < 0 ? PAPI_EINVAL : describe_timer(option, argument);
    case PAPI_USER_EVENTS_FILE:
        return PAPI_ENOSUPP;
    default:
        return is_about_a_set(option) ? set_set_option(option, argument) : PAPI_EINVAL;
    }
}

static int fill_argument(int option, PAPI_option_t *argument)
{
    switch (option) {
    case PAPI_DEBUG:
        return get_debug_option(argument);
    case PAPI_DEF_MPX_NS:
    case PAPI_DEF_ITIMER:
    case PAPI_DEF_ITIMER_NS:
        return describe_timer(option, argument);
    case PAPI_PRELOAD:
        argument->preload = (PAPI_preload_info_t){"LD_PRELOAD", ' ', "LD_LIBRARY_PATH", ':'};
        return PAPI_OK;
    case PAPI_HWINFO:
        argument->hw_info = (PAPI_hw_info_t *)PAPI_get_hardware_info();
        return PAPI_OK;
    case PAPI_EXEINFO:
        argument->exe_info = (PAPI_exe_info_t *)PAPI_get_executable_info();
        return PAPI_OK;
    default:
        return is_about_a_set(option) ? get_set_option(option, argument)
                                      : get_component_option(option, argument, 0);
    }
}

static int get_option(int option, PAPI_option_t *argument)
{
    if (option == PAPI_LIB_VERSION)
        return PAPI_VERSION;
    if (option != PAPI_DEBUG && !PAPI_is_initialized())
        return PAPI_ENOINIT;
    if (option == PAPI_CLOCKRATE)
        return PAPI_get_hardware_info()->cpu_max_mhz;
    if (option == PAPI_MAX_CPUS)
        return PAPI_get_hardware_info()->ncpu;
    return argument ? fill_argument(option, argument) : get_component_option(option, NULL, 0);
}

int PAPI_set_opt(int option, PAPI_option_t *argument)
{
    return reported(set_option(option, argument));
}

int PAPI_get_opt(int option, PAPI_option_t *argument)
{
    return reported(get_option(option, argument));
}

int PAPI_get_cmp_opt(int option, PAPI_option_t *argument, int component)
{
    return reported(get_component_option(option, argument, component));
}

/* ---- Short forms ---- */

int PAPI_num_cmp_hwctrs(int component)
{
    return PAPI_get_cmp_opt(PAPI_MAX_HWCTRS, NULL, component);
}

int PAPI_num_hwctrs(void)
{
    return PAPI_num_cmp_hwctrs(0);
}

int PAPI_set_cmp_domain(int domain, int component)
{
    PAPI_option_t argument = {.defdomain = {.def_cidx = component, .domain = domain}};
    return PAPI_set_opt(PAPI_DEFDOM, &argument);
}

int PAPI_set_domain(int domain)
{
    return PAPI_set_cmp_domain(domain, 0);
}

int PAPI_set_cmp_granularity(int granularity, int component)
{
    PAPI_option_t argument = {.defgranularity = {component, .granularity = granularity}};
    return PAPI_set_opt(PAPI_DEFGRN, &argument);
}

int PAPI_set_granularity(int granularity)
{
    return PAPI_set_cmp_granularity(granularity, 0);
}

int PAPI_attach(int handle, unsigned long tid)
{
    return PAPI_set_opt(PAPI_ATTACH, &(PAPI_option_t){.attach = {handle, tid}});
}

int PAPI_detach(int handle)
{
    return PAPI_set_opt(PAPI_DETACH, &(PAPI_option_t){.attach = {.eventset = handle}});
}

int PAPI_multiplex_init(void)
{
    return PAPI_OK; /* the kernel multiplexes */
}

int PAPI_set_multiplex(int handle)
{
    return PAPI_set_opt(PAPI_MULTIPLEX, &(PAPI_option_t){.multiplex = {.eventset = handle}});
}

int PAPI_get_multiplex(int handle)
{
    struct papi_set *set = set_of(handle);
    return set ? event_set_options(set->events)->multiplex : reported(PAPI_ENOEVST);
}
