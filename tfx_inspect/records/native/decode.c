/* Decodes tf.Example and SequenceExample records into columns, by protobuf's merging rules.
 * A record that does not parse leaves the columns unusable; the caller decodes without it. */
#include "wire.h"

enum { SHORT_BATCH = 1024 };
enum { FIELD_1 = TAG(1, WIRE_SIZED), FIELD_2 = TAG(2, WIRE_SIZED), FIELD_3 = TAG(3, WIRE_SIZED) };

static inline int64_t last64(const Vec *vec) {
    return vec->size ? (int64_t)load64(vec->data + vec->size - 8) : 0;
}

static inline int32_t last_row(const Vec *rows) {
    return rows->size ? (int32_t)load32(rows->data + rows->size - 4) : -1;
}

static inline int64_t value_count(const Column *column, int kind) {
    return (int64_t)(kind == KIND_FLOAT ? column->values.size / 4 : column->values.size / 8);
}

/* Drops the values that no entry holds. */
static void drop_open_values(Column *column, int kind) {
    int64_t count = column->plain ? column->plain : last64(&column->ends);
    if (count >= value_count(column, kind)) return;
    column->values.size = (size_t)count * (kind == KIND_FLOAT ? 4 : 8);
    if (column->strings.size > column->values.size) column->strings.size = column->values.size;
}

static void write_out_plain_entries(Column *column) {
    for (int64_t entry = 0; entry < column->plain; entry++) {
        vec_push32(&column->rows, (int32_t)entry);
        vec_push64(&column->ends, entry + 1);
    }
    column->plain = 0;
}

/* When a key repeats in a record, the last value wins. */
static void drop_row(Name *name, int32_t row) {
    for (int kind = 0; kind < KIND_COUNT; kind++) {
        Column *column = &name->columns[kind];
        write_out_plain_entries(column);
        while (last_row(&column->rows) == row && column->ends.size) {
            column->rows.size -= 4;
            column->ends.size -= 8;
        }
        drop_open_values(column, kind);
    }
    if (last_row(&name->step_rows) == row && name->step_counts.size) {
        name->step_rows.size -= 4;
        name->step_counts.size -= 8;
    }
}

static inline bool name_is(const Name *name, Span key, bool sequence) {
    return span_size(name->key) == span_size(key) && name->sequence == sequence &&
           memcmp(name->key.at, key.at, span_size(key)) == 0;
}

static Name **slot_for(const Decoder *decoder, Span key, bool sequence) {
    /* Seeded by an address, so that no file can be made to collide. */
    size_t at = hash_bytes(key.at, span_size(key), (uintptr_t)decoder->slots);
    for (;; at++) {
        Name **slot = &decoder->slots[at & (decoder->slot_count - 1)];
        if (!*slot || name_is(*slot, key, sequence)) return slot;
    }
}

static bool grow_slots(Decoder *decoder) {
    Name **old = decoder->slots;
    size_t old_count = decoder->slot_count, count = old_count ? old_count * 4 : 256;
    Name **slots = calloc(count, sizeof(Name *));
    if (!slots) return !(decoder->out_of_memory = true);
    decoder->slots = slots;
    decoder->slot_count = count;
    for (size_t i = 0; i < old_count; i++)
        if (old[i]) *slot_for(decoder, old[i]->key, old[i]->sequence) = old[i];
    free(old);
    return true;
}

static bool is_wanted(const Decoder *decoder, Span key) {
    for (size_t i = 0; i < decoder->wanted_count; i++) {
        Span wanted = decoder->wanted[i];
        if (span_size(wanted) == span_size(key) && !memcmp(wanted.at, key.at, span_size(key)))
            return true;
    }
    return !decoder->wanted;
}

static Name *look_up_name(Decoder *decoder, const uint8_t *at, size_t size, bool sequence) {
    Span key = {at, at + size};
    if (decoder->name_count * 4 >= decoder->slot_count && !grow_slots(decoder)) return NULL;
    Name **slot = slot_for(decoder, key, sequence);
    if (*slot) return *slot;
    if (decoder->name_count >= decoder->max_names) {
        decoder->too_many_names = true;
    } else if (!vec_reserve(&decoder->names, sizeof *slot) || !(*slot = malloc(sizeof(Name)))) {
        decoder->out_of_memory = true;
    } else {
        **slot = (Name){.key = key, .sequence = sequence, .last_row = -1};
        (*slot)->unwanted = !is_wanted(decoder, key);
        (*slot)->number = decoder->name_count++;
        vec_append(&decoder->names, slot, sizeof *slot);
    }
    return *slot;
}

/* Finds a name in the cache of those last seen, or else looks it up. */
static HOT_INLINE Name *recent_name(Decoder *decoder, Span key, bool sequence) {
    size_t size = span_size(key);
    uint64_t head = 0, tail = 0;
    if (size >= 8) {
        head = load64(key.at), tail = load64(key.end - 8);
    } else if (size >= 4) {
        head = load32(key.at), tail = load32(key.end - 4);
    } else if (size) {
        head = (uint64_t)(key.at[0] | key.at[size / 2] << 8), tail = key.end[-1];
    }
    uint64_t mixed = (head + size) * 0x9e3779b97f4a7c15ULL ^ tail;
    size_t place = mixed * 0xc6a4a7935bd1e995ULL >> (64 - RECENT_BITS);
    Name *name = decoder->recent[place];
    /* Two names that share a place would otherwise keep turning each other out. */
    if (name && name->tail != tail) name = decoder->recent[place ^ 1];
    if (!name || name->head != head || name->tail != tail || name->sequence != sequence ||
        span_size(name->key) != size || (size > 16 && !name_is(name, key, sequence))) {
        if (!(name = look_up_name(decoder, key.at, size, sequence))) return NULL;
        if (decoder->recent[place]) decoder->recent[place ^ 1] = decoder->recent[place];
        decoder->recent[place] = name;
        name->head = head;
        name->tail = tail;
    }
    return name;
}

/* Thousands of columns do not fit the processor's cache, and waiting for each would take most of
 * the time. The names to come are likely to have the same kind. */
static HOT_INLINE void fetch_ahead(const Decoder *decoder, const Name *name, int kind) {
#ifdef __GNUC__
    Name *const *coming = (Name **)decoder->names.data + name->number;
    if (name->number + 16 >= decoder->name_count) return;
    const Vec *values = &coming[8]->columns[kind].values;
    __builtin_prefetch((const void *)((uintptr_t)values->data + values->size), 1);
    __builtin_prefetch(coming[16], 1);
    __builtin_prefetch(&coming[16]->next);
    __builtin_prefetch(&coming[16]->columns[kind], 1);
    __builtin_prefetch(&coming[16]->columns[kind].rows.size);
#endif
}

/* Past the cache's size, it helps that records tend to have their keys in one order. */
static Name *following_name(Decoder *decoder, Span key, bool sequence, int kind) {
    Name *name = decoder->previous ? decoder->previous->next : NULL;
    if (!name || !name_is(name, key, sequence)) {
        if (!(name = look_up_name(decoder, key.at, span_size(key), sequence))) return NULL;
        if (decoder->previous) decoder->previous->next = name;
    }
    fetch_ahead(decoder, name, kind);
    /* A name in the first record is likely to be in all, and growing so many columns is slow.
     * A vector gets twice the room that it asks for. */
    if (kind >= KIND_FLOAT && !decoder->row && decoder->records <= SHORT_BATCH && !name->unwanted)
        vec_reserve(&name->columns[kind].values, decoder->records * (kind == KIND_FLOAT ? 2 : 4));
    return name;
}

static HOT_INLINE Name *enter_name(Decoder *decoder, Span key, bool sequence, int likely_kind) {
    Name *name = decoder->name_count > MANY_NAMES
                     ? following_name(decoder, key, sequence, likely_kind)
                     : recent_name(decoder, key, sequence);
    if (!name) return NULL;
    if (name->last_row == decoder->row) drop_row(name, decoder->row);
    name->last_row = decoder->row;
    return decoder->previous = name;
}

static inline bool read_int(Span *in, Column *column) {
    uint64_t value;
    if (!read_varint(in, 10, &value)) return false;
    vec_append(&column->values, &value, 8);
    return true;
}

/* A list's sized field: one string, or packed numbers. */
static HOT_INLINE bool read_values(Span body, Column *column, int kind) {
    if (kind == KIND_INT) {
        while (body.at < body.end)
            if (!read_int(&body, column)) return false;
    } else if (kind == KIND_BYTES) {
        vec_push64(&column->values, (int64_t)(uintptr_t)body.at);
        vec_push64(&column->strings, last64(&column->strings) + (int64_t)span_size(body));
    } else if (span_size(body) == 4) {
        vec_append(&column->values, body.at, 4); /* A constant size is one move. */
    } else {
        if (span_size(body) % 4) return false;
        vec_append(&column->values, body.at, span_size(body));
    }
    return true;
}

/* Whether `read_values` would take the field. */
static inline bool values_are_valid(Span body, int kind) {
    uint64_t value;
    while (kind == KIND_INT && body.at < body.end)
        if (!read_varint(&body, 10, &value)) return false;
    return kind != KIND_FLOAT || span_size(body) % 4 == 0;
}

static inline bool read_list(Span in, Column *column, int kind, int depth) {
    uint32_t tag;
    Span body;
    while (in.at < in.end) {
        if (!read_tag(&in, &tag)) return false;
        if (tag == FIELD_1) {
            if (!read_sized(&in, &body) || !read_values(body, column, kind)) return false;
        } else if (kind == KIND_INT && tag == TAG(1, WIRE_VARINT)) {
            if (!read_int(&in, column)) return false;
        } else if (kind == KIND_FLOAT && tag == TAG(1, WIRE_FIXED32)) {
            if (!read_bytes(&in, 4, &body)) return false;
            vec_append(&column->values, body.at, 4);
        } else if (!skip_field(&in, tag, depth)) {
            return false;
        }
    }
    return true;
}

/* Merges a Feature into the open entry: the same kind extends it, and another replaces it. */
static inline bool read_feature(Span in, Name *name, int *kind, int depth) {
    uint32_t tag;
    Span body;
    while (in.at < in.end) {
        if (!read_tag(&in, &tag)) return false;
        if (tag == FIELD_1 || tag == FIELD_2 || tag == FIELD_3) {
            int next = (int)(tag >> 3);
            if (*kind != KIND_NONE && *kind != next) drop_open_values(&name->columns[*kind], *kind);
            *kind = next;
            if (!read_sized(&in, &body) || !read_list(body, &name->columns[next], next, depth + 1))
                return false;
        } else if (!skip_field(&in, tag, depth)) {
            return false;
        }
    }
    return true;
}

static inline void close_entry(Name *name, int kind, int32_t row) {
    Column *column = &name->columns[kind];
    int64_t count = value_count(column, kind);
    if (row == column->plain && count == column->plain + 1 && !column->rows.size) {
        column->plain++;
        return;
    }
    if (column->plain) write_out_plain_entries(column);
    vec_push32(&column->rows, row);
    vec_push64(&column->ends, count);
}

static bool read_steps(Span in, Name *name, int32_t row, int64_t *steps) {
    uint32_t tag;
    Span body;
    while (in.at < in.end) {
        if (!read_tag(&in, &tag)) return false;
        if (tag == FIELD_1) {
            int kind = KIND_NONE;
            if (!read_sized(&in, &body) || !read_feature(body, name, &kind, 4)) return false;
            close_entry(name, kind, row);
            ++*steps;
        } else if (!skip_field(&in, tag, 3)) {
            return false;
        }
    }
    return true;
}

/* Finds a map entry's key, which may come anywhere, and the stretch that holds its values. */
static inline bool read_key(Span in, Span *key, Span *values) {
    uint32_t tag;
    Span body;
    *key = *values = (Span){in.at, in.at};
    while (in.at < in.end) {
        const uint8_t *field = in.at;
        if (!read_tag(&in, &tag)) return false;
        if (tag == FIELD_1) {
            if (!read_sized(&in, key)) return false;
        } else if (tag == FIELD_2) {
            if (!read_sized(&in, &body)) return false;
            *values = (Span){values->at < values->end ? values->at : field, in.at};
        } else if (!skip_field(&in, tag, 2)) {
            return false;
        }
    }
    return true;
}

static bool read_entry(Decoder *decoder, Span entry, bool sequence) {
    uint32_t tag;
    Span key, in, body;
    Name *name;
    int kind = KIND_NONE;
    int64_t steps = 0;
    if (!read_key(entry, &key, &in)) return false;
    if (!(name = enter_name(decoder, key, sequence, KIND_NONE))) return false;
    while (in.at < in.end) {
        if (!read_tag(&in, &tag)) return false;
        if (tag != FIELD_2) {
            if (!skip_field(&in, tag, 2)) return false;
        } else if (!read_sized(&in, &body) ||
                   !(sequence ? read_steps(body, name, decoder->row, &steps)
                              : read_feature(body, name, &kind, 3))) {
            return false;
        }
    }
    if (sequence) {
        vec_push32(&name->step_rows, decoder->row);
        vec_push64(&name->step_counts, steps);
    } else {
        close_entry(name, kind, decoder->row);
        decoder->row_has_kind |= kind != KIND_NONE;
    }
    return true;
}

/* The kind of a short entry that is just a key and one sized field of one list, or KIND_NONE.
 * Nearly all entries are so, and their nested sizes can be checked in one step. */
static inline int kind_if_simple(Span entry, Span *key, Span *field) {
    size_t size = span_size(entry);
    if (size < 8 || size > 127) return KIND_NONE;
    if (entry.at[0] != FIELD_1 || entry.at[1] > size - 8) return KIND_NONE;
    *key = (Span){entry.at + 2, entry.at + 2 + entry.at[1]};
    *field = (Span){key->end + 6, entry.end};
    uint32_t length = (uint32_t)span_size(*field), tag = key->end[2];
    uint32_t wrappers = FIELD_2 | (length + 4) << 8 | tag << 16 | (length + 2) << 24;
    bool simple = load32(key->end) == wrappers && key->end[4] == FIELD_1 && key->end[5] == length;
    return simple && (tag & 0xe7) == WIRE_SIZED ? (int)(tag >> 3) : KIND_NONE;
}

static bool read_map(Decoder *decoder, Span in, bool sequence) {
    uint32_t tag;
    Span entry, key, field;
    while (in.at < in.end) {
        if (!read_tag(&in, &tag)) return false;
        if (tag == FIELD_1) {
            if (!read_sized(&in, &entry)) return false;
            int kind = sequence ? KIND_NONE : kind_if_simple(entry, &key, &field);
            if (kind == KIND_NONE) {
                if (!read_entry(decoder, entry, sequence)) return false;
                continue;
            }
            bool is_only_checked = decoder->wanted && !decoder->wanted_count;
            Name *name = is_only_checked ? NULL : enter_name(decoder, key, false, kind);
            if (!name && !is_only_checked) return false;
            decoder->row_has_kind = true;
            if (!name || name->unwanted) {
                if (!values_are_valid(field, kind)) return false;
                continue;
            }
            if (!read_values(field, &name->columns[kind], kind)) return false;
            close_entry(name, kind, decoder->row);
        } else if (!skip_field(&in, tag, 1)) {
            return false;
        }
    }
    return true;
}

bool decode_record(Decoder *decoder, int32_t row, Span in) {
    uint32_t tag;
    Span body;
    decoder->row = row;
    decoder->row_has_kind = false;
    while (in.at < in.end) {
        if (!read_tag(&in, &tag)) return false;
        if (tag == FIELD_1 || (tag == FIELD_2 && decoder->with_lists)) {
            if (!read_sized(&in, &body) || !read_map(decoder, body, tag == FIELD_2)) return false;
        } else if (!skip_field(&in, tag, 0)) {
            return false;
        }
    }
    return true;
}

static inline void vec_free(Vec *vec) {
    if (vec->data) free(vec->data); /* Most are empty, and there may be millions. */
}

void decoder_free(Decoder *decoder) {
    for (size_t i = 0; i < decoder->name_count; i++) {
        Name *name = ((Name **)decoder->names.data)[i];
        for (Column *column = name->columns; column < name->columns + KIND_COUNT; column++) {
            vec_free(&column->rows);
            vec_free(&column->ends);
            vec_free(&column->values);
            vec_free(&column->strings);
        }
        vec_free(&name->step_rows);
        vec_free(&name->step_counts);
        free(name);
    }
    free(decoder->slots);
    free(decoder->names.data);
}
