/* Reading protobuf's wire format. Each function returns false for malformed input. */
#ifndef TFX_INSPECT_WIRE_H
#define TFX_INSPECT_WIRE_H

#include "native.h"

enum { WIRE_VARINT, WIRE_FIXED64, WIRE_SIZED, WIRE_GROUP, WIRE_GROUP_END, WIRE_FIXED32 };
enum { MAX_NESTING = 100 }; /* As in the protobuf runtimes. */

#define TAG(number, type) ((number) << 3 | (type))

static inline bool read_varint(Span *in, int max_bytes, uint64_t *value) {
    if (in->at < in->end && *in->at < 0x80) {
        *value = *in->at++;
        return true;
    }
    *value = 0;
    for (int i = 0; i < max_bytes && in->at < in->end; i++) {
        uint8_t byte = *in->at++;
        *value |= (uint64_t)(byte & 0x7f) << 7 * i;
        if (byte < 0x80) return true;
    }
    return false;
}

static inline bool read_bytes(Span *in, uint64_t size, Span *body) {
    if (size > span_size(*in)) return false;
    *body = (Span){in->at, in->at + size};
    in->at += size;
    return true;
}

static inline bool read_sized(Span *in, Span *body) {
    uint64_t size;
    return read_varint(in, 5, &size) && read_bytes(in, size, body);
}

static inline bool read_tag(Span *in, uint32_t *tag) {
    uint64_t value;
    if (!read_varint(in, 5, &value)) return false;
    *tag = (uint32_t)value; /* TensorFlow ignores bits past the 32nd. */
    return *tag >> 3 != 0;
}

/* Passes over an unknown field of a message that is `depth` levels down. */
static bool skip_field(Span *in, uint32_t tag, int depth) {
    uint64_t number;
    uint32_t inner;
    Span body;
    switch (tag & 7) {
    case WIRE_VARINT: return read_varint(in, 10, &number);
    case WIRE_FIXED64: return read_bytes(in, 8, &body);
    case WIRE_SIZED: return read_sized(in, &body);
    case WIRE_FIXED32: return read_bytes(in, 4, &body);
    case WIRE_GROUP:
        while (depth < MAX_NESTING && read_tag(in, &inner)) {
            if (inner == tag + 1) return true;
            if (!skip_field(in, inner, depth + 1)) break;
        }
        return false;
    default: return false;
    }
}

#endif
