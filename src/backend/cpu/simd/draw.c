// Samples, a vector of Philox counters at a time.
#include "backend/cpu/simd/variant.h"

#include "random/normal.h"
#include "random/philox.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

// Each 32-bit word sits in the low half of a 64-bit lane, where the widening multiply wants it.
// The high halves hold leftovers, which nothing reads.
typedef uint64_t words __attribute__((vector_size(VECTOR_BYTES)));
typedef int64_t positions __attribute__((vector_size(VECTOR_BYTES)));

enum {
    WORD_LANES = VECTOR_BYTES / sizeof(uint64_t),
    CHAINS = 2, // independent counters in flight, to cover the multiplier's latency
    BATCH = CHAINS * WORD_LANES,
    PIECE_QUADS = 512, // keeps a piece's words and normals in the first-level cache
};

SPECIALISED words widening_product(words a, uint32_t multiplier) {
    const words b = (words){0} + multiplier;
#if defined(__AVX512F__)
    return (words)_mm512_mul_epu32((__m512i)a, (__m512i)b);
#elif defined(__AVX2__)
    return (words)_mm256_mul_epu32((__m256i)a, (__m256i)b);
#elif defined(__x86_64__)
    return (words)_mm_mul_epu32((__m128i)a, (__m128i)b);
#else
    return (a & 0xffffffff) * b;
#endif
}

SPECIALISED void store_word_pairs(uint32_t *to, words low, words high) {
    const words pairs = (low & 0xffffffff) | high << 32;
    memcpy(to, &pairs, sizeof pairs);
}

// The normals of `count` quads in a row-major walk over rows of `row_quads`, from (row, quad) on.
static void draw_quads(const rgd_law *law, int64_t row_quads, int64_t row, int64_t quad,
                       int64_t count, float *restrict normals) {
    words keys[RGD_PHILOX_ROUNDS][2];
    for (uint64_t round = 0; round < RGD_PHILOX_ROUNDS; round++) {
        keys[round][0] = (words){0} + (law->seed + round * RGD_PHILOX_KEY_STEP_0);
        keys[round][1] = (words){0} + ((law->seed >> 32) + round * RGD_PHILOX_KEY_STEP_1);
    }
    positions rows = {0}, quads = {0};
    for (int lane = 0; lane < WORD_LANES; lane++) {
        rows[lane] = row + (quad + lane) / row_quads;
        quads[lane] = (quad + lane) % row_quads;
    }
    const int64_t row_step = WORD_LANES / row_quads, quad_step = WORD_LANES % row_quads;

    _Alignas(64) uint32_t lengths[2 * PIECE_QUADS], angles[2 * PIECE_QUADS];
    count = rgd_round_up(count, BATCH);
    for (int64_t first = 0; first < count; first += BATCH) {
        words c[CHAINS][4];
        UNROLL
        for (int i = 0; i < CHAINS; i++) {
            c[i][0] = (words)quads, c[i][1] = (words){0} + (uint64_t)law->stream;
            c[i][2] = (words)rows, c[i][3] = (words)rows >> 32;
            const positions wraps = quads + quad_step >= row_quads; // -1 where true
            quads += quad_step - (wraps & row_quads);
            rows += row_step - wraps;
        }
        UNROLL
        for (int round = 0; round < RGD_PHILOX_ROUNDS; round++) {
            UNROLL
            for (int i = 0; i < CHAINS; i++) {
                const words product0 = widening_product(c[i][0], RGD_PHILOX_MULTIPLIER_0);
                const words product1 = widening_product(c[i][2], RGD_PHILOX_MULTIPLIER_1);
                c[i][0] = (product1 >> 32) ^ (c[i][1] ^ keys[round][0]), c[i][1] = product1;
                c[i][2] = (product0 >> 32) ^ (c[i][3] ^ keys[round][1]), c[i][3] = product0;
            }
        }
        UNROLL
        for (int64_t i = 0; i < CHAINS; i++) {
            store_word_pairs(lengths + 2 * (first + i * WORD_LANES), c[i][0], c[i][2]);
            store_word_pairs(angles + 2 * (first + i * WORD_LANES), c[i][1], c[i][3]);
        }
    }
    for (int64_t pair = 0; pair < 2 * count; pair++)
        rgd_normal_pair(lengths[pair], angles[pair], &normals[2 * pair], &normals[2 * pair + 1]);
}

static int64_t sum_fixed_squares(const float *normals, int64_t count) {
    int64_t sum = 0;
    for (int64_t i = 0; i < count; i++)
        sum += rgd_fixed_square(normals[i]);
    return sum;
}

// A row of several pieces. A ball's scale is known only at its end.
static void draw_long_row(const rgd_law *law, int64_t row, real *x) {
    const int64_t count = rgd_normals_per_row(law), row_quads = rgd_ceil_div(count, 4);
    _Alignas(64) float normals[4 * PIECE_QUADS];
    int64_t squares = 0;
    for (int64_t first = 0; first < count; first += RGD_LENGTH(normals)) {
        const int64_t drawn = rgd_min(RGD_LENGTH(normals), count - first);
        draw_quads(law, row_quads, row, first / 4, rgd_ceil_div(drawn, 4), normals);
        for (int64_t i = 0; i < rgd_min(drawn, law->length - first); i++)
            x[first + i] = normals[i];
        if (law->radius > 0)
            squares += sum_fixed_squares(normals, drawn);
    }
    if (law->radius > 0) {
        const float scale = rgd_ball_scale(law->radius, squares);
        for (int64_t i = 0; i < law->length; i++)
            x[i] = (float)x[i] * scale;
    }
}

// As many rows as fit in one piece.
static void draw_short_rows(const rgd_law *law, int64_t first_row, int64_t rows, real *x) {
    const int64_t count = rgd_normals_per_row(law), row_quads = rgd_ceil_div(count, 4);
    _Alignas(64) float normals[4 * PIECE_QUADS];
    draw_quads(law, row_quads, first_row, 0, rows * row_quads, normals);
    for (int64_t row = 0; row < rows; row++) {
        const float *z = normals + 4 * row * row_quads;
        const float scale =
            law->radius > 0 ? rgd_ball_scale(law->radius, sum_fixed_squares(z, count)) : 1;
        for (int64_t i = 0; i < law->length; i++)
            x[row * law->length + i] = z[i] * scale;
    }
}

void IN_VARIANT(draw)(const rgd_law *law, int64_t first_row, int64_t rows, void *x) {
    const int64_t piece_rows = PIECE_QUADS / rgd_ceil_div(rgd_normals_per_row(law), 4);
    for (int64_t row = 0; row < rows; row += rgd_max(1, piece_rows)) {
        real *to = (real *)x + row * law->length;
        if (piece_rows == 0)
            draw_long_row(law, first_row + row, to);
        else
            draw_short_rows(law, first_row + row, rgd_min(piece_rows, rows - row), to);
    }
}
