/* Removes and adds map entries of a serialized Example, and leaves every other byte as it is. */
#include "wire.h"

enum { FEATURES = TAG(1, WIRE_SIZED), FEATURE_LISTS = TAG(2, WIRE_SIZED) };
enum { ENTRY = TAG(1, WIRE_SIZED), KEY = TAG(1, WIRE_SIZED) };

/* Passes over one field. `body` is its content, if it is sized. */
static bool next_field(Span *in, uint32_t *tag, Span *body) {
    if (!read_tag(in, tag)) return false;
    return (*tag & 7) == WIRE_SIZED ? read_sized(in, body) : skip_field(in, *tag, 0);
}

static bool has_key(Span entry, const Splice *splice, bool *found) {
    uint32_t tag;
    Span body, key = {entry.at, entry.at};
    while (entry.at < entry.end) {
        if (!next_field(&entry, &tag, &body)) return false;
        if (tag == KEY) key = body;
    }
    *found = false;
    for (size_t i = 0; i < splice->key_count && !*found; i++)
        *found = span_size(splice->keys[i]) == span_size(key) &&
                 !memcmp(splice->keys[i].at, key.at, span_size(key));
    return true;
}

static bool keep_others(Span map, const Splice *splice, Vec *kept) {
    uint32_t tag;
    Span body;
    for (kept->size = 0; map.at < map.end;) {
        const uint8_t *start = map.at;
        bool found = false;
        if (!next_field(&map, &tag, &body)) return false;
        if (tag == ENTRY && !has_key(body, splice, &found)) return false;
        if (!found) vec_append(kept, start, (size_t)(map.at - start));
    }
    return true;
}

static void write_map(Vec *out, uint32_t tag, const Vec *kept, Span added) {
    uint8_t head[11] = {(uint8_t)tag};
    size_t length = 1, size = kept->size + span_size(added);
    for (; size > 0x7f; size >>= 7) head[length++] = (uint8_t)(size | 0x80);
    head[length++] = (uint8_t)size;
    vec_append(out, head, length);
    vec_append(out, kept->data, kept->size);
    vec_append(out, added.at, span_size(added));
}

/* Appends the record to `out`. False if it does not parse. */
bool splice_record(Span in, Span added, Splice *splice, Vec *out) {
    uint32_t tag;
    Span body, none = {in.at, in.at};
    while (in.at < in.end) {
        const uint8_t *start = in.at;
        if (!next_field(&in, &tag, &body)) return false;
        bool is_map = tag == FEATURES || (tag == FEATURE_LISTS && splice->in_lists);
        if (is_map && !keep_others(body, splice, &splice->kept)) return false;
        Span more = tag == FEATURES ? added : none;
        if (is_map && (span_size(more) || splice->kept.size != span_size(body)))
            write_map(out, tag, &splice->kept, more);
        else
            vec_append(out, start, (size_t)(in.at - start));
        if (tag == FEATURES) added = none;
    }
    splice->kept.size = 0;
    if (span_size(added)) write_map(out, FEATURES, &splice->kept, added);
    return true;
}
