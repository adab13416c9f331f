/* libFuzzer's entry to the C files that need no Python. The first byte chooses what to run. */
#undef NDEBUG
#include <assert.h>

#include "../tfx_inspect/records/native/native.h"

static int64_t item(Vec vec, size_t index) { return (int64_t)load64(vec.data + index * 8); }
static int64_t last(Vec vec) { return vec.size ? item(vec, vec.size / 8 - 1) : 0; }

/* A copy of exactly this size, so that AddressSanitizer sees a step past either end. */
static void *copy_of(const uint8_t *at, size_t size) { return memcpy(malloc(size), at, size); }

static void check_column(const Column *column, int kind) {
    size_t count = (size_t)(column->plain ? column->plain : last(column->ends));
    assert(!column->plain || !column->rows.size);
    assert(column->rows.size * 2 == column->ends.size);
    for (size_t i = 1; i < column->ends.size / 8; i++)
        assert(item(column->ends, i - 1) <= item(column->ends, i));
    assert(column->values.size == count * (kind == KIND_FLOAT ? 4 : 8));
    assert(column->strings.size == (kind == KIND_BYTES ? count * 8 : 0));
    for (size_t i = 0; i < column->strings.size / 8; i++) {
        int64_t size = item(column->strings, i) - (i ? item(column->strings, i - 1) : 0);
        free(copy_of((const uint8_t *)(uintptr_t)item(column->values, i), (size_t)size));
    }
}

/* Decodes the input twice, with its second half between, so that names and columns are reused. */
static void decode(Span in, bool with_lists) {
    Decoder decoder = {.with_lists = with_lists, .max_names = 80};
    Span half = {in.at + span_size(in) / 2, in.end};
    bool valid = decode_record(&decoder, 0, in);
    for (size_t i = 0; valid && i < decoder.slot_count; i++)
        for (int kind = 0; decoder.slots[i] && kind < KIND_COUNT; kind++)
            check_column(&decoder.slots[i]->columns[kind], kind);
    decode_record(&decoder, 1, half);
    assert(decode_record(&decoder, 2, in) == valid || decoder.too_many_names);
    decoder_free(&decoder);

    Span wanted = {(const uint8_t *)"a", (const uint8_t *)"a" + 1};
    Decoder few = {.with_lists = with_lists, .max_names = 80, .wanted = &wanted, .wanted_count = 1};
    assert(decode_record(&few, 0, in) == valid);
    decode_record(&few, 1, half);
    decoder_free(&few);
}

static void frames(Span in) {
    Vec starts = {0}, sizes = {0};
    for (int64_t found = 0; found >= 0;) {
        size_t position = (size_t)found;
        scan_frames(in, &position, UINT64_MAX, &starts, &sizes);
        assert(position <= span_size(in));
        found = find_header(in, position + 1);
    }
    assert(last(starts) + last(sizes) <= (int64_t)span_size(in));
    free(starts.data);
    free(sizes.data);
}

/* Mutation never finds a valid CRC, so this gives the first header one. */
static void frames_with_any_length(Span in) {
    if (span_size(in) < 12) return;
    uint8_t *data = copy_of(in.at, span_size(in));
    uint32_t crc = masked_crc(data, 8);
    memcpy(data + 8, &crc, 4);
    frames((Span){data, data + span_size(in)});
    free(data);
}

static void text(Span in) {
    Words words = {0};
    int64_t characters;
    string_traits(in, &characters);
    assert(characters >= 0 && characters <= (int64_t)span_size(in));
    int64_t count = split_words(&words, in);
    size_t distinct = words.groups.count;
    assert(split_words(&words, in) == count && words.groups.count == distinct);
    groups_free(&words.groups);
    free(words.codes.data);
    free(words.text.data);
    free(words.ends.data);
    free(words.scratch.data);
}

static void numbers(Span in) {
    size_t count = span_size(in) / 8;
    uint64_t *keys = copy_of(in.at, count * 8);
    int32_t *codes = malloc(count * 4);
    Vec firsts = {0};
    assert(group_keys(keys, count, codes, &firsts));
    for (size_t i = 0; i < count; i++) assert(keys[item(firsts, (size_t)codes[i])] == keys[i]);
    free(firsts.data);
    free(codes);
    free(keys);
}

/* Summarises the bytes as each type of number, and reads the points that come of it. */
static void sort(Span in) {
    uint8_t *copy = copy_of(in.at, span_size(in));
    for (const char *type = "fdq"; *type; type++) {
        Piece piece = {{copy, span_size(in) / (*type == 'f' ? 4 : 8), *type}};
        Figures figures;
        Vec packed = {0};
        Points points;
        summarise(&piece, 1, &figures, &packed);
        if (figures.count) {
            assert(unpack_points((Span){packed.data, packed.data + packed.size}, &points));
            assert(!points.exact || total_weight(points) == (double)figures.count);
            assert(points_distance(points, points) < 1e-9);
        }
        free(packed.data);
    }
    free(copy);
}

int LLVMFuzzerInitialize(int *argc, char ***argv) {
    crc_choose(!getenv("PORTABLE_CRC"));
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size == 0) return 0;
    Span in = {data + 1, data + size};
    switch (data[0]) {
    case 'f': frames(in); break;
    case 'l': frames_with_any_length(in); break;
    case 't': text(in); break;
    case 'n': numbers(in); break;
    case 's': sort(in); break;
    default: decode(in, data[0] & 1);
    }
    return 0;
}
