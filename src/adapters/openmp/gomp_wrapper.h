/* How a wrapper of libgomp is declared, and how it reaches the real function. */
#pragma once

#include "adapters/openmp/events.h"
#include "adapters/openmp/gomp_runtime.h"
#include "record/next.h"

#define WRAPPER_NAME(name, version) gomp_wrapper_##name##_##version

#define WRAPPER(type, name, version, ...)                                                          \
    __asm__(".symver gomp_wrapper_" #name "_" #version ", " #name "@" VERSION_##version);          \
    EXPORTED type WRAPPER_NAME(name, version)(__VA_ARGS__);                                        \
    EXPORTED type WRAPPER_NAME(name, version)(__VA_ARGS__)

#define REAL(runtime, name, version)                                                               \
    ((__typeof__(&WRAPPER_NAME(name, version)))(runtime)->functions[SLOT_##name##_##version])

#define CALLERS_RUNTIME() gomp_runtime_of((uintptr_t)__builtin_return_address(0))

/* The function that the compiler made of a region's or a task's statements. */
typedef void gomp_body(void *data);
