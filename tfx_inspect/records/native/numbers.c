/* The inner loops over numbers: runs of equal values, moments, thinning and landmarks. */
#include <math.h>

#include "native.h"

/* A call with a constant type becomes a loop of its own. */
#define FOR_TYPE(numbers, function, ...)                                                         \
    ((numbers).type == 'f'   ? function('f', __VA_ARGS__)                                        \
     : (numbers).type == 'd' ? function('d', __VA_ARGS__)                                        \
     : (numbers).type == 'q' ? function('q', __VA_ARGS__)                                        \
                             : function('Q', __VA_ARGS__))

static HOT_INLINE int64_t integer_at(const uint8_t *at, size_t i) {
    return (int64_t)load64(at + i * 8);
}

static HOT_INLINE double double_at(char type, const uint8_t *at, size_t i) {
    float narrow;
    double wide;
    if (type == 'f') return memcpy(&narrow, at + i * 4, 4), narrow;
    if (type == 'd') return memcpy(&wide, at + i * 8, 8), wide;
    return (double)integer_at(at, i);
}

static HOT_INLINE bool is_less(char type, const uint8_t *at, size_t a, size_t b) {
    return type == 'f' || type == 'd' ? double_at(type, at, a) < double_at(type, at, b)
                                      : integer_at(at, a) < integer_at(at, b);
}

static HOT_INLINE size_t runs_of(char type, Numbers in, uint8_t *values, double *weights) {
    size_t width = type == 'f' ? 4 : 8, runs = 0, start = 0;
    for (size_t i = 1; i <= in.count; i++) {
        if (i < in.count && !is_less(type, in.at, i - 1, i)) continue;
        memcpy(values + runs * width, in.at + start * width, width);
        weights[runs++] = (double)(int64_t)(i - start);
        start = i;
    }
    return runs;
}

/* Writes each distinct value of ascending numbers and its count, and returns how many there are. */
size_t count_equal(Numbers ordered, uint8_t *values, double *weights) {
    return FOR_TYPE(ordered, runs_of, ordered, values, weights);
}

/* Integers are subtracted before they are rounded, unless that could overflow. */
static HOT_INLINE double distance(char type, Numbers in, size_t i, bool exactly) {
    size_t middle = in.count / 2;
    if (type == 'q' && exactly)
        return (double)(int64_t)(load64(in.at + i * 8) - load64(in.at + middle * 8));
    return double_at(type, in.at, i) - double_at(type, in.at, middle);
}

static HOT_INLINE Moments moments_of(char type, Numbers in, const uint8_t *weights, double total) {
    Moments found = {0};
    bool exactly = type == 'q' && !((load64(in.at + in.count * 8 - 8) - load64(in.at)) >> 63);
    for (size_t i = 0; i < in.count; i++) {
        double weight = weights ? double_at('d', weights, i) : 1;
        found.mean += distance(type, in, i, exactly) * weight;
        found.squared_weights += weight * weight;
        if (double_at(type, in.at, i) == 0) found.zeros += weight;
    }
    found.mean /= total;
    for (size_t i = 0; i < in.count; i++) {
        double away = distance(type, in, i, exactly) - found.mean;
        found.squares += away * away * (weights ? double_at('d', weights, i) : 1);
    }
    return found;
}

/* Of at least one value, and ascending if they are integers. The mean is a distance from the
 * middle one. With no weights, each counts once. */
Moments weighted_moments(Numbers values, const uint8_t *weights, double total) {
    return FOR_TYPE(values, moments_of, values, weights, total);
}

/* Picks the positions at `steps` even shares of the weights, and gives each its part of them. */
size_t thin_weights(Numbers weights, size_t steps, int64_t *positions, double *parts) {
    double total = 0, running = double_at('d', weights.at, 0);
    size_t kept = 0, at = 0;
    for (size_t i = 0; i < weights.count; i++) total += double_at('d', weights.at, i);
    for (size_t step = 0; step < steps; step++) {
        double wanted = ((double)step + 0.5) / (double)steps * total;
        while (running <= wanted && at + 1 < weights.count)
            running += double_at('d', weights.at, ++at);
        if (!kept || positions[kept - 1] != (int64_t)at)
            positions[kept] = (int64_t)at, parts[kept++] = 0;
        parts[kept - 1]++;
    }
    for (size_t i = 0; i < kept; i++) parts[i] = parts[i] / (double)steps * total;
    return kept;
}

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
    for (size_t i = 0; i < in.count; i++) {
        double value = double_at(type, in.at, i);
        if (!isfinite(value)) {
            found->non_finite++;
            continue;
        }
        if (value <= least || value >= most) { /* Large integers may be equal only as doubles. */
            if (low == in.count || is_less(type, in.at, i, low)) low = i, least = value;
            if (high == in.count || is_less(type, in.at, high, i)) high = i, most = value;
        }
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
void find_landmarks(Numbers values, double start, double scale, Sightings *found) {
    (void)FOR_TYPE(values, sight, values, start, scale, found);
}
