/* CRC-32C, with the processor's own instruction where it has one. */
#include "native.h"

static uint32_t tables[8][256];

static uint32_t crc_portable(uint32_t crc, const uint8_t *at, size_t size) {
    for (; size >= 8; at += 8, size -= 8) {
        uint64_t word = load64(at) ^ crc;
        crc = 0;
        for (int byte = 0; byte < 8; byte++) crc ^= tables[7 - byte][word >> 8 * byte & 0xff];
    }
    for (; size; at++, size--) crc = crc >> 8 ^ tables[0][(crc ^ *at) & 0xff];
    return crc;
}

#if defined(__GNUC__) && defined(__x86_64__)
#include <cpuid.h>
#include <nmmintrin.h>
#define HARDWARE __attribute__((target("sse4.2")))
#define CRC_WORD(crc, word) (uint32_t) _mm_crc32_u64(crc, word)
#define CRC_BYTE _mm_crc32_u8
static bool has_hardware(void) {
    unsigned eax, ebx, ecx, edx;
    return __get_cpuid(1, &eax, &ebx, &ecx, &edx) && ecx & bit_SSE4_2;
}
#elif defined(__aarch64__) && defined(__ARM_FEATURE_CRC32)
#include <arm_acle.h>
#define HARDWARE
#define CRC_WORD __crc32cd
#define CRC_BYTE __crc32cb
static bool has_hardware(void) { return true; }
#elif defined(__aarch64__) && defined(__linux__) && defined(__GNUC__) && !defined(__clang__)
#include <sys/auxv.h>
#define HARDWARE __attribute__((target("+crc")))
#define CRC_WORD __builtin_aarch64_crc32cx
#define CRC_BYTE __builtin_aarch64_crc32cb
static bool has_hardware(void) { return getauxval(AT_HWCAP) & HWCAP_CRC32; }
#endif

#ifdef HARDWARE
HARDWARE static uint32_t crc_hardware(uint32_t crc, const uint8_t *at, size_t size) {
    for (; size >= 8; at += 8, size -= 8) crc = CRC_WORD(crc, load64(at));
    for (; size; at++, size--) crc = CRC_BYTE(crc, *at);
    return crc;
}
#endif

static uint32_t (*crc_extend)(uint32_t, const uint8_t *, size_t) = crc_portable;

static void fill_tables(void) {
    for (uint32_t byte = 0; byte < 256; byte++) {
        uint32_t crc = byte;
        for (int table = 0; table < 8; table++) {
            for (int bit = 0; bit < 8; bit++) crc = crc >> 1 ^ (crc & 1 ? 0x82f63b78u : 0);
            tables[table][byte] = crc;
        }
    }
}

const char *crc_choose(bool allow_hardware) {
    fill_tables();
    crc_extend = crc_portable;
#ifdef HARDWARE
    if (allow_hardware && has_hardware()) crc_extend = crc_hardware;
#endif
    (void)allow_hardware;
    return crc_extend == crc_portable ? "portable" : "hardware";
}

uint32_t masked_crc(const uint8_t *at, size_t size) {
    uint32_t crc = ~crc_extend(~0u, at, size);
    return (crc >> 15 | crc << 17) + 0xa282ead8u;
}
