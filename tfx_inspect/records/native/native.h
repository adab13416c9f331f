/* What the parts of the extension share. Only the module files use Python, so the rest runs
 * without the GIL. kernels_python.py and decode_python.py define the same work in Python. */
#ifndef TFX_INSPECT_NATIVE_H
#define TFX_INSPECT_NATIVE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "The extension assumes a little-endian machine; the Python decoder serves the others."
#endif

/* Left to itself, GCC passes spans through memory, which costs a third of the decoding. */
#ifdef __GNUC__
#define HOT_INLINE inline __attribute__((always_inline))
#else
#define HOT_INLINE inline
#endif

typedef struct {
    const uint8_t *at, *end;
} Span;

static inline size_t span_size(Span span) { return (size_t)(span.end - span.at); }

/* Moves past any decimal digits, and returns how many there were. */
static inline size_t skip_digits(Span *in) {
    const uint8_t *start = in->at;
    while (in->at < in->end && *in->at >= '0' && *in->at <= '9') in->at++;
    return (size_t)(in->at - start);
}

static inline uint32_t load32(const uint8_t *at) {
    uint32_t value;
    memcpy(&value, at, 4);
    return value;
}

static inline uint64_t load64(const uint8_t *at) {
    uint64_t value;
    memcpy(&value, at, 8);
    return value;
}

/* A growing buffer. When memory runs out it sets `failed` and ignores further writes. */
typedef struct {
    uint8_t *data;
    size_t size, capacity;
    bool failed;
} Vec;

static inline bool vec_reserve(Vec *vec, size_t extra) {
    if (vec->capacity - vec->size >= extra) return true;
    size_t capacity = (vec->size + extra) * 2 + 16;
    uint8_t *data = vec->failed ? NULL : realloc(vec->data, capacity);
    if (!data) return !(vec->failed = true);
    vec->data = data;
    vec->capacity = capacity;
    return true;
}

static inline void vec_append(Vec *vec, const void *bytes, size_t size) {
    if (size == 0 || !vec_reserve(vec, size)) return;
    memcpy(vec->data + vec->size, bytes, size);
    vec->size += size;
}

static inline void vec_push32(Vec *vec, int32_t value) { vec_append(vec, &value, 4); }
static inline void vec_push64(Vec *vec, int64_t value) { vec_append(vec, &value, 8); }

/* MurmurHash64A's construction. Different seeds give unrelated hashes. */
static inline uint64_t hash_bytes(const uint8_t *at, size_t size, uint64_t seed) {
    const uint64_t multiplier = 0xc6a4a7935bd1e995ULL;
    uint64_t hash = seed ^ (size * multiplier);
    for (; size >= 8; at += 8, size -= 8) {
        uint64_t word = load64(at) * multiplier;
        hash = (hash ^ (word ^ word >> 47) * multiplier) * multiplier;
    }
    if (size) {
        uint64_t tail = size >= 4 ? load32(at) | (uint64_t)load32(at + size - 4) << 32
                                  : (uint64_t)(at[0] | at[size / 2] << 8 | at[size - 1] << 16);
        tail *= multiplier;
        hash = (hash ^ (tail ^ tail >> 47) * multiplier) * multiplier;
    }
    hash = (hash ^ hash >> 47) * multiplier;
    return hash ^ hash >> 47;
}

/* crc32c.c */
const char *crc_choose(bool allow_hardware);
uint32_t masked_crc(const uint8_t *at, size_t size);

/* frames.c */
enum { FRAME_HEADER = 12, FRAME_FOOTER = 4 };
enum { FRAME_INCOMPLETE, FRAME_BAD_LENGTH, FRAME_BAD_CRC };
int scan_frames(Span data, size_t *position, uint64_t max_size, Vec *starts, Vec *sizes);
int64_t find_header(Span data, size_t position);
uint8_t *write_frame(uint8_t *out, Span payload);

/* splice.c */
typedef struct {
    const Span *keys; /* Of the entries to remove. */
    size_t key_count;
    bool in_lists; /* Feature lists with those keys go too. */
    Vec kept;      /* Room to work in. */
} Splice;
bool splice_record(Span in, Span added, Splice *splice, Vec *out);

/* decode.c */
enum { KIND_NONE, KIND_BYTES, KIND_FLOAT, KIND_INT, KIND_COUNT };

typedef struct {
    /* While entry i is the one value of record i, entries are only counted here. */
    int64_t plain;
    Vec values;  /* float32, int64, or each string's address, so that it is copied once */
    Vec rows;    /* int32: the record of each entry, once they are not plain */
    Vec ends;    /* int64: the count of values up to the end of each such entry */
    Vec strings; /* int64: where each string will end, when they are laid end to end */
} Column;

typedef struct Name {
    Span key;
    uint64_t head, tail; /* The key's first and last bytes, which are all of a short one. */
    bool sequence;
    bool unwanted; /* Its values are checked, but as a rule not stored, and never returned. */
    int32_t last_row;
    struct Name *next; /* One that followed it in a record. */
    size_t number;     /* Its place in `names`. */
    Column columns[KIND_COUNT];
    Vec step_rows, step_counts; /* int32 and int64, for a feature list */
} Name;

enum { RECENT_BITS = 12, MANY_NAMES = 1 << (RECENT_BITS - 1) };

typedef struct {
    bool with_lists, out_of_memory, too_many_names;
    size_t records; /* How many are to come, if that is known. */
    size_t max_names, name_count, slot_count;
    Name **slots, *previous, *recent[1 << RECENT_BITS];
    int32_t row;
    const Span *wanted; /* The keys to return. NULL means all. */
    size_t wanted_count;
    bool row_has_kind;
    Vec names; /* Each Name's address, in order of first appearance. */
} Decoder;

bool decode_record(Decoder *decoder, int32_t row, Span payload);
void decoder_free(Decoder *decoder);

/* strings.c */
enum { TRAIT_INTEGER = 1, TRAIT_DECIMAL = 2, TRAIT_BINARY = 4, TRAIT_INVALID = 8 };
int64_t utf8_length(Span text, bool *binary);
uint8_t string_traits(Span text, int64_t *characters);

/* counting.c */
/* A hash table of keys. The slots are kept small, since new memory costs more than a probe. */
typedef struct {
    int32_t *slots; /* One more than a group's number, so that 0 is a free slot. */
    uint64_t *keys; /* Each group's. There is room for half as many as there are slots. */
    size_t mask, count;
    int shift;
    bool failed;
} Groups;

typedef struct {
    Groups groups;
    Vec codes;      /* int32: the group of each word */
    Vec text, ends; /* each group's word, and int64 ends */
    Vec scratch;
} Words;

void groups_free(Groups *groups);
bool group_keys(const uint64_t *keys, size_t count, int32_t *codes, Vec *firsts);
void repeated_hashes(const Span *runs, size_t run_count, Vec *repeated);
int64_t split_words(Words *words, Span text);
double shortest_double(uint32_t bits);

/* csv.c */
enum { CELL_INTEGER = 1, CELL_DECIMAL = 2, CELL_LONG = 4, CELL_ANY = 8 };

typedef struct {
    int64_t integers, decimals, longest;
} CellTally;

typedef struct {
    uint8_t delimiter;
    Span header;
    size_t width;
    const uint8_t *known; /* For each column, the CELL_ bits of what is only counted. */
    Span *cells;
    CellTally *tallies;
    Vec others; /* int64: the column, line, start and end of each other cell */
    int64_t rows, lines;
    bool ends_cell[256];
} Skim;

size_t skim_rows(Skim *skim, Span text);

/* numbers.c */
typedef struct {
    const uint8_t *at;
    size_t count;
    char type; /* As in Python's struct: 'f', 'd' or 'q', or 'Q' for hashes. */
} Numbers;

enum { GRID_CELLS = 256, CELL_BITS = 14 };

typedef struct {
    size_t lowest, highest, non_finite, count;
    int64_t cells[GRID_CELLS], positions[GRID_CELLS];
    bool seen[1 << CELL_BITS];
} Sightings;

void find_notable(Numbers values, double start, double scale, Sightings *found);

/* points.c */
enum { POINTS_HEADER = 8, EXACT_POINTS = 2048, THINNED_POINTS = 1024, TAIL_POINTS = 128 };

/* A distribution: distinct values in order, and how many numbers each stands for. */
typedef struct {
    Numbers values;
    const uint8_t *weights; /* Doubles, or NULL if all are 1. */
    bool exact, failed;     /* It has failed if memory ran out. */
    uint8_t *memory;        /* What the holder must free, if anything. */
} Points;

/* One point, as a search finds it. `before` is the weight of all lower ones. */
typedef struct {
    double number;
    int64_t whole, position;
    double weight, before;
} Reading;

enum { BY_POSITION, BY_SHARE, BY_VALUE };

Points points_of(Numbers numbers);
Points estimated_points(Numbers numbers);
Points joined_points(const Points *parts, size_t count);
Points thinned_points(Points points);
bool unpack_points(Span packed, Points *points);
void pack_points(Points points, Vec *packed);
double total_weight(Points points);
bool read_points(Points points, int by, Numbers queries, Reading *found);
void commonest_points(Points points, size_t count, int64_t *positions);
double points_distance(Points one, Points other);

/* summary.c */
enum { HIT_IDS = 5, SAMPLED_VALUES = 1 << 16 };

/* A count of records, and the lowest ids among them. INT64_MAX fills the places left over. */
typedef struct {
    int64_t count, ids[HIT_IDS];
} Hits;

/* The records of a column's entries. With no `rows`, of int32, they are 0, 1, 2 and so on. */
typedef struct {
    Span rows, ids;
} Owners;

/* Numbers from one column. With no `offsets`, each entry has one. */
typedef struct {
    Numbers values;
    Span offsets;
    Owners owners;
} Piece;

typedef struct {
    double number;
    int64_t whole, is_whole;
} Value;

/* As FIGURES in summaries.py. */
typedef struct {
    int64_t count, zeros, nan, positive_infinity, negative_infinity;
    double mean, squares, pairs, equal_pairs;
    Value origin, lowest, highest;
    Hits at_lowest, at_highest, non_finite, past_float32;
} Figures;

void summarise(const Piece *pieces, size_t count, Figures *figures, Vec *packed);
void find_records(const Owners *columns, const int64_t *entries, size_t count, size_t *marks,
                  size_t mark, Hits *found);

#endif
