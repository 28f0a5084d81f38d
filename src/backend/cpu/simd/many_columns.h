// The fused pass of many columns, where arithmetic binds. The weights and the gradient outgrow the
// caches, so a group has many rows to repay each visit to them.
#pragma once

#include "backend/cpu/simd/products.h"
#include "backend/cpu/simd/tall_residuals.h"

constexpr int MANY_ROWS = RGD_WHOLE_GROUPS;
constexpr int TALL = 6;
constexpr int SLICE = 512 / sizeof(real);
constexpr int SLICE_PITCH = SLICE + LINE_SAMPLES;

// The rows of the last group that one column has yet to accumulate.
typedef struct {
    int64_t count, offsets[MANY_ROWS + GROUP];
    real residuals[MANY_ROWS + GROUP];
} column_backlog;

// For each column: its z, its totals and its backlog.
constexpr int MANY_COLUMNS_BYTES =
    MANY_ROWS * sizeof(real) + (MANY_ROWS + GROUP) * sizeof(double) + sizeof(column_backlog);

// Rows a multiple of 4 kB apart would overflow the cache sets that they share.
SPECIALISED void copy_slice(const sample *x, const int64_t *offsets, int64_t length, sample *copy) {
    for (int i = 0; i < MANY_ROWS; i++)
        for (int64_t t = 0; t < length; t += LINE) {
            UNROLL
            for (int part = 0; part < LINE; part += LANES) {
                vector bits = {};
                memcpy(&bits, x + offsets[i] + t + part, LANES * sizeof *x);
                bits = in_register(bits); // or this becomes a slow call of memcpy
                memcpy(copy + i * SLICE_PITCH + t + part, &bits, LANES * sizeof *x);
            }
        }
}

// Adds the dot products of TALL rows with `wide` columns to their totals, from row `first` on.
SPECIALISED void add_dots(const int wide, patch_list rows, int first, const real *w,
                          int64_t column_length, double (*totals)[MANY_ROWS + GROUP]) {
    real dots[MOST_WIDE * GROUP];
    dot_group(TALL, wide, rows.x, rows.offsets + first, w, column_length, rows.dim, dots);
    UNROLL
    for (int c = 0; c < wide; c++) {
#pragma omp simd
        for (int i = 0; i < GROUP; i++) // those past TALL are zero
            totals[c][first + i] += dots[c * GROUP + i];
    }
}

// A few rows at a time stay in the first-level cache, and a few columns at a time go past them.
SPECIALISED void project_span(int columns, patch_list rows, const real *w, int64_t column_length,
                              double (*totals)[MANY_ROWS + GROUP]) {
    for (int band = 0; band < columns; band += BAND) {
        const int end = (int)rgd_min(columns, band + BAND);
        for (int first = 0; first < MANY_ROWS; first += TALL) {
            int c = band;
            UNROLL
            for (int wide = MOST_WIDE; wide > 0; wide /= 2)
                for (; c + wide <= end; c += wide)
                    add_dots(wide, rows, first, w + c * column_length, column_length, totals + c);
        }
    }
}

// The two products take turns: the dot products of one group, from memory, and the accumulation of
// the active rows of the last, from cache.
SPECIALISED void many_columns(const row_groups groups, void *scratch, real *g, lane_sums *sums) {
    const int64_t dim = groups.model.dim, column_length = rgd_column_length(&groups.model);
    const int columns = groups.columns;
    int64_t offsets[MANY_ROWS], copy_offsets[MANY_ROWS];
    alignas(64) sample copy[MANY_ROWS * SLICE_PITCH];
    find_offsets(MANY_ROWS, &groups, offsets);
    for (int64_t i = 0; i < MANY_ROWS; i++)
        copy_offsets[i] = i * SLICE_PITCH;
    real(*z)[MANY_ROWS] = scratch;
    double (*totals)[MANY_ROWS + GROUP] = (void *)(z + columns);
    column_backlog *active = (void *)(totals + columns);

    // One turn more than there are groups, to accumulate the last.
    for (int64_t group = 0; group <= groups.count; group++) {
        const sample *x = groups.x + group * dim;
        memset(totals, 0, columns * sizeof *totals);
        for (int64_t t = 0; t < dim; t += SLICE) {
            if (group < groups.count && t % CHAIN == 0)
                project_span(columns,
                             (patch_list){x + t, offsets, MANY_ROWS, rgd_min(CHAIN, dim - t)},
                             groups.weights + t, column_length, totals);
            if (group == 0)
                continue;
            const int64_t length = rgd_min(SLICE, dim - t);
            copy_slice(x - dim + t, offsets, length, copy);
            for (int c = 0; c < columns; c++) {
                for (int i = c; i < MANY_ROWS; i += columns) { // or memory would lie idle
                    fetch_span(SECOND_LEVEL, x + offsets[i] + t + CHAIN, SLICE);
                    if (fetches_far(&groups)) // two groups outgrow that cache
                        fetch_span(SECOND_LEVEL, x - dim + offsets[i] + t + SLICE, SLICE);
                }
                accumulate_patches((patch_list){copy, active[c].offsets, active[c].count, length},
                                   active[c].residuals, g + c * column_length + t);
            }
        }
        if (group == groups.count)
            return;
        for (int c = 0; c < columns; c++) {
            const real bias = column_bias(&groups, c);
            for (int i = 0; i < MANY_ROWS; i++)
                z[c][i] = (real)totals[c][i] + bias;
        }
        vector labels[TALLEST];
        for (int h = 0; h < TALLEST; h++)
            labels[h] = gather_labels(MANY_ROWS, h * LANES, &groups, group);
        tall_residuals(TALLEST, TALLEST, &groups, labels, (vector *)z, sums);
        const patch_list all = {copy, copy_offsets, MANY_ROWS, dim};
        for (int c = 0; c < columns; c++)
            active[c].count = keep_nonzero(all, z[c], active[c].offsets, active[c].residuals).count;
    }
}
