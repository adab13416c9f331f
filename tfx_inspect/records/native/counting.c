/* The inner loops of counting: grouping equal keys, splitting words, and sorting floats. */
#include "native.h"

/* Only the top bits of a product depend on all of the key. */
static inline size_t home_of(const Groups *groups, uint64_t key) {
    return (size_t)(key * 0x9e3779b97f4a7c15ULL >> groups->shift);
}

static inline int32_t *slot_for(const Groups *groups, uint64_t key) {
    for (size_t at = home_of(groups, key);; at++) {
        int32_t *slot = &groups->slots[at & groups->mask];
        if (!*slot || groups->keys[*slot - 1] == key) return slot;
    }
}

static bool grow(Groups *groups) {
    size_t count = groups->slots ? (groups->mask + 1) * 4 : 1024;
    uint64_t *keys = groups->failed ? NULL : realloc(groups->keys, count / 2 * sizeof *keys);
    if (keys) groups->keys = keys;
    int32_t *slots = keys ? calloc(count, sizeof *slots) : NULL;
    if (!slots) return !(groups->failed = true);
    /* A fresh page that is read before it is written faults twice. */
    for (size_t at = 0; at < count; at += 1024) ((volatile int32_t *)slots)[at] = 0;
    groups->shift = groups->slots ? groups->shift - 2 : 64 - 10;
    free(groups->slots);
    groups->slots = slots;
    groups->mask = count - 1;
    for (size_t group = 0; group < groups->count; group++)
        *slot_for(groups, keys[group]) = (int32_t)group + 1;
    return true;
}

void groups_free(Groups *groups) {
    free(groups->slots);
    free(groups->keys);
}

/* Groups are numbered in order of first appearance. */
static inline int32_t group_of(Groups *groups, uint64_t key, bool *is_new) {
    *is_new = false;
    if (groups->count * 2 >= groups->mask && !grow(groups)) return 0;
    int32_t *slot = slot_for(groups, key);
    if (!*slot) {
        groups->keys[groups->count] = key;
        *slot = (int32_t)++groups->count;
        *is_new = true;
    }
    return *slot - 1;
}

bool group_keys(const uint64_t *keys, size_t count, int32_t *codes, Vec *firsts) {
    Groups groups = {0};
    bool is_new;
    for (size_t i = 0; i < count; i++) {
#ifdef __GNUC__
        if (groups.mask > 1 << 14 && i + 16 < count) /* The table has outgrown the cache. */
            __builtin_prefetch(&groups.slots[home_of(&groups, keys[i + 16])]);
#endif
        codes[i] = group_of(&groups, keys[i], &is_new);
        if (is_new) vec_push64(firsts, (int64_t)i);
    }
    groups_free(&groups);
    return !groups.failed;
}

/* Appends each hash that an earlier one equals. It first deals them into parts by their top bits,
 * so that the table of each part fits the processor's cache. */
void repeated_hashes(const Span *runs, size_t run_count, Vec *repeated) {
    enum { BITS = 9, PARTS = 1 << BITS };
    size_t ends[PARTS] = {0}, total = 0;
    for (const Span *run = runs; run < runs + run_count; run++)
        for (size_t i = 0; i < span_size(*run) / 8; i++)
            ends[load64(run->at + i * 8) >> (64 - BITS)]++;
    for (size_t part = 0; part < PARTS; part++)
        total += ends[part], ends[part] = total - ends[part];
    uint64_t *dealt = malloc(total * 8 + 1);
    if ((repeated->failed = !dealt)) return;
    for (const Span *run = runs; run < runs + run_count; run++)
        for (size_t i = 0; i < span_size(*run) / 8; i++) {
            uint64_t hash = load64(run->at + i * 8);
            dealt[ends[hash >> (64 - BITS)]++] = hash;
        }
    Groups groups = {0};
    bool is_new;
    for (size_t part = 0, i = 0; part < PARTS; part++) {
        if (groups.count) memset(groups.slots, 0, (groups.mask + 1) * sizeof *groups.slots);
        for (groups.count = 0; i < ends[part]; i++)
            if (group_of(&groups, dealt[i], &is_new), !is_new) vec_append(repeated, &dealt[i], 8);
    }
    repeated->failed |= groups.failed;
    groups_free(&groups), free(dealt);
}

/* The byte in lower case, or 0 if it ends a word. Python looks into non-ASCII runs later. */
static inline uint8_t word_byte(uint8_t byte) {
    bool upper = (uint8_t)(byte - 'A') < 26;
    bool other = ((uint8_t)(byte - 'a') < 26) | ((uint8_t)(byte - '0') < 10) | (byte == '_') |
                 (byte >= 0x80);
    return (uint8_t)((byte | upper << 5) * (upper | other));
}

/* Where each word starts and ends. No branch depends on the text, so none is mispredicted. */
static size_t find_edges(const uint8_t *folded, size_t size, uint32_t *edges) {
    size_t count = 0;
    bool was_inside = false;
    for (size_t i = 0; i <= size; i++) {
        bool inside = folded[i] != 0;
        edges[count] = (uint32_t)i;
        count += inside != was_inside;
        was_inside = inside;
    }
    return count;
}

/* Adds the words of a text, and returns how many it has. */
int64_t split_words(Words *words, Span text) {
    size_t size = span_size(text);
    bool is_new;
    if (!vec_reserve(&words->scratch, 5 * size + 16)) return 0;
    uint32_t *edges = (uint32_t *)words->scratch.data;
    uint8_t *folded = (uint8_t *)(edges + size + 2);
    for (size_t i = 0; i < size; i++) folded[i] = word_byte(text.at[i]);
    memset(folded + size, 0, 8);
    size_t count = find_edges(folded, size, edges) / 2;
    if (!count || !vec_reserve(&words->codes, 4 * count)) return 0;
    int32_t *codes = (int32_t *)(words->codes.data + words->codes.size);
    words->codes.size += 4 * count;
    for (size_t word = 0; word < count; word++) {
        const uint8_t *at = folded + edges[2 * word];
        size_t length = edges[2 * word + 1] - edges[2 * word];
        /* A word of up to 8 bytes is its own key. No word starts with byte 0, as a hash does. */
        uint64_t key = length <= 8 ? load64(at) & ~0ULL >> (64 - 8 * length)
                                   : hash_bytes(at, length, 0) << 8;
        codes[word] = group_of(&words->groups, key, &is_new);
        if (is_new) {
            vec_append(&words->text, at, length);
            vec_push64(&words->ends, (int64_t)words->text.size);
        }
    }
    return (int64_t)count;
}
