/* Named regions, and starting and stopping the measurement, for C and C++. There is nothing to
 * link. Outside `nacre record` a call is a load and a branch; with NACRE_DISABLE it is nothing. */
#ifndef NACRE_NACRE_H
#define NACRE_NACRE_H

#include <errno.h>
#include <unistd.h>

/* Begins a region of the calling thread. Regions nest. The name may change once this returns. */
static __inline__ void nacre_region_begin(const char *name);

/* Ends the calling thread's innermost region. */
static __inline__ void nacre_region_end(void);

/* These act on all threads of the process, and do not nest. A process begins started. */
static __inline__ void nacre_stop(void);
static __inline__ void nacre_start(void);

/* What follows is compiled into programs, so every later recorder honours it. Do not use it. */

/* The recorder answers this question to fpathconf with the address of its nacre_entry_. A weak
 * symbol would not do: linkers settle those for good in a program that is not a PIE. */
#define NACRE_QUESTION_ 0x4e414352

enum nacre_request_ { NACRE_BEGIN_, NACRE_END_, NACRE_STOP_, NACRE_START_ };
typedef void nacre_entry_(int request, const char *name);

static __inline__ __attribute__((always_inline)) void nacre_ask_(int request, const char *name)
{
#ifdef NACRE_DISABLE
    (void)request, (void)name;
#else
    static long known;
    long answer = __atomic_load_n(&known, __ATOMIC_RELAXED);
    if (__builtin_expect(answer == -1, 1))
        return;
    if (answer == 0) {
        int saved_errno = errno;
        answer = fpathconf(-1, NACRE_QUESTION_);
        errno = saved_errno;
        __atomic_store_n(&known, answer, __ATOMIC_RELAXED);
    }
    if (answer != -1) {
#ifdef __cplusplus
        reinterpret_cast<nacre_entry_ *>(answer)(request, name);
#else
        ((nacre_entry_ *)answer)(request, name);
#endif
        __asm__ __volatile__(""); /* a tail call would take the caller off the stack */
    }
#endif
}

static __inline__ __attribute__((always_inline)) void nacre_region_begin(const char *name)
{
    nacre_ask_(NACRE_BEGIN_, name);
}

static __inline__ __attribute__((always_inline)) void nacre_region_end(void)
{
    nacre_ask_(NACRE_END_, "");
}

static __inline__ __attribute__((always_inline)) void nacre_stop(void)
{
    nacre_ask_(NACRE_STOP_, "");
}

static __inline__ __attribute__((always_inline)) void nacre_start(void)
{
    nacre_ask_(NACRE_START_, "");
}

#ifdef __cplusplus
/* A region that lasts as long as the object. */
class nacre_region
{
  public:
    __attribute__((always_inline)) explicit nacre_region(const char *name)
    {
        nacre_region_begin(name);
    }
    __attribute__((always_inline)) ~nacre_region()
    {
        nacre_region_end();
    }

  private:
    nacre_region(const nacre_region &);
    nacre_region &operator=(const nacre_region &);
};
#endif

#endif
