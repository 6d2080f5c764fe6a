#include "support.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

long long variables[VARIABLES];

int begin_test(void **state)
{
    (void)state;
    static papi_handle_t library;
    if (!library) {
        library = papi_sde_init("test");
        for (int i = 0; i < VARIABLES; i++) {
            char name[16];
            snprintf(name, sizeof name, "%d", i);
            papi_sde_register_counter(library, name, PAPI_SDE_RW | PAPI_SDE_DELTA,
                                      PAPI_SDE_long_long, &variables[i]);
        }
    }
    memset(variables, 0, sizeof variables);
    return PAPI_library_init(PAPI_VER_CURRENT) != PAPI_VER_CURRENT;
}

int end_test(void **state)
{
    (void)state;
    PAPI_shutdown();
    return 0;
}

int code_of(const char *name)
{
    int code;
    OK(PAPI_event_name_to_code(name, &code));
    return code;
}

int code_of_variable(int index)
{
    char name[32];
    snprintf(name, sizeof name, "sde:::test::%d", index);
    return code_of(name);
}

int empty_set(void)
{
    int set = PAPI_NULL;
    OK(PAPI_create_eventset(&set));
    return set;
}

int set_of_variables(int count)
{
    int set = empty_set();
    for (int i = 0; i < count; i++)
        OK(PAPI_add_event(set, code_of_variable(i)));
    return set;
}

int set_of_kernel_event(const char *name)
{
    const PAPI_component_info_t *kernel = PAPI_get_component_info(0);
    if (kernel->disabled) {
        print_message("%s\n", kernel->disabled_reason);
        skip();
    }
    int set = empty_set();
    OK(PAPI_add_named_event(set, name));
    return set;
}

/* Not checked by AddressSanitizer, whose shadow would take faults of its own. */
__attribute__((no_sanitize_address)) void touch_pages(int count)
{
    size_t page = getpagesize(), bytes = count * page;
    volatile char *pages =
        mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_ptr_not_equal(pages, MAP_FAILED);
    madvise((void *)pages, bytes, MADV_NOHUGEPAGE);
    for (size_t offset = 0; offset < bytes; offset += page)
        pages[offset] = 1;
    munmap((void *)pages, bytes);
}
