/* The little that workers need of an MPI. Each MPI's version is a module of its own, so that the
 * command links to none. An error inside MPI ends the whole job. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define TRANSPORT_SYMBOL "nacre_transport"

struct transport {
    void (*start)(uint32_t *number, uint32_t *size);

    /* These begin a transfer of any size. Transfers with one peer and tag keep their order. */
    void (*send)(uint32_t to, int tag, const void *bytes, size_t size);
    void (*receive)(uint32_t from, int tag, void *bytes, size_t size);

    /* Whether all transfers have ended. It does not wait, since MPI would not give up the CPU. */
    bool (*poll)(void);

    void (*finish)(void);
    void (*abort)(int status);
};
