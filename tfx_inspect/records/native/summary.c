/* The figures of a stream of numbers, and the records that have or lack a feature. */
#include "numbers.h"

#define NO_HITS ((Hits){0, {INT64_MAX, INT64_MAX, INT64_MAX, INT64_MAX, INT64_MAX}})
#define FLOAT32_EXACT 0x1p24

/* Counts ascending ids, each once. */
typedef struct {
    Hits hits;
    int64_t last;
} Tally;

static HOT_INLINE void note(Tally *tally, int64_t id) {
    if (id == tally->last && tally->hits.count) return;
    if (tally->hits.count < HIT_IDS) tally->hits.ids[tally->hits.count] = id;
    tally->hits.count++, tally->last = id;
}

/* False if the entry has no record. */
static HOT_INLINE bool row_of(const Owners *owners, size_t entry, size_t *row) {
    if (owners->rows.at && entry >= span_size(owners->rows) / 4) return false;
    *row = owners->rows.at ? load32(owners->rows.at + entry * 4) : entry;
    return *row < span_size(owners->ids) / 8;
}

/* With no branch, so that it takes several values at once. */
static HOT_INLINE bool are_finite(char type, Numbers in) {
    uint32_t exponent = type == 'f' ? 0x7f800000 : 0x7ff00000, found = 0;
    for (size_t i = 0; type != 'q' && i < in.count; i++)
        found |= (load32(in.at + (i + 1) * width_of(type) - 4) & exponent) == exponent;
    return !found;
}

/* Appends the finite values as type `to`, and counts the others. Returns the new count. */
static HOT_INLINE size_t gather(char type, Numbers in, char to, uint8_t *out, size_t count,
                                Figures *figures) {
    if (to == type && are_finite(type, in)) {
        if (in.count) memcpy(out + count * width_of(type), in.at, in.count * width_of(type));
        return count + in.count;
    }
    for (size_t i = 0; i < in.count; i++) {
        double value = double_at(type, in.at, i);
        if (type != 'q' && !isfinite(value)) {
            ++*(value > 0   ? &figures->positive_infinity
                : value < 0 ? &figures->negative_infinity
                            : &figures->nan);
        } else if (to == type) {
            memcpy(out + count++ * width_of(type), in.at + i * width_of(type), width_of(type));
        } else {
            memcpy(out + count++ * 8, &value, 8);
        }
    }
    return count;
}

static Value value_at(Numbers numbers, size_t i) {
    bool is_whole = numbers.type == 'q';
    return (Value){double_at(numbers.type, numbers.at, i), is_whole ? integer_at(numbers.at, i) : 0,
                   is_whole};
}

/* Integers are subtracted before they are rounded, unless that could overflow. */
static HOT_INLINE double distance(char type, Numbers in, size_t i, Value origin, bool exactly) {
    if (type == 'q' && exactly)
        return (double)(int64_t)(load64(in.at + i * 8) - (uint64_t)origin.whole);
    return double_at(type, in.at, i) - origin.number;
}

/* Integers must ascend. The mean is a distance from the middle value. */
static HOT_INLINE int take_moments(char type, Numbers in, const uint8_t *weights, Figures *found) {
    bool exactly = type == 'q' && !((load64(in.at + in.count * 8 - 8) - load64(in.at)) >> 63);
    Value origin = found->origin = value_at(in, in.count / 2);
    double mean = 0, squares = 0;
    for (size_t i = 0; i < in.count; i++) {
        mean += distance(type, in, i, origin, exactly) * weight_at(weights, i);
        if (double_at(type, in.at, i) == 0) found->zeros += (int64_t)weight_at(weights, i);
    }
    mean /= (double)found->count;
    for (size_t i = 0; i < in.count; i++) {
        double away = distance(type, in, i, origin, exactly) - mean;
        squares += away * away * weight_at(weights, i);
    }
    found->mean = mean, found->squares = squares;
    return 0;
}

/* Points that are only an estimate leave the moments to the `finite` values themselves. */
static void take_figures(Points points, Numbers finite, Figures *figures) {
    double count = (double)finite.count, equal = 0;
    figures->lowest = value_at(points.values, 0);
    figures->highest = value_at(points.values, points.values.count - 1);
    for (size_t i = 0; i < points.values.count; i++)
        equal += weight_at(points.weights, i) * weight_at(points.weights, i);
    equal -= count;
    if (points.exact) {
        (void)FOR_TYPE(finite.type, take_moments, points.values, points.weights, figures);
    } else {
        (void)FOR_TYPE(finite.type, take_moments, finite, NULL, figures);
        equal -= count * (count / SAMPLED_VALUES - 1);
    }
    figures->pairs = count * (count - 1), figures->equal_pairs = equal > 0 ? equal : 0;
}

enum { AT_LOWEST, AT_HIGHEST, NON_FINITE, PAST_FLOAT32, TALLIES };

static HOT_INLINE int find_hits(char type, const Piece *piece, const Figures *figures,
                                double limit, Tally *tallies) {
    Value low = figures->lowest, high = figures->highest;
    double from = low.number > -limit ? low.number : -limit;
    double to = high.number < limit ? high.number : limit;
    size_t entry = 0, ends = span_size(piece->offsets) / 8, row;
    Numbers in = piece->values;
    for (size_t i = 0; i < in.count; i++) {
        double value = double_at(type, in.at, i = skip_between(type, in, i, from, to));
        if (value > from && value < to) continue;
        while (entry + 1 < ends && load64(piece->offsets.at + entry * 8 + 8) <= i) entry++;
        if (!row_of(&piece->owners, ends ? entry : i, &row)) continue;
        int64_t id = integer_at(piece->owners.ids.at, row);
        int64_t whole = type == 'q' && low.is_whole ? integer_at(in.at, i) : 0;
        if (value == low.number && whole == low.whole) note(&tallies[AT_LOWEST], id);
        if (value == high.number && whole == high.whole) note(&tallies[AT_HIGHEST], id);
        if (!isfinite(value)) note(&tallies[NON_FINITE], id);
        else if (fabs(value) > limit) note(&tallies[PAST_FLOAT32], id);
    }
    return 0;
}

/* The figures of one or more pieces, and their thinned points if any value is finite. Pieces that
 * differ in type are taken as doubles. */
void summarise(const Piece *pieces, size_t count, Figures *figures, Vec *packed) {
    Numbers finite = {NULL, 0, pieces[0].values.type};
    size_t size = 0;
    *figures = (Figures){0};
    for (size_t i = 0; i < count; i++) {
        size += pieces[i].values.count;
        if (pieces[i].values.type != finite.type) finite.type = 'd';
    }
    bool needs_no_copy = count == 1 && FOR_TYPE(finite.type, are_finite, pieces[0].values);
    uint8_t *memory = malloc(needs_no_copy ? 1 : size * width_of(finite.type) + 1);
    if ((packed->failed = !(finite.at = memory))) return;
    if (needs_no_copy) finite = pieces[0].values;
    for (size_t i = 0; !needs_no_copy && i < count; i++)
        finite.count = FOR_TYPE(pieces[i].values.type, gather, pieces[i].values, finite.type,
                                memory, finite.count, figures);
    if ((figures->count = (int64_t)finite.count)) {
        Points points = estimated_points(finite);
        if (!points.failed) take_figures(points, finite, figures);
        pack_points(thinned_points(points), packed);
    }
    free(memory);
    Tally tallies[TALLIES] = {{NO_HITS}, {NO_HITS}, {NO_HITS}, {NO_HITS}};
    double limit = finite.type == 'f' ? FLOAT32_EXACT : INFINITY;
    for (size_t i = 0; i < count; i++)
        if (pieces[i].owners.ids.at)
            (void)FOR_TYPE(pieces[i].values.type, find_hits, &pieces[i], figures, limit, tallies);
    figures->at_lowest = tallies[AT_LOWEST].hits, figures->at_highest = tallies[AT_HIGHEST].hits;
    figures->non_finite = tallies[NON_FINITE].hits;
    figures->past_float32 = tallies[PAST_FLOAT32].hits;
}

/* For each of one feature's columns, gives two Hits: the records in it, and those in none of them.
 * `marks` has an item for each record, and none is yet equal to `mark`. */
void find_records(const Owners *columns, const int64_t *entries, size_t count, size_t *marks,
                  size_t mark, Hits *found) {
    const uint8_t *ids = columns[0].ids.at;
    size_t records = span_size(columns[0].ids) / 8, marked = 0, row;
    for (size_t c = 0; c < count; c++) {
        bool is_full = !columns[c].rows.at && (size_t)entries[c] == records;
        Tally present = {NO_HITS};
        for (size_t entry = 0; entry < (is_full ? HIT_IDS : (size_t)entries[c]); entry++) {
            if (!row_of(&columns[c], entry, &row)) break;
            note(&present, integer_at(ids, row));
            marked += marked < records && marks[row] != mark, marks[row] = mark;
        }
        if (is_full) present.hits.count = (int64_t)(marked = records);
        found[2 * c] = present.hits;
    }
    Tally absent = {NO_HITS};
    for (row = 0; marked < records && row < records && absent.hits.count < HIT_IDS; row++)
        if (marks[row] != mark) note(&absent, integer_at(ids, row));
    absent.hits.count = (int64_t)(records - marked);
    for (size_t c = 0; c < count; c++) found[2 * c + 1] = absent.hits;
}
