// A tile of normals: some vectors of rows, each paired with the same vectors of quads.
#pragma once

#include "backend/cpu/simd/fetch.h"
#include "backend/cpu/simd/philox.h"
#include "random/normal.h"

// Vectors of quads; they stay in the first-level cache.
constexpr int TILE = WORDS > 8 ? 64 : 768 / WORDS;
constexpr int BLOCKS = WORDS / 4; // quads that fit in a vector

// A quad in each lane, whose words become its normals where they lie. The first words of its two
// pairs, and then their sines, are side by side; the second words, and then the cosines, are a
// half of the tile further on. So the compiler sees long runs of like values, and interleaves them.
typedef struct {
    singles pairs[2];
} quad_vector;

typedef union {
    quad_vector quads[2 * TILE];
    words words[2][2 * TILE];
    uint32_t bits[2][2 * TILE * WORDS];
    float values[2][2 * TILE * WORDS];
} quad_tile;

typedef struct {
    const opening *rows, *quads;
    int64_t row_vectors, quad_vectors;
} tile_shape;

// The sines, or the cosines.
SPECIALISED const singles *half_of(const quad_vector *quads, int half) {
    return quads[half * TILE].pairs;
}

SPECIALISED singles entry_of(const quad_vector *quads, int entry) {
    return half_of(quads, entry % 2)[entry / 2];
}

// Turns each pair's first word into its squared length. As one loop, the chain of operations would
// be longer than the processor can overlap with the next.
SPECIALISED void take_logarithms(int64_t pairs, quad_tile *restrict tile) {
    alignas(VECTOR_BYTES) uint32_t exponents[2 * TILE * WORDS];
    for (int64_t first = 0; first < pairs; first += CHAINS * WORDS) {
        UNROLL_LANES
        for (int i = 0; i < CHAINS * WORDS; i++) {
            const rgd_split u = rgd_split_uniform(tile->bits[0][first + i]);
            exponents[first + i] = u.exponent, tile->values[0][first + i] = u.f;
        }
    }
    for (int64_t first = 0; first < pairs; first += CHAINS * WORDS) {
        UNROLL_LANES
        for (int i = 0; i < CHAINS * WORDS; i++)
            tile->values[0][first + i] =
                rgd_minus_two_log((rgd_split){exponents[first + i], tile->values[0][first + i]});
    }
}

// Memory is idle meanwhile, so it fetches the samples' `destination`: half in the first loop and
// half in the last, since more at once would stall either.
static void draw_tile(const philox_keys *keys, tile_shape shape, quad_tile *restrict tile,
                      const sample *destination) {
    const int64_t count = shape.row_vectors * shape.quad_vectors;
    for (int64_t first = 0, row = 0, quad = 0; first < count; first += CHAINS) {
        fetch_span(FIRST_LEVEL, destination + 2 * WORDS * first, 2 * WORDS * CHAINS);
        const opening *pairs[CHAINS][2];
        UNROLL
        for (int i = 0; i < CHAINS; i++) {
            pairs[i][QUAD_SIDE] = shape.quads + quad, pairs[i][ROW_SIDE] = shape.rows + row;
            if (++quad == shape.quad_vectors)
                quad = 0, row += row + 1 < shape.row_vectors;
        }
        finish_rounds(keys, pairs, &tile->words[0][2 * first], &tile->words[1][2 * first]);
    }

    const int64_t pairs = 2 * WORDS * count;
    take_logarithms(pairs, tile);
    for (int64_t first = 0; first < pairs; first += 2 * WORDS) {
        fetch_span(FIRST_LEVEL, destination + pairs + first, 2 * WORDS);
#pragma omp simd
        for (int i = 0; i < 2 * WORDS; i++) {
            float sine, cosine;
            rgd_turn(tile->values[0][first + i], tile->bits[1][first + i], &sine, &cosine);
            tile->values[0][first + i] = sine, tile->values[1][first + i] = cosine;
        }
    }
}

// Which of a vector's rows or quads each lane takes, so that `untangle` leaves them in order.
SPECIALISED indices lane_places() {
    indices places = {};
    UNROLL
    for (int l = 0; l < WORDS; l++)
        places[l] = l % 4 * BLOCKS + l / 4;
    return places;
}

// Takes turns of `width` lanes from the low or high half of each block of a and b.
SPECIALISED singles zip(singles a, singles b, const int width, const int half) {
    indices picks = {};
    UNROLL
    for (int l = 0; l < WORDS; l++)
        picks[l] =
            l / 4 * 4 + 2 * half + (width == 1 ? l % 4 / 2 : l % 2) + (l & width ? WORDS : 0);
    singles zipped = {};
    SHUFFLE(zipped, a, b, picks);
    return zipped;
}

// Puts each quad's four entries side by side, times their lane's scale if there is one.
SPECIALISED void untangle(const quad_vector *quads, const singles *scales, singles to[4]) {
    singles entries[4];
    UNROLL
    for (int i = 0; i < 4; i++)
        entries[i] = scales ? entry_of(quads, i) * *scales : entry_of(quads, i);
    UNROLL
    for (int i = 0; i < 4; i++)
        to[i] = zip(zip(entries[0], entries[1], 1, i / 2), zip(entries[2], entries[3], 1, i / 2), 2,
                    i % 2);
}
