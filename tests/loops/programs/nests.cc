// The comments mean what they do in nests.c.
#include <map>
#include <vector>

void note(long value);

void ranges(std::vector<std::vector<float>> &rows, const std::map<int, int> &table)
{
    for (auto &row : rows) {     /* loop rows */
        note(1);                 /* in rows */
        for (float &cell : row)  /* loop cells */
            cell = cell * 3 + 1; /* in rows cells */
    }
    for (auto entry = table.begin(); entry != table.end(); ++entry) /* loop entries */
        note(entry->second);                                        /* in entries */
    note(2);                                                        /* in */
}
