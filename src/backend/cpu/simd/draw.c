// Samples, a tile at a time. A vector runs along one row, or across several short ones.
#include "backend/cpu/simd/normals.h"
#include "backend/cpu/simd/shuffled.h"
#include "backend/cpu/simd/variant.h"

static_assert(TILE * WORDS <= MOST_SHUFFLED);

constexpr int KEPT_OPENINGS = 5 * TILE; // a longer row's are worked out again for each row

typedef struct {
    philox_keys keys;
    opening quads[KEPT_OPENINGS], rows[TILE];
    quad_tile tile;
    const rgd_law *law;
    int64_t quad_vectors; // in a row
    int64_t first_kept;   // of them, in `quads`
    uint32_t high_word;   // of the rows
    bool across;          // the loops get it again, as a constant
} drawing;

// The analyser cannot see that each loop fills all that the next one reads.
// NOLINTBEGIN(clang-analyzer-core.*)

SPECIALISED indices quads_at(const bool across, int64_t index) {
    return across ? (indices){} + (int32_t)index : lane_places() + (int32_t)(index * WORDS);
}

static const opening *open_quads(drawing *d, int64_t index) {
    const int64_t first = index / KEPT_OPENINGS * KEPT_OPENINGS;
    const int64_t count =
        first == d->first_kept ? 0 : rgd_min(KEPT_OPENINGS, d->quad_vectors - first);
    for (int64_t i = 0; i < count; i++)
        d->quads[i] =
            open_side(&d->keys, QUAD_SIDE, (words)quads_at(d->across, first + i), d->high_word);
    d->first_kept = first;
    return d->quads + (index - first);
}

SPECIALISED void open_rows(drawing *d, const bool across, int64_t place, int64_t vectors) {
    const rgd_shuffle *order = &d->law->order;
    const int high = across ? WORDS : 1;
    int64_t shuffled[TILE * WORDS];
    if (order->count)
        find_shuffled(order, place, vectors * high, shuffled);
    for (int64_t i = 0; i < vectors; i++) {
        words rows = (words){} +
                     (uint32_t)(order->count ? order->base + shuffled[i * high] : place + i * high);
        if (across)
            rows += (words)lane_places();
        for (int l = 1; l < WORDS && across && order->count; l++)
            rows[l] = (uint32_t)(order->base + shuffled[i * high + lane_places()[l]]);
        d->rows[i] = open_side(&d->keys, ROW_SIDE, rows, d->law->stream);
    }
}

// Each lane's sum of fixed squares, with the high and low halves of its terms apart.
typedef struct {
    indices high, low;
} square_sums;

// A pair's squared length is below 46, so a quad's four fixed squares fit in a word.
SPECIALISED void add_squares(const quad_vector *quads, const indices *entries_left,
                             square_sums *sums) {
    union {
        int32_t each[2][2 * WORDS];
        words pairs[2][2];
    } squares;
    UNROLL_LANES
    for (int i = 0; i < 4 * WORDS; i++)
        squares.each[i / (2 * WORDS)][i % (2 * WORDS)] =
            rgd_fixed_square(((const float *)half_of(quads, i / (2 * WORDS)))[i % (2 * WORDS)]);
    words total = {};
    UNROLL
    for (int i = 0; i < 4; i++)
        total +=
            squares.pairs[i % 2][i / 2] & (entries_left ? (words)(*entries_left > i) : ~(words){});
    sums->high += (indices)(total >> 16), sums->low += (indices)(total & 0xffff);
}

// Over `count` of a row's vectors, from `first` on.
SPECIALISED square_sums sum_squares(const drawing *d, const bool across, const quad_vector *quads,
                                    int64_t first, int64_t count) {
    square_sums sums = {};
    for (int64_t i = 0; i + 1 < count; i++)
        add_squares(quads + i, nullptr, &sums);
    const indices left =
        (int32_t)rgd_normals_per_row(d->law) - 4 * quads_at(across, first + count - 1);
    add_squares(quads + count - 1, &left, &sums);
    return sums;
}

static int64_t total_of(square_sums sums) {
    int32_t high = 0, low = 0;
    for (int l = 0; l < WORDS; l++)
        high += sums.high[l], low += sums.low[l];
    return ((int64_t)high << 16) + low;
}

// In loops of their own, or each row would wait for its square root.
SPECIALISED void find_ball_scales(const drawing *d, const bool across, tile_shape shape,
                                  singles *scales) {
    const double radius = d->law->radius;
    square_sums sums[TILE];
    for (int64_t i = 0; i < shape.row_vectors; i++)
        sums[i] =
            sum_squares(d, across, d->tile.quads + i * shape.quad_vectors, 0, shape.quad_vectors);
    for (int64_t i = 0; i < shape.row_vectors && !across; i++)
        scales[i] = (singles){} + rgd_ball_scale(radius, (double)total_of(sums[i]));
    for (int64_t i = 0; i < shape.row_vectors && across; i++) {
#pragma omp simd
        for (int l = 0; l < WORDS; l++)
            scales[i][l] = rgd_ball_scale(radius, 0x1p16 * sums[i].high[l] + sums[i].low[l]);
    }
}

SPECIALISED void keep(sample *restrict to, const singles *from, int64_t first, int64_t count) {
    const float *values = (const float *)from + first;
    if (sizeof *to == sizeof *values)
        memcpy(to, values, (size_t)count * sizeof *to);
    else
        for (int64_t i = 0; i < count; i++)
            to[i] = narrow(values[i]);
}

// Whole quads are stored, the last first, so that all that spills is overwritten but the last
// row's.
SPECIALISED void store_across(const quad_vector *quads, const singles *scales, int64_t length,
                              sample *x) {
    for (int64_t quad = (length - 1) / 4; quad >= 0; quad--) {
        singles entries[4];
        untangle(quads + quad, scales, entries);
        UNROLL
        for (int row = 0; row < WORDS; row++)
            keep(x + row * length + 4 * quad, &entries[row / BLOCKS], 4 * (row % BLOCKS), 4);
    }
}

SPECIALISED void store_along(const quad_vector *quads, const singles *scales, int64_t count,
                             sample *x) {
    for (; count >= 4 * WORDS; count -= 4 * WORDS, x += 4 * WORDS) {
        singles entries[4];
        untangle(quads++, scales, entries);
        UNROLL
        for (int i = 0; i < 4; i++)
            keep(x + i * WORDS, &entries[i], 0, WORDS);
    }
    if (count > 0) {
        singles entries[4];
        untangle(quads, scales, entries);
        keep(x, entries, 0, count);
    }
}

// Rows that fit in a tile.
SPECIALISED void draw_short_rows(drawing *d, const bool across, int64_t place, int64_t rows,
                                 sample *x) {
    const int64_t length = d->law->length, high = across ? WORDS : 1;
    const bool ball = d->law->radius > 0;
    const int64_t most = TILE / d->quad_vectors;
    for (int64_t left = rows / high; left > 0; left -= most, place += most * high) {
        const tile_shape shape = {d->rows, open_quads(d, 0), rgd_min(most, left), d->quad_vectors};
        open_rows(d, across, place, shape.row_vectors);
        draw_tile(&d->keys, shape, &d->tile, x);
        singles scales[TILE];
        if (ball)
            find_ball_scales(d, across, shape, scales);
        for (int64_t i = 0; i < shape.row_vectors; i++, x += high * length)
            (across ? store_across : store_along)(d->tile.quads + i * shape.quad_vectors,
                                                  ball ? &scales[i] : nullptr, length, x);
    }
}

// Stores a row of several tiles, and returns the sum of its fixed squares if it is a ball's.
SPECIALISED int64_t store_long_row(drawing *d, const singles *scales, sample *x) {
    int64_t squares = 0;
    for (int64_t first = 0; first < d->quad_vectors; first += TILE) {
        const int64_t count = rgd_min(TILE, d->quad_vectors - first), entry = 4 * WORDS * first;
        draw_tile(&d->keys, (tile_shape){d->rows, open_quads(d, first), 1, count}, &d->tile,
                  x + entry);
        store_along(d->tile.quads, scales, rgd_min(4 * WORDS * count, d->law->length - entry),
                    x + entry);
        if (d->law->radius > 0)
            squares += total_of(sum_squares(d, false, d->tile.quads, first, count));
    }
    return squares;
}

// A ball's scale is known only at the row's end.
static void draw_long_row(drawing *d, int64_t place, sample *x) {
    const rgd_law *law = d->law;
    open_rows(d, false, place, 1);
    const int64_t squares = store_long_row(d, nullptr, x);
    if (law->radius == 0)
        return;
    const singles scales = (singles){} + rgd_ball_scale(law->radius, (double)squares);
    if (BF16) { // what was stored has been rounded once already
        store_long_row(d, &scales, x);
        return;
    }
#pragma GCC unroll 4
    for (int64_t i = 0; i < law->length; i++)
        x[i] = narrow((float)widen(x[i]) * scales[0]);
}

// NOLINTEND(clang-analyzer-core.*)

static void lay_out(drawing *d, bool across) {
    d->across = across, d->first_kept = -1;
    d->quad_vectors = rgd_ceil_div(rgd_normals_per_row(d->law), across ? 4 : 4 * WORDS);
}

// Rows that agree in their high word.
static void draw_rows(drawing *d, int64_t place, int64_t rows, sample *x) {
    const int64_t length = d->law->length;
    d->high_word = (uint32_t)(rgd_shuffled(&d->law->order, place) >> 32);
    lay_out(d, true);
    if (d->quad_vectors <= TILE) {
        const int64_t spilt_on = rgd_ceil_div(-length & 3, length);
        const int64_t taken = rgd_max(0, rows - spilt_on) / WORDS * WORDS;
        draw_short_rows(d, true, place, taken, x);
        place += taken, rows -= taken, x += taken * length;
    }
    lay_out(d, false);
    if (d->quad_vectors <= TILE)
        draw_short_rows(d, false, place, rows, x);
    else
        for (int64_t i = 0; i < rows; i++)
            draw_long_row(d, place + i, x + i * length);
}

void IN_VARIANT(draw)(const rgd_law *law, int64_t first_row, int64_t rows, void *x) {
    drawing d; // too large to clear
    d.law = law;
    expand_seed(law->seed, &d.keys);
    const rgd_shuffle *order = &law->order;
    const bool mixed = order->count && order->base >> 32 != (order->base + order->count - 1) >> 32;
    for (int64_t done = 0, count; done < rows; done += count) {
        const int64_t place = first_row + done, before_carry = (place | UINT32_MAX) + 1 - place;
        count = mixed ? 1 : order->count ? rows : rgd_min(rows - done, before_carry);
        draw_rows(&d, place, count, (sample *)x + done * law->length);
    }
}
