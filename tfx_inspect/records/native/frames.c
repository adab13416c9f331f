/* TFRecord framing: an 8-byte length, its CRC, the payload, and its CRC. */
#include "native.h"

enum { HEADER = FRAME_HEADER, FOOTER = FRAME_FOOTER };

static bool header_is_valid(const uint8_t *at) { return masked_crc(at, 8) == load32(at + 8); }

/* Collects intact records from `position`, leaves it at the first other one, and says why. */
int scan_frames(Span data, size_t *position, uint64_t max_size, Vec *starts, Vec *sizes) {
    for (;;) {
        const uint8_t *at = data.at + *position;
        size_t left = span_size(data) - *position;
        if (left < HEADER) return FRAME_INCOMPLETE;
        if (!header_is_valid(at)) return FRAME_BAD_LENGTH;
        uint64_t size = load64(at);
        if (size > max_size || left < HEADER + FOOTER || size > left - HEADER - FOOTER)
            return FRAME_INCOMPLETE;
        if (masked_crc(at + HEADER, size) != load32(at + HEADER + size)) return FRAME_BAD_CRC;
        vec_push64(starts, (int64_t)(*position + HEADER));
        vec_push64(sizes, (int64_t)size);
        *position += HEADER + size + FOOTER;
    }
}

/* The first valid header at or after `position` whose length is under 2^40, or -1. */
int64_t find_header(Span data, size_t position) {
    for (; position + HEADER <= span_size(data); position++) {
        const uint8_t *at = data.at + position;
        /* Testing for a CRC of 0 first makes long runs of zeros quick to pass. */
        if (load64(at) >> 40 == 0 && load32(at + 8) && header_is_valid(at))
            return (int64_t)position;
    }
    return -1;
}

static void store(uint8_t *at, uint64_t value, int bytes) {
    for (int i = 0; i < bytes; i++) at[i] = (uint8_t)(value >> 8 * i);
}

/* Writes one record, and gives where it ends. */
uint8_t *write_frame(uint8_t *out, Span payload) {
    size_t size = span_size(payload);
    store(out, size, 8);
    store(out + 8, masked_crc(out, 8), 4);
    memcpy(out + HEADER, payload.at, size);
    store(out + HEADER + size, masked_crc(payload.at, size), 4);
    return out + HEADER + size + FOOTER;
}
