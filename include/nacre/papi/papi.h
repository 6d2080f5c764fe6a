/* Nacre's counters, behind the interface of PAPI 7.2. Build with `pkg-config nacre-papi`.
 *
 * Unless a comment says otherwise, a call returns PAPI_OK or a negative error code. Any thread may
 * make any call, but only one at a time may use a given event set. */
#ifndef NACRE_PAPI_H
#define NACRE_PAPI_H

/* Programs count on getting these with papi.h. */
#include <limits.h>
#include <signal.h>
#include <sys/types.h>

#include "papiStdEventDefs.h"
#include "papi_constants.h"
#include "papi_devices.h"
#include "papi_types.h"

#define IS_PRESET(code) ((PAPI_UE_MASK & (int)(code)) == PAPI_PRESET_MASK)
#define IS_NATIVE(code) ((PAPI_UE_MASK & (int)(code)) == PAPI_NATIVE_MASK)
#define IS_USER_DEFINED(code) ((PAPI_UE_MASK & (int)(code)) == PAPI_UE_MASK)
#define PAPI_COMPONENT_INDEX(code) PAPI_get_event_component(code)
#define PAPI_descr_error(error) PAPI_strerror(error)

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* ---- The library ---- */

/* Takes PAPI_VER_CURRENT, and returns it if all is well. */
int PAPI_library_init(int version);
int PAPI_is_initialized(void);
/* Stops and destroys every event set. */
void PAPI_shutdown(void);

/* NULL if there is no such error. */
char *PAPI_strerror(int error);
/* Prints this thread's latest error. */
void PAPI_perror(const char *prefix);
int PAPI_set_debug(int level);

/* ---- Components ---- */

int PAPI_num_components(void);
int PAPI_get_component_index(const char *name);
const PAPI_component_info_t *PAPI_get_component_info(int component);
int PAPI_num_cmp_hwctrs(int component);
int PAPI_num_hwctrs(void);
/* These two work only before PAPI_library_init. */
int PAPI_disable_component(int component);
int PAPI_disable_component_by_name(const char *name);

/* ---- Events ---- */

int PAPI_event_name_to_code(const char *name, int *code);
/* `name` has room for PAPI_MAX_STR_LEN bytes. */
int PAPI_event_code_to_name(int code, char *name);
int PAPI_get_event_info(int code, PAPI_event_info_t *info);
int PAPI_get_event_component(int code);
/* PAPI_OK if the event can be counted here. */
int PAPI_query_event(int code);
int PAPI_query_named_event(const char *name);
/* Moves to another event. Begin with PAPI_PRESET_MASK or PAPI_NATIVE_MASK and PAPI_ENUM_FIRST. */
int PAPI_enum_event(int *code, int modifier);
int PAPI_enum_cmp_event(int *code, int modifier, int component);

/* ---- Event sets ---- */

/* `*set` must be PAPI_NULL. */
int PAPI_create_eventset(int *set);
/* Removes the events, and resets the options. */
int PAPI_cleanup_eventset(int set);
/* The set must be empty. */
int PAPI_destroy_eventset(int *set);
int PAPI_assign_eventset_component(int set, int component);
int PAPI_get_eventset_component(int set);
int PAPI_state(int set, int *state);

int PAPI_add_event(int set, int code);
int PAPI_add_named_event(int set, const char *name);
int PAPI_remove_event(int set, int code);
int PAPI_remove_named_event(int set, const char *name);
/* If any event but the first fails, these two return the number that came before it. */
int PAPI_add_events(int set, int *codes, int count);
int PAPI_remove_events(int set, int *codes, int count);
int PAPI_num_events(int set);
/* `*count` is the room in `codes`, and becomes the number listed. With 0, it becomes the size. */
int PAPI_list_events(int set, int *codes, int *count);

/* ---- Counting. `values` has an element for each event, in the order of adding. ---- */

int PAPI_start(int set);
/* `values` may be NULL. */
int PAPI_stop(int set, long long *values);
int PAPI_read(int set, long long *values);
int PAPI_read_ts(int set, long long *values, long long *cycles);
/* Adds the counts to `values`, and resets them. */
int PAPI_accum(int set, long long *values);
int PAPI_reset(int set);
int PAPI_write(int set, long long *values);

/* ---- Options ---- */

int PAPI_set_opt(int option, PAPI_option_t *argument);
int PAPI_get_opt(int option, PAPI_option_t *argument);
int PAPI_get_cmp_opt(int option, PAPI_option_t *argument, int component);
/* The defaults of sets to come. */
int PAPI_set_domain(int domain);
int PAPI_set_cmp_domain(int domain, int component);
int PAPI_set_granularity(int granularity);
int PAPI_set_cmp_granularity(int granularity, int component);
int PAPI_attach(int set, unsigned long tid);
int PAPI_detach(int set);
int PAPI_multiplex_init(void);
int PAPI_set_multiplex(int set);
/* 1 if the set is multiplexed, else 0. */
int PAPI_get_multiplex(int set);

/* ---- Overflow and histograms. A threshold of 0 turns them off. ---- */

int PAPI_overflow(int set, int code, int threshold, int flags, PAPI_overflow_handler_t handler);
/* Gives the positions in the set of the events that overflowed. `*count` is as for a list. */
int PAPI_get_overflow_event_index(int set, long long vector, int *positions, int *count);
int PAPI_profil(void *buckets, unsigned bytes, vptr_t offset, unsigned scale, int set, int code,
                int threshold, int flags);
int PAPI_sprofil(PAPI_sprofil_t *histograms, int count, int set, int code, int threshold,
                 int flags);

/* ---- Threads ---- */

int PAPI_thread_init(unsigned long (*identify)(void));
unsigned long PAPI_thread_id(void);
int PAPI_register_thread(void);
int PAPI_unregister_thread(void);
/* With no `ids`, it counts the threads. */
int PAPI_list_threads(unsigned long *ids, int *count);
int PAPI_set_thr_specific(int tag, void *pointer);
/* With PAPI_TLS_ALL_THREADS in the tag, `pointer` points to a PAPI_all_thr_spec_t. */
int PAPI_get_thr_specific(int tag, void **pointer);
int PAPI_lock(int lock);
int PAPI_unlock(int lock);

/* ---- Time. Real time has an arbitrary origin. Virtual time is the thread's CPU time. ---- */

long long PAPI_get_real_cyc(void);
long long PAPI_get_real_nsec(void);
long long PAPI_get_real_usec(void);
long long PAPI_get_virt_cyc(void);
long long PAPI_get_virt_nsec(void);
long long PAPI_get_virt_usec(void);

/* ---- The machine and the process. The pointers are NULL before PAPI_library_init. ---- */

const PAPI_hw_info_t *PAPI_get_hardware_info(void);
const PAPI_exe_info_t *PAPI_get_executable_info(void);
const PAPI_shlib_info_t *PAPI_get_shared_lib_info(void);
int PAPI_get_dmem_info(PAPI_dmem_info_t *info);
/* Each call gives the next type of device, and PAPI_EINVAL after the last. */
int PAPI_enum_dev_type(int modifier, void **type);
int PAPI_get_dev_type_attr(void *type, PAPI_dev_type_attr_e attribute, void *value);
int PAPI_get_dev_attr(void *type, int id, PAPI_dev_attr_e attribute, void *value);

/* ---- Rates. The first call starts counting. Others report on the time since the last. ---- */

int PAPI_flips_rate(int code, float *real_s, float *virtual_s, long long *count, float *per_us);
int PAPI_flops_rate(int code, float *real_s, float *virtual_s, long long *count, float *per_us);
int PAPI_ipc(float *real_s, float *virtual_s, long long *count, float *per_cycle);
/* A code of 0 means instructions. */
int PAPI_epc(int code, float *real_s, float *virtual_s, long long *reference_cycles,
             long long *cycles, long long *count, float *per_cycle);
int PAPI_rate_stop(void);

/* ---- Regions. They count the events in $PAPI_EVENTS, and are written as JSON at exit. ---- */

int PAPI_hl_region_begin(const char *region);
int PAPI_hl_read(const char *region);
int PAPI_hl_region_end(const char *region);
int PAPI_hl_stop(void);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
