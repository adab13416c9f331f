/* Distributions of numbers: made, joined, thinned, packed and read. */
#include "numbers.h"

#define SIGN (1ULL << 63)

/* No points yet, and room for so many. */
static Points new_points(char type, size_t room, bool exact) {
    uint8_t *memory = malloc(room * 16 + 1);
    return (Points){{memory, 0, type}, memory ? memory + room * 8 : NULL, exact, !memory, memory};
}

/* Adds a value that is no lower than the last. */
static HOT_INLINE void push(char type, Points *out, const uint8_t *value, double weight) {
    double *weights = (double *)out->weights;
    size_t count = out->values.count;
    if (count && !is_less(type, out->memory, count - 1, value, 0)) {
        weights[count - 1] += weight;
        /* Equal values differ at most in the sign of zero, and then 0.0 stands for both. */
        out->memory[count * width_of(type) - 1] &= value[width_of(type) - 1];
        return;
    }
    memcpy(out->memory + count * width_of(type), value, width_of(type));
    weights[out->values.count++] = weight;
}

static void push_from(Points *out, Points in, size_t i, double weight) {
    push(in.values.type, out, in.values.at + i * width_of(in.values.type), weight);
}

/* Keys are in the order of their numbers. A float32 is in the upper half of `bits`. */
static HOT_INLINE uint64_t key_at(char type, const uint8_t *at, size_t i) {
    uint64_t bits = type == 'f' ? (uint64_t)load32(at + i * 4) << 32 : load64(at + i * 8);
    bits ^= type == 'q' ? SIGN : (0 - (bits >> 63)) | SIGN;
    return type == 'f' ? bits >> 32 : bits;
}

static HOT_INLINE uint64_t bits_of(char type, uint64_t key) {
    if (type == 'f') key <<= 32;
    key ^= type == 'q' ? SIGN : ((key >> 63) - 1) | SIGN;
    return type == 'f' ? key >> 32 : key;
}

enum { MOST_BITS = 11, FEW_KEYS = 40 };

/* A radix sort of keys that lie within 32 bits above `low`. They move as halves, within `spare`,
 * and one read counts the digits for all passes. The result is in `keys`. */
static void sort_narrow_keys(uint64_t *keys, uint32_t *spare, size_t count, uint64_t low,
                             int width) {
    int passes = count < 1 << MOST_BITS ? (width + 7) / 8 : (width + MOST_BITS - 1) / MOST_BITS;
    int bits = (width + passes - 1) / passes;
    uint32_t mask = (1u << bits) - 1, next[3 << MOST_BITS], *from = spare, *to = spare + count;
    memset(next, 0, ((size_t)passes << bits) * sizeof *next);
    for (size_t i = 0; i < count; i++) {
        uint32_t key = from[i] = (uint32_t)(keys[i] - low);
        for (int pass = 0; pass < passes; pass++)
            next[pass << bits | (key >> pass * bits & mask)]++;
    }
    if (passes == 1) { /* Each digit is a whole key, so its count says all. */
        for (uint32_t digit = 0; digit <= mask; digit++)
            for (uint32_t left = next[digit]; left; left--) *keys++ = low + digit;
        return;
    }
    for (int pass = 0; pass < passes; pass++) {
        uint32_t *own = next + (pass << bits), *filled = to;
        for (uint32_t digit = 0, position = 0; digit <= mask; digit++)
            position += own[digit], own[digit] = position - own[digit];
        for (size_t i = 0; i < count; i++) to[own[from[i] >> pass * bits & mask]++] = from[i];
        to = from, from = filled;
    }
    for (size_t i = 0; i < count; i++) keys[i] = low + from[i];
}

/* A radix sort, over the bits in which the keys differ. It returns `keys` or `spare`. */
static uint64_t *sorted_keys(uint64_t *keys, uint64_t *spare, size_t count) {
    uint64_t low = UINT64_MAX, high = 0;
    if (count <= FEW_KEYS) {
        for (size_t i = 0, at; i < count; spare[at] = keys[i++])
            for (at = i; at && spare[at - 1] > keys[i]; at--) spare[at] = spare[at - 1];
        return spare;
    }
    for (size_t i = 0; i < count; i++) {
        low = keys[i] < low ? keys[i] : low;
        high = keys[i] > high ? keys[i] : high;
    }
    int width = 0, bits = count < 1 << MOST_BITS ? 8 : MOST_BITS;
    while (width < 64 && (high - low) >> width) width++;
    if (width && width <= 32 && count <= UINT32_MAX)
        return sort_narrow_keys(keys, (uint32_t *)spare, count, low, width), keys;
    size_t mask = ((size_t)1 << bits) - 1, next[1 << MOST_BITS];
    for (int shift = 0; shift < width; shift += bits) {
        memset(next, 0, (mask + 1) * sizeof *next);
        for (size_t i = 0; i < count; i++) next[(keys[i] - low) >> shift & mask]++;
        for (size_t digit = 0, position = 0; digit <= mask; digit++)
            position += next[digit], next[digit] = position - next[digit];
        for (size_t i = 0; i < count; i++) spare[next[(keys[i] - low) >> shift & mask]++] = keys[i];
        uint64_t *filled = spare;
        spare = keys, keys = filled;
    }
    return keys;
}

/* The keys are sorted in the points' own memory. No point overtakes the key that it comes from. */
static HOT_INLINE Points counted(char type, Numbers in) {
    Points out = new_points(type, in.count, true);
    if (out.failed) return out;
    uint64_t *keys = (uint64_t *)out.memory;
    for (size_t i = 0; i < in.count; i++) keys[i] = key_at(type, in.at, i);
    const uint8_t *sorted = (const uint8_t *)sorted_keys(keys, keys + in.count, in.count);
    for (size_t start = 0, end = 0; start < in.count; start = end) {
        uint64_t key = load64(sorted + start * 8), bits = bits_of(type, key);
        while (end < in.count && load64(sorted + end * 8) == key) end++;
        push(type, &out, (const uint8_t *)&bits, (double)(int64_t)(end - start));
    }
    return out;
}

/* The exact distribution of finite numbers. */
Points points_of(Numbers numbers) { return FOR_TYPE(numbers.type, counted, numbers); }

static HOT_INLINE int keep_tails(char type, Numbers in, double low, double high, Vec *tails) {
    for (size_t i = 0; i < in.count; i++) {
        double value = double_at(type, in.at, i = skip_between(type, in, i, low, high));
        if (value <= low || value >= high)
            vec_append(tails, in.at + i * width_of(type), width_of(type));
    }
    return 0;
}

/* As `points_of`. But very many distinct floats, as embeddings have, are known from a sample and
 * their true tails: sorting them all would take most of a scan, and they are thinned anyway. */
Points estimated_points(Numbers in) {
    enum { TAIL = 64 }; /* Each stands for at least 8, so far more than TAIL_POINTS lie beyond. */
    if (in.type == 'q' || in.count < 8 * SAMPLED_VALUES) return points_of(in);
    size_t width = width_of(in.type);
    Vec some = {0};
    /* Multiples of the golden ratio spread evenly, and keep step with no pattern in the data. */
    for (int i = 0; i < SAMPLED_VALUES; i++) {
        volatile double turns = i * 0.6180339887498949; /* It is rounded before it is used. */
        double share = turns - (int)turns;
        vec_append(&some, in.at + (size_t)(share * (double)in.count) * width, width);
    }
    Points sample = points_of((Numbers){some.data, some.size / width, in.type});
    size_t last = sample.values.count - 1 - TAIL;
    if (sample.values.count < SAMPLED_VALUES / 2)
        return free(some.data), free(sample.memory), points_of(in);
    double low = double_at(in.type, sample.memory, TAIL), inner = 0;
    some.size = 0;
    (void)FOR_TYPE(in.type, keep_tails, in, low, double_at(in.type, sample.memory, last), &some);
    Points parts[2] = {sample, points_of((Numbers){some.data, some.size / width, in.type})};
    double *weights = (double *)sample.weights;
    for (size_t i = TAIL + 1; i < last; i++) inner += weights[i];
    double scale = (double)(in.count - some.size / width) / inner;
    for (size_t i = TAIL + 1; i < last; i++) weights[i] *= scale;
    parts[0] = (Points){{sample.memory + (TAIL + 1) * width, last - TAIL - 1, in.type},
                        (const uint8_t *)(weights + TAIL + 1), false, some.failed, NULL};
    Points whole = joined_points(parts, 2);
    free(some.data), free(sample.memory), free(parts[1].memory);
    return whole;
}

static HOT_INLINE int interleave(char type, Points a, Points b, Points *out) {
    size_t i = 0, j = 0, width = width_of(type);
    while (i < a.values.count && j < b.values.count) {
        bool is_b = is_less(type, b.values.at, j, a.values.at, i);
        double weights[2] = {weight_at(a.weights, i), weight_at(b.weights, j)};
        const uint8_t *values[2] = {a.values.at + i * width, b.values.at + j * width};
        push(type, out, values[is_b], weights[is_b]);
        i += !is_b, j += is_b;
    }
    for (; i < a.values.count; i++) push_from(out, a, i, weight_at(a.weights, i));
    for (; j < b.values.count; j++) push_from(out, b, j, weight_at(b.weights, j));
    return 0;
}

/* The points as doubles. It frees those given. */
static Points widened(Points in) {
    Points out = new_points('d', in.values.count, in.exact);
    for (size_t i = 0; !out.failed && i < in.values.count; i++) {
        double value = double_at(in.values.type, in.values.at, i);
        push('d', &out, (const uint8_t *)&value, weight_at(in.weights, i));
    }
    out.failed |= in.failed;
    return free(in.memory), out;
}

/* One or more distributions as one. The parts stay their holder's to free. */
Points joined_points(const Points *parts, size_t count) {
    Points a = parts[0], b;
    if (count == 1) return a.memory = NULL, a;
    a = joined_points(parts, count / 2), b = joined_points(parts + count / 2, count - count / 2);
    if (a.values.type != b.values.type) a = widened(a), b = widened(b);
    Points out = new_points(a.values.type, a.values.count + b.values.count, a.exact && b.exact);
    if (!(out.failed |= a.failed || b.failed))
        (void)FOR_TYPE(a.values.type, interleave, a, b, &out);
    return free(a.memory), free(b.memory), out;
}

/* Past EXACT_POINTS: the tails, and values at even shares between them. It frees those given. */
Points thinned_points(Points in) {
    if (in.values.count <= EXACT_POINTS) return in;
    Points out = new_points(in.values.type, THINNED_POINTS + 2 * TAIL_POINTS, false);
    if ((out.failed |= in.failed)) return free(in.memory), out;
    size_t at = TAIL_POINTS, end = in.values.count - TAIL_POINTS;
    double total = 0, running = weight_at(in.weights, at), *weights = (double *)out.weights;
    for (size_t i = at; i < end; i++) total += weight_at(in.weights, i);
    for (size_t i = 0; i < at; i++) push_from(&out, in, i, weight_at(in.weights, i));
    for (int step = 0; step < THINNED_POINTS; step++) {
        double wanted = (step + 0.5) / THINNED_POINTS * total;
        while (running <= wanted && at + 1 < end) running += weight_at(in.weights, ++at);
        push_from(&out, in, at, 1);
    }
    for (size_t i = TAIL_POINTS; i < out.values.count; i++)
        weights[i] = weights[i] / THINNED_POINTS * total;
    for (; end < in.values.count; end++) push_from(&out, in, end, weight_at(in.weights, end));
    return free(in.memory), out;
}

/* Writes the form that summaries.py describes, and frees the points. */
void pack_points(Points points, Vec *packed) {
    size_t count = points.values.count, size = count * width_of(points.values.type), ones = 0;
    while (ones < count && weight_at(points.weights, ones) == 1) ones++;
    uint8_t header[POINTS_HEADER] = {(uint8_t)points.values.type, points.exact, ones < count};
    packed->capacity = POINTS_HEADER + size + (ones < count ? count * 8 : 0);
    packed->failed = points.failed || !(packed->data = malloc(packed->capacity));
    if (!packed->failed) {
        vec_append(packed, header, sizeof header);
        vec_append(packed, points.weights, ones < count ? count * 8 : 0);
        vec_append(packed, points.values.at, size);
    }
    free(points.memory);
}

bool unpack_points(Span packed, Points *points) {
    if (span_size(packed) <= POINTS_HEADER) return false;
    char type = (char)packed.at[0];
    size_t weight = packed.at[2] ? 8 : 0;
    size_t count = (span_size(packed) - POINTS_HEADER) / (width_of(type) + weight);
    const uint8_t *body = packed.at + POINTS_HEADER;
    *points = (Points){{body + count * weight, count, type}, weight ? body : NULL, packed.at[1]};
    return count && (type == 'f' || type == 'd' || type == 'q');
}

double total_weight(Points points) {
    double total = points.weights ? 0 : (double)points.values.count;
    for (size_t i = 0; points.weights && i < points.values.count; i++)
        total += double_at('d', points.weights, i);
    return total;
}

/* The weight of the points before a position. */
static HOT_INLINE double before(const double *running, size_t at) {
    return running ? running[at] : (double)(int64_t)at;
}

/* Finds the point at each position or share, or the first that is not below each value. Past the
 * end it gives the last value, with no weight. Returns false if memory ran out. */
bool read_points(Points points, int by, Numbers queries, Reading *found) {
    Numbers values = points.values;
    double *running = points.weights ? malloc((values.count + 1) * 8) : NULL;
    if (points.weights && !running) return false;
    for (size_t i = 0; running && i <= values.count; i++)
        running[i] = i ? running[i - 1] + double_at('d', points.weights, i - 1) : 0;
    for (size_t q = 0; q < queries.count; q++) {
        double query = double_at('d', queries.at, q), share = query * before(running, values.count);
        size_t at = 0, end = values.count - (by == BY_SHARE);
        if (by == BY_POSITION) at = !(query > 0) ? 0 : query < (double)end ? (size_t)query : end;
        while (by != BY_POSITION && at < end) {
            size_t middle = (at + end) / 2;
            bool is_before = by == BY_SHARE ? before(running, middle + 1) <= share
                                            : double_at(values.type, values.at, middle) < query;
            at = is_before ? middle + 1 : at, end = is_before ? end : middle;
        }
        size_t nearest = at - (at == values.count);
        double weight = at == nearest ? weight_at(points.weights, at) : 0;
        found[q] = (Reading){double_at(values.type, values.at, nearest),
                             values.type == 'q' ? integer_at(values.at, nearest) : 0, (int64_t)at,
                             weight, before(running, at)};
    }
    return free(running), true;
}

/* The positions of the heaviest points. Ties go to the lower value, and the count of points fills
 * the places left over. */
void commonest_points(Points points, size_t count, int64_t *positions) {
    size_t kept = 0, size = points.values.count;
    for (size_t i = 0; i < size && (points.weights || i < count); i++) {
        double weight = weight_at(points.weights, i);
        size_t at = kept;
        for (; at && weight_at(points.weights, (size_t)positions[at - 1]) < weight; at--)
            if (at < count) positions[at] = positions[at - 1];
        if (at < count) positions[at] = (int64_t)i;
        kept += kept < count;
    }
    while (kept < count) positions[kept++] = (int64_t)size;
}

/* Kolmogorov and Smirnov's distance: the widest gap between the cumulative shares. */
double points_distance(Points a, Points b) {
    double scale_a = 1 / total_weight(a), scale_b = 1 / total_weight(b), gap = 0, widest = 0;
    bool are_whole = a.values.type == 'q' && b.values.type == 'q';
    for (size_t i = 0, j = 0; i < a.values.count && j < b.values.count;) {
        double x = double_at(a.values.type, a.values.at, i);
        double y = double_at(b.values.type, b.values.at, j);
        bool takes_a = are_whole ? !is_less('q', b.values.at, j, a.values.at, i) : !(y < x);
        bool takes_b = are_whole ? !is_less('q', a.values.at, i, b.values.at, j) : !(x < y);
        gap += takes_a * weight_at(a.weights, i) * scale_a;
        gap -= takes_b * weight_at(b.weights, j) * scale_b;
        i += takes_a, j += takes_b;
        widest = fabs(gap) > widest ? fabs(gap) : widest;
    }
    return widest;
}
