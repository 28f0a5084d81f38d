// The fused pass of single neurons, with vectors along the rows: the library's hot loops.
// Each adds to the gradient columns g, and to a lane_sums for each column.
#pragma once

#include "backend/cpu/simd/products.h"
#include "backend/cpu/simd/row_groups.h"

// One column. A group is done with before the next is begun. `dim` may be rounded up.
SPECIALISED void short_rows(const row_groups groups, const int64_t dim, real *g,
                            lane_sums *result) {
    int64_t offsets[GROUP];
    find_offsets(GROUP, &groups, offsets);
    const real bias = column_bias(&groups, 0);
    lane_sums sums = {0}; // a copy that can live in registers
    for (int64_t group = 0; group < groups.count; group++) {
        const patch_list rows = {groups.x + group * groups.row_length, offsets, GROUP, dim};
        real z[GROUP];
        project_patches(rows, groups.weights, z);
        group_residuals(GROUP, &groups, group, bias, z, &sums);
        accumulate_group(rows, z, g);
    }
    *result = sums;
}

enum { CHUNK = 1024 / sizeof(real) };

// The rows of the last group that one column has yet to accumulate.
typedef struct {
    int64_t count, offsets[MOST_GROUP_ROWS + GROUP];
    real residuals[MOST_GROUP_ROWS + GROUP];
} active_rows;

// Adds one chunk's share of the dot products, `high` rows by `wide` columns at a time.
SPECIALISED void project_chunk(const int rows, const int high, const int wide, const real *x,
                               const int64_t *offsets, const real *w, int64_t column_length,
                               int64_t length, double (*totals)[MOST_GROUP_ROWS]) {
    for (int first = 0; first < rows; first += high) {
        real dots[GROUP];
        dot_group(high, wide, x, offsets + first, w, column_length, length, dots);
        UNROLL
        for (int i = 0; i < high * wide; i++)
            totals[i / high][first + i % high] += dots[i];
    }
}

// The two products take turns, a chunk at a time: the dot products of one group, from memory, and
// the accumulation of the active rows of the last, from cache. All columns share each chunk.
SPECIALISED void long_rows(const row_groups groups, const int rows, const int columns, real *g,
                           lane_sums *sums) {
    const int64_t dim = groups.model.dim, column_length = rgd_column_length(&groups.model);
    int64_t offsets[MOST_GROUP_ROWS];
    find_offsets(rows, &groups, offsets);
    active_rows active[BAND];
    for (int c = 0; c < columns; c++)
        active[c].count = 0;

    // One turn more than there are groups, to accumulate the last.
    for (int64_t group = 0; group <= groups.count; group++) {
        const real *x = groups.x + group * dim;
        const int projected = group < groups.count ? columns : 0;
        double totals[BAND][MOST_GROUP_ROWS];
        memset(totals, 0, columns * sizeof *totals);
        for (int64_t t = 0; t < dim; t += CHUNK) {
            const int64_t length = rgd_min(CHUNK, dim - t);
            int c = 0;
            for (; c + 2 <= projected; c += 2)
                project_chunk(rows, GROUP / 2, 2, x + t, offsets, column_weights(&groups, c) + t,
                              column_length, length, totals + c);
            if (c < projected)
                project_chunk(rows, rows < GROUP ? rows : GROUP, 1, x + t, offsets,
                              column_weights(&groups, c) + t, 0, length, totals + c);
            for (c = 0; c < columns; c++)
                if (active[c].count > 0)
                    accumulate_patches(
                        (patch_list){x - dim + t, active[c].offsets, active[c].count, length},
                        active[c].residuals, g + c * column_length + t);
        }
        for (int c = 0; c < projected; c++) {
            real z[MOST_GROUP_ROWS];
            for (int i = 0; i < rows; i++)
                z[i] = (real)totals[c][i];
            group_residuals(rows, &groups, group, column_bias(&groups, c), z, &sums[c]);
            active[c].count = keep_nonzero((patch_list){x, offsets, rows, dim}, z,
                                           active[c].offsets, active[c].residuals)
                                  .count;
        }
    }
}
