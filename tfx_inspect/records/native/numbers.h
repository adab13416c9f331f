/* Reads numbers of any type from memory that need not be aligned. */
#ifndef TFX_INSPECT_NUMBERS_H
#define TFX_INSPECT_NUMBERS_H

#include <math.h>

#include "native.h"

/* A call with a constant type becomes a loop of its own. */
#define FOR_TYPE(type, function, ...)                                                            \
    ((type) == 'f'   ? function('f', __VA_ARGS__)                                                \
     : (type) == 'd' ? function('d', __VA_ARGS__)                                                \
     : (type) == 'q' ? function('q', __VA_ARGS__)                                                \
                     : function('Q', __VA_ARGS__))

static HOT_INLINE size_t width_of(char type) { return type == 'f' ? 4 : 8; }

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

static HOT_INLINE bool is_less(char type, const uint8_t *a, size_t i, const uint8_t *b, size_t j) {
    return type == 'f' || type == 'd' ? double_at(type, a, i) < double_at(type, b, j)
                                      : integer_at(a, i) < integer_at(b, j);
}

/* Skips blocks of float32 that lie strictly between two float32 limits, several values at once.
 * It stops short of the end. */
static HOT_INLINE size_t skip_between(char type, Numbers in, size_t at, double low, double high) {
    enum { BLOCK = 32 };
    for (; type == 'f' && at % BLOCK == 0 && at + BLOCK < in.count; at += BLOCK) {
        float block[BLOCK], from = (float)low, to = (float)high;
        int inside = 0;
        memcpy(block, in.at + at * 4, sizeof block);
        for (int i = 0; i < BLOCK; i++) inside += (block[i] > from) & (block[i] < to);
        if (inside < BLOCK) break;
    }
    return at;
}

static HOT_INLINE double weight_at(const uint8_t *weights, size_t i) {
    return weights ? double_at('d', weights, i) : 1;
}

#endif
