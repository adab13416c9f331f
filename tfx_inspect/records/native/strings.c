/* What a byte string is: UTF-8 or not, binary or not, a number or not. */
#include "native.h"

#define EACH_BYTE(value) (0x0101010101010101ULL * (value))

/* The count of characters, or -1 if the text is not UTF-8. `binary` tells of bytes 0 to 8. */
int64_t utf8_length(Span text, bool *binary) {
    const uint8_t *at = text.at;
    int64_t characters = 0;
    *binary = false;
    while (at < text.end) {
        if (text.end - at >= 8) {
            uint64_t word = load64(at);
            if (!((word | (word - EACH_BYTE(9))) & EACH_BYTE(0x80))) {
                at += 8;
                characters += 8;
                continue;
            }
        }
        uint8_t lead = *at++;
        characters++;
        if (lead < 0x80) {
            *binary |= lead < 9;
            continue;
        }
        int more = lead >= 0xf0 ? 3 : lead >= 0xe0 ? 2 : 1;
        if (lead < 0xc2 || lead > 0xf4 || text.end - at < more) return -1;
        /* These bounds exclude overlong forms, surrogates, and all past U+10FFFF. */
        uint8_t low = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
        uint8_t high = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;
        for (; more; more--, at++, low = 0x80, high = 0xbf)
            if (*at < low || *at > high) return -1;
    }
    return characters;
}

static bool skip_either(Span *in, uint8_t one, uint8_t other) {
    if (in->at == in->end || (*in->at != one && *in->at != other)) return false;
    in->at++;
    return true;
}

static uint8_t number_trait(Span in) {
    uint8_t trait = TRAIT_INTEGER;
    while (skip_either(&in, ' ', ' ')) {}
    skip_either(&in, '+', '-');
    bool digits = skip_digits(&in);
    if (skip_either(&in, '.', '.')) {
        digits |= skip_digits(&in) > 0;
        trait = TRAIT_DECIMAL;
    }
    if (!digits) return 0;
    if (skip_either(&in, 'e', 'E')) {
        skip_either(&in, '+', '-');
        if (!skip_digits(&in)) return 0;
        trait = TRAIT_DECIMAL;
    }
    while (skip_either(&in, ' ', ' ')) {}
    return in.at == in.end ? trait : 0;
}

uint8_t string_traits(Span text, int64_t *characters) {
    bool binary;
    size_t size = span_size(text);
    /* Most values are a short word, which two overlapping loads cover. */
    if (size >= 4 && size <= 16 && *text.at > '9') {
        uint64_t head = size >= 8 ? load64(text.at) : load32(text.at) * 0x100000001ULL;
        uint64_t tail = size >= 8 ? load64(text.end - 8) : load32(text.end - 4) * 0x100000001ULL;
        *characters = (int64_t)size;
        uint64_t odd = head | tail | (head - EACH_BYTE(9)) | (tail - EACH_BYTE(9));
        if (!(odd & EACH_BYTE(0x80))) return 0;
    }
    *characters = utf8_length(text, &binary);
    if (*characters >= 0) return binary ? TRAIT_BINARY : number_trait(text);
    *characters = 0;
    return TRAIT_INVALID;
}
