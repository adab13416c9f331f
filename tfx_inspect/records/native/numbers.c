/* Finds the extremes of some numbers, and the first of them in each cell of a grid. */
#include "numbers.h"

static HOT_INLINE size_t cell_of(char type, Numbers in, size_t i, double start, double scale) {
    double value = double_at(type, in.at, i);
    if (scale) {
        double place = (value - start) * scale;
        return !(place >= 0) ? 0 : place >= GRID_CELLS ? GRID_CELLS - 1 : (size_t)(int)place;
    }
    uint64_t bits;
    memcpy(&bits, type == 'Q' ? in.at + i * 8 : (const uint8_t *)&value, 8);
    return (size_t)((bits ^ bits >> 32) * 0x9e3779b97f4a7c15ULL >> (64 - CELL_BITS));
}

static HOT_INLINE int sight(char type, Numbers in, double start, double scale, Sightings *found) {
    size_t low = in.count, high = in.count;
    double least = INFINITY, most = -INFINITY;
    int64_t least_whole = 0, most_whole = 0;
    for (size_t i = 0; i < in.count; i++) {
        double value = double_at(type, in.at, i);
        if (!isfinite(value)) {
            found->non_finite++;
            continue;
        }
        /* Large integers may be equal only as doubles. */
        int64_t whole = type == 'q' ? integer_at(in.at, i) : 0;
        if (low == in.count || (type == 'q' ? whole < least_whole : value < least))
            low = i, least = value, least_whole = whole;
        if (high == in.count || (type == 'q' ? whole > most_whole : value > most))
            high = i, most = value, most_whole = whole;
        size_t cell = cell_of(type, in, i, start, scale);
        if (found->seen[cell] || found->count == GRID_CELLS) continue;
        found->seen[cell] = true;
        found->cells[found->count] = (int64_t)cell;
        found->positions[found->count++] = (int64_t)i;
    }
    found->lowest = low, found->highest = high;
    return 0;
}

/* Finds the first lowest and highest finite value, and the first in each cell not yet seen.
 * With no `scale`, a value's cell is its hash. */
void find_notable(Numbers values, double start, double scale, Sightings *found) {
    (void)FOR_TYPE(values.type, sight, values, start, scale, found);
}
