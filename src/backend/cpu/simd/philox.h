// Philox4x32-10 on vectors of counters.
#pragma once

#include "backend/cpu/simd/vector.h"
#include "random/philox.h"

typedef uint32_t words __attribute__((vector_size(VECTOR_BYTES)));
typedef int32_t indices __attribute__((vector_size(VECTOR_BYTES)));
typedef uint64_t word_pairs __attribute__((vector_size(VECTOR_BYTES)));
typedef float singles __attribute__((vector_size(VECTOR_BYTES)));

constexpr int WORDS = VECTOR_BYTES / sizeof(uint32_t);
// Independent vectors in flight, to cover the multiplier's latency.
constexpr int CHAINS = WORDS > 8 ? 2 : 3;

// The 64-bit products of the even lanes.
SPECIALISED singles even_products(word_pairs a, uint32_t multiplier) {
    const word_pairs b = (word_pairs){} + multiplier;
#if defined(__AVX512F__)
    return (singles)_mm512_mul_epu32((__m512i)a, (__m512i)b);
#elif defined(__AVX2__)
    return (singles)_mm256_mul_epu32((__m256i)a, (__m256i)b);
#elif defined(__x86_64__)
    return (singles)_mm_mul_epu32((__m128i)a, (__m128i)b);
#else
    return (singles)((a & 0xffffffff) * b);
#endif
}

// One half of each product, in the order that one shuffle gives: the middle two of each four lanes
// change places. The high halves next meet the low halves of the round before, which lie in just
// that order, so the swap never has to be undone.
SPECIALISED words swapped_products(words a, uint32_t multiplier, const bool high) {
    const singles even = even_products((word_pairs)a, multiplier);
    const singles odd = even_products((word_pairs)a >> 32, multiplier);
    indices picks = {};
    UNROLL
    for (int l = 0; l < WORDS; l++)
        picks[l] = l / 4 * 4 + l % 2 * 2 + high + (l & 2 ? WORDS : 0);
    singles halves = {}; // x86 shuffles floats better
    SHUFFLE(halves, even, odd, picks);
    return (words)halves;
}

// A round has two sides. Each multiplies its word, and hands both halves to the other side.
enum { QUAD_SIDE, ROW_SIDE };
static const uint32_t MULTIPLIERS[2] = {RGD_PHILOX_MULTIPLIER_0, RGD_PHILOX_MULTIPLIER_1};

typedef struct {
    words round[RGD_PHILOX_ROUNDS][2];
} philox_keys;

static inline void expand_seed(uint64_t seed, philox_keys *keys) {
    for (uint32_t round = 0; round < RGD_PHILOX_ROUNDS; round++) {
        keys->round[round][0] = (words){} + ((uint32_t)seed + round * RGD_PHILOX_KEY_STEP_0);
        keys->round[round][1] =
            (words){} + ((uint32_t)(seed >> 32) + round * RGD_PHILOX_KEY_STEP_1);
    }
}

// The quad and the row's low word do not meet until the end of the second round. What each has
// become by then is worked out once, for all that it is paired with.
typedef struct {
    words to_own_side, to_other_side, low;
} opening;

// `neighbour` is the counter's other word that this side meets: the stream, or the row's high word.
SPECIALISED opening open_side(const philox_keys *keys, const int side, words counters,
                              uint32_t neighbour) {
    const uint32_t own = MULTIPLIERS[side], other = MULTIPLIERS[!side];
    const words handed = swapped_products(counters, own, true) ^ neighbour ^ keys->round[0][!side];
    return (opening){swapped_products(handed, other, true), counters * own ^ keys->round[1][!side],
                     handed * other ^ keys->round[2][side]};
}

// Left to itself, the compiler mixes the key in a round later, where the next product waits for it.
SPECIALISED words mixed_now(words low, words key) {
    return (words)in_register((vector)(low ^ key));
}

// The remaining rounds, on CHAINS pairs of openings. Each gives two pairs of words.
SPECIALISED void finish_rounds(const philox_keys *keys, const opening *pairs[CHAINS][2],
                               words firsts[2 * CHAINS], words seconds[2 * CHAINS]) {
    words multiplied[CHAINS][2], waiting[CHAINS][2];
    UNROLL
    for (int s = 0; s < 2 * CHAINS; s++) {
        const int i = s / 2, side = s % 2;
        multiplied[i][side] = pairs[i][side]->to_own_side ^ pairs[i][!side]->to_other_side;
        waiting[i][side] = pairs[i][side]->low;
    }
    UNROLL
    for (int round = 2; round < RGD_PHILOX_ROUNDS; round++) {
        UNROLL
        for (int i = 0; i < CHAINS; i++) {
            const words before[2] = {multiplied[i][0], multiplied[i][1]};
            UNROLL
            for (int side = 0; side < 2; side++) {
                const words from = before[!side];
                const uint32_t multiplier = MULTIPLIERS[!side];
                multiplied[i][side] = swapped_products(from, multiplier, true) ^ waiting[i][side];
                waiting[i][side] = round + 1 < RGD_PHILOX_ROUNDS
                                       ? mixed_now(from * multiplier, keys->round[round + 1][side])
                                       : swapped_products(from, multiplier, false);
            }
        }
    }
    UNROLL
    for (int s = 0; s < 2 * CHAINS; s++)
        firsts[s] = multiplied[s / 2][s % 2], seconds[s] = waiting[s / 2][s % 2];
}
