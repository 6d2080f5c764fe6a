/* Packs the profile and the communication matrix, each within a budget. */
#include "report/html/parts.h"

#include <math.h>

/* Sums are always kept, and a great many of them leave less room for cells. */
enum { MOST_VALUES = 1000000, MOST_CELLS = 600000, LEAST_CELLS = 100000, MOST_PAIRS = 100000 };

/* One metric on one path. */
struct entry {
    uint32_t metric, path;
    double sum, weight;
    uint32_t cell_count, last_location;
    bool is_split;
    packet cells;
};

typedef TABLE(struct entry) entry_table;

/* Whole counts and nanoseconds are short, and marked by an even number. */
static void pack_value(packet *out, enum unit unit, double value)
{
    bool is_time = unit == UNIT_SECONDS || unit == UNIT_WAITING;
    double whole = is_time ? nearbyint(value * 1e9) : value;
    if (whole >= 1 && whole < 0x1p52 && whole == floor(whole)) {
        pack(out, (uint64_t)whole << 1);
    } else {
        pack(out, 1);
        pack_real(out, isfinite(value) ? value : 0);
    }
}

static int heaviest_first(const void *left, const void *right)
{
    const struct entry *a = *(struct entry *const *)left, *b = *(struct entry *const *)right;
    return a->weight != b->weight ? COMPARE(b->weight, a->weight)
                                  : COMPARE(pair(a->metric, a->path), pair(b->metric, b->path));
}

/* The entries that are most of their metric keep their values by location. */
static void choose_splits(const struct page *page, entry_table *entries)
{
    double *weights = NEW(double, page->metrics.count);
    ARRAY(struct entry *) order = {0};
    EACH (entry, entries->values) {
        weights[entry->metric] += entry->weight;
        PUSH(order, entry);
    }
    EACH (entry, entries->values)
        entry->weight = weights[entry->metric] > 0 ? entry->weight / weights[entry->metric] : 0;
    size_t room = smaller(MOST_CELLS, larger(LEAST_CELLS, MOST_VALUES - (int64_t)order.count));
    if (page->rows.count > room)
        SORT(order, heaviest_first);
    size_t cells = 0;
    EACH (entry, order)
        (*entry)->is_split = (cells += (*entry)->cell_count) <= room;
    RELEASE(order);
}

static void add_cell(struct entry *entry, enum unit unit, uint32_t location, double value)
{
    pack(&entry->cells, location - entry->last_location);
    pack_value(&entry->cells, unit, value);
    entry->last_location = location;
}

static void pack_entry(packet *out, struct entry *entry)
{
    pack(out, entry->is_split ? entry->cell_count : 0);
    pack_bytes(out, entry->cells.at, entry->cells.count);
    RELEASE(entry->cells);
}

/* Returns an entry for each metric over all its paths. */
static struct entry *add_cells(const struct page *page, entry_table *entries,
                               const uint32_t *entry_of)
{
    struct entry *totals = NEW(struct entry, page->metrics.count);
    size_t row = 0;
    if (!entries->values.at)
        return totals;
    EACH (location, page->locations) {
        uint32_t number = location - page->locations.at;
        for (; row < page->rows.count && page->rows.at[row].process == location->process &&
               page->rows.at[row].thread == location->thread;
             row++) {
            struct entry *entry = &entries->values.at[entry_of[row]];
            double value = page->rows.at[row].value;
            totals[entry->metric].sum += value;
            if (entry->is_split)
                add_cell(entry, page->metrics.at[entry->metric].facts.unit, number, value);
        }
        for (size_t metric = 0; metric < page->metrics.count; metric++) {
            struct entry *total = &totals[metric];
            if (total->sum != 0) {
                add_cell(total, page->metrics.at[metric].facts.unit, number, total->sum);
                total->cell_count++;
            }
            total->is_split = true;
            total->sum = 0;
        }
    }
    if (row < page->rows.count)
        fail("the page's rows are not in the order of its locations");
    return totals;
}

packet *values_pack(const struct page *page, bool *is_used)
{
    entry_table entries = {0};
    uint32_t *entry_of = NEW(uint32_t, page->rows.count);
    EACH (row, page->rows) {
        struct entry *entry = ENTRY(entries, row->metric, row->path);
        entry->metric = row->metric;
        entry->path = row->path;
        entry->sum += row->value;
        entry->weight += isfinite(row->value) ? fabs(row->value) : 0;
        entry->cell_count++;
        entry_of[row - page->rows.at] = entry - entries.values.at;
        is_used[row->path] = true;
    }
    for (size_t path = page->tree->paths.count; path-- > 1;)
        is_used[page->tree->paths.at[path].parent] |= is_used[path];
    choose_splits(page, &entries);
    struct entry *totals = add_cells(page, &entries, entry_of);
    heap_free(entry_of);

    packet *packets = NEW(packet, page->metrics.count);
    SORT_BY(entries.values, path);
    EACH (entry, entries.values) {
        packet *out = &packets[entry->metric];
        pack(out, entry->path - totals[entry->metric].path);
        pack_value(out, page->metrics.at[entry->metric].facts.unit, entry->sum);
        pack_entry(out, entry);
        totals[entry->metric].path = entry->path;
    }
    for (size_t metric = 0; metric < page->metrics.count; metric++)
        if (packets[metric].count) {
            pack(&packets[metric], 0);
            pack_entry(&packets[metric], &totals[metric]);
        }
    TABLE_RELEASE(entries);
    return packets;
}

packet matrix_pack(const struct profile *profile)
{
    TABLE(struct traffic) pairs = {0};
    uint32_t block = 1;
    for (;; block *= 2) {
        EACH (traffic, profile->chronicle->traffic) {
            struct traffic *sum = ENTRY(pairs, traffic->process / block, traffic->peer / block);
            sum->messages += traffic->messages;
            sum->bytes += traffic->bytes;
            sum->one_sided_bytes += traffic->one_sided_bytes;
            sum->waiting += traffic->waiting;
            if (pairs.values.count > MOST_PAIRS)
                break;
        }
        if (pairs.values.count <= MOST_PAIRS)
            break;
        TABLE_RELEASE(pairs);
    }
    packet out = {0};
    pack(&out, block);
    EACH (sum, pairs.values) {
        pack(&out, KEY_OF(pairs, sum).a);
        pack(&out, KEY_OF(pairs, sum).b);
        pack(&out, sum->bytes);
        pack(&out, sum->messages);
        pack(&out, sum->waiting);
        pack(&out, sum->one_sided_bytes);
    }
    TABLE_RELEASE(pairs);
    return out;
}
