/* Looks up the places of a machine loop's body and of the branches in and before it. */
#pragma once

#include "loops/nest.h"
#include "loops/places.h"

struct probe {
    uint32_t place, weight;
};

struct survey {
    ARRAY(struct probe) body;        /* with that of inner loops */
    id_array exits, repeats, guards; /* places */
    uint64_t vector;                 /* the last such clue, */
    uint64_t vector_bytes;           /* and how far its row of the line table goes */
    uint32_t vector_place;
    bool has_own_test; /* an exit that lies in no such row */
    bool has_inner;
    uint64_t size;

    /* Filled in by naming.h. Each is a place, or NONE. */
    uint32_t region;   /* of the OpenMP region that the function is */
    uint32_t inner;    /* in a region, of its first inner loop */
    uint32_t schedule; /* of the loop as written, if this one fetches its chunks */
};

/* Returns one for each loop of the nest. */
struct survey *survey_nest(struct places *places, uint64_t function, const struct nest *nest);
void surveys_free(struct survey *surveys, size_t count);
