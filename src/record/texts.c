#include "record/texts.h"

#include "record/recorder.h"

uint32_t text_number(struct pair_map *known, const char *text)
{
    uint64_t hash = 0;
    uint32_t length = 0;
    for (; text[length]; length++)
        hash = hash_spread((hash ^ hash >> 29) + (unsigned char)text[length]);
    uint32_t *place = pair_map_place(known, length, hash);
    if (place && !*place)
        *place = log_define(&recorder_log, &(struct definition){DEFINE_TEXT, NULL, 0, {text}}) + 1;
    return place ? *place - 1 : LOG_WRITE_FAILED;
}
