// The vectors of the instruction set being built, in the compiler's vector extensions. The build
// defines REAL, BF16 as 1 if that is what samples are kept in, and VARIANT as this copy's name.
//
// A file that defines NARROW_VECTORS gets at most 32 bytes. On short rows wider ones are partly
// empty, nearly always straddle two cache lines, and take longer to sum or to transpose.
#pragma once

#include "base/bf16.h"

#include <string.h>

#ifdef __x86_64__
#include <immintrin.h>
#endif

#if defined(__AVX512F__) && !defined(NARROW_VECTORS)
#define VECTOR_BYTES 64
#elif defined(__AVX2__)
#define VECTOR_BYTES 32
#else
#define VECTOR_BYTES 16
#endif

#ifdef __AVX512F__
constexpr int REGISTERS = 32;
#else
constexpr int REGISTERS = 16;
#endif

#define JOIN_EXPANDED(a, b) a##_##b
#define JOIN(a, b) JOIN_EXPANDED(a, b)
#define IN_VARIANT(name) JOIN(VARIANT, name)

// For functions whose constant arguments shape their loops.
#define SPECIALISED static inline __attribute__((always_inline))

// Unrolled whole, a loop over single values is vectorised as several chains that interleave.
#define UNROLL_LANES _Pragma("GCC unroll 128")

typedef REAL real;
typedef real vector __attribute__((vector_size(VECTOR_BYTES), may_alias));
typedef typeof(_Generic((real)0, float: (int32_t)0, double: (int64_t)0)) lane_index;
typedef lane_index lane_mask __attribute__((vector_size(VECTOR_BYTES)));

constexpr int LANES = VECTOR_BYTES / sizeof(real);
constexpr int LINE = 64 / sizeof(real);

SPECIALISED vector load(const real *from) {
    vector value;
    memcpy(&value, from, sizeof value);
    return value;
}

SPECIALISED void store(real *to, vector value) {
    memcpy(to, &value, sizeof value);
}

#if BF16
typedef rgd_bf16 sample;

SPECIALISED real widen(sample value) {
    return rgd_from_bf16(value);
}

SPECIALISED sample narrow(float value) {
    return rgd_to_bf16(value);
}

SPECIALISED vector load_samples(const sample *from) {
#if VECTOR_BYTES == 64
    return (vector)_mm512_slli_epi32(
        _mm512_cvtepu16_epi32(_mm256_loadu_si256((const __m256i *)from)), 16);
#elif defined(__AVX2__)
    // A broadcast is free with the load, and then no shuffle crosses the halves. Index -1 gives
    // zero.
    const __m256i both = _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)from));
    const __m256i bytes = _mm256_setr_epi16(-1, 0x0100, -1, 0x0302, -1, 0x0504, -1, 0x0706, -1,
                                            0x0908, -1, 0x0b0a, -1, 0x0d0c, -1, 0x0f0e);
    return (vector)_mm256_shuffle_epi8(both, bytes);
#else
    return (vector){widen(from[0]), widen(from[1]), widen(from[2]), widen(from[3])};
#endif
}
#else
typedef real sample;

SPECIALISED real widen(sample value) {
    return value;
}

SPECIALISED sample narrow(float value) {
    return value;
}

SPECIALISED vector load_samples(const sample *from) {
    return load(from);
}
#endif

// A vector's lanes in f64. Compilers handle a vector wider than the hardware's very badly.
typedef double doubles __attribute__((vector_size(VECTOR_BYTES)));
constexpr int PARTS = sizeof(double) / sizeof(real);
constexpr int PART_LANES = LANES / PARTS;
typedef struct {
    doubles part[PARTS];
} wide_vector;

SPECIALISED doubles widen_part(vector value, int part) {
#if VECTOR_BYTES == 64 // the compiler would take it a few lanes at a time, through the stack
    if (PARTS == 2)
        return _mm512_cvtps_pd(part ? _mm512_extractf32x8_ps((__m512)value, 1)
                                    : _mm512_castps512_ps256((__m512)value));
#elif VECTOR_BYTES == 32
    if (PARTS == 2)
        return _mm256_cvtps_pd(part ? _mm256_extractf128_ps((__m256)value, 1)
                                    : _mm256_castps256_ps128((__m256)value));
#endif
    real __attribute__((vector_size(PART_LANES * sizeof(real)))) piece;
    memcpy(&piece, (const real *)&value + part * PART_LANES, sizeof piece);
    return __builtin_convertvector(piece, doubles);
}

// Loads it once, where the compiler would fold a load into each instruction that uses it.
SPECIALISED vector in_register(vector value) {
#ifdef __x86_64__
    __asm__("" : "+v"(value));
#endif
    return value;
}

// Lane l of the result is lane picks[l] of a and b laid end to end. The picks must be constants.
#ifdef __clang__
#define SHUFFLE(result, a, b, picks)                                                               \
    UNROLL                                                                                         \
    for (int l = 0, lanes = sizeof(a) / sizeof((a)[0]); l < (int)(sizeof(a) / sizeof((a)[0]));     \
         l++)                                                                                      \
    (result)[l] = (picks)[l] < lanes ? (a)[(picks)[l]] : (b)[(picks)[l] - lanes]
#else
#define SHUFFLE(result, a, b, picks) (result) = __builtin_shuffle(a, b, picks)
#endif

// Deals the lanes of a and b out again: a's land where the bit `distance` is clear, and b's where
// it is set. Neighbouring floats are zipped rather than swapped, which takes half the instructions.
SPECIALISED void exchange(vector *a, vector *b, int distance) {
    const bool zip = distance == 1 && sizeof(real) == 4;
    lane_mask low = {}, high = {};
    UNROLL
    for (int l = 0; l < LANES; l++) {
        low[l] = (zip ? l / 4 * 4 + l % 4 / 2 : l & ~distance) + (l & distance ? LANES : 0);
        high[l] = low[l] + (zip ? 2 : distance);
    }
    const vector first = *a, second = *b;
    SHUFFLE(*a, first, second, low);
    SHUFFLE(*b, first, second, high);
}

// The first LANES entries of LANES rows.
SPECIALISED void transpose(const sample *x, const int64_t *offsets, const int pitch, vector *to) {
    vector square[LANES];
#if VECTOR_BYTES == 32 && !BF16 // the loads exchange the halves, which spares the shufflers
    const int levels = __builtin_ctz(LANES / 2);
    UNROLL
    for (int i = 0; i < LANES / 2; i++) {
        const __m128i *low = (const __m128i *)(x + offsets[i]),
                      *high = (const __m128i *)(x + offsets[i + LANES / 2]);
        square[i] = in_register((vector)_mm256_loadu2_m128i(high, low));
        square[i + LANES / 2] = in_register((vector)_mm256_loadu2_m128i(high + 1, low + 1));
    }
#else
    const int levels = __builtin_ctz(LANES);
    UNROLL
    for (int i = 0; i < LANES; i++)
        square[i] = load_samples(x + offsets[i]);
#endif
    UNROLL
    for (int level = 0; level < levels; level++) {
        UNROLL
        for (int i = 0; i < LANES; i++)
            if (!(i >> level & 1))
                exchange(&square[i], &square[i + (1 << level)], 1 << level);
    }
    UNROLL
    for (int i = 0; i < LANES; i++) // zipping leaves the middle two of each four changed over
        to[i * pitch] = square[sizeof(real) == 4 ? i / 4 * 4 + i % 2 * 2 + i % 4 / 2 : i];
}

// Adds lanes in pairs: a's sums land where that bit is clear, b's where it is set.
SPECIALISED vector fold(vector a, vector b, int distance) {
    exchange(&a, &b, distance);
    return a + b;
}

constexpr int GROUP = 8;

// The sum of the lanes of each of GROUP vectors, for about the price of summing one alone.
SPECIALISED void sum_lanes(vector values[GROUP], real sums[GROUP]) {
    UNROLL
    for (int level = 0; level < __builtin_ctz(LANES); level++) {
        const int distance = 1 << level, pairs = GROUP / 2 >> level;
        UNROLL
        for (int i = 0; i < pairs; i++)
            values[i] = fold(values[2 * i], values[2 * i + 1], distance);
        if (pairs == 0)
            values[0] = fold(values[0], values[0], distance);
    }
    memcpy(sums, values, GROUP * sizeof *sums);
}

// Sums that were split to run in parallel, GROUP / wide ways, end up in the first `wide`.
SPECIALISED void merge_strip(const int wide, vector sums[GROUP]) {
    UNROLL
    for (int s = GROUP / wide * wide - 1; s >= wide; s--)
        sums[s - wide] += sums[s];
}
