// The fused pass of units on one patch, for rows so short that a group stays in the first-level
// cache. Each kernel adds to the gradient columns g, and to a lane_sums for each column.
#pragma once

#include "backend/cpu/simd/products.h"
#include "backend/cpu/simd/row_groups.h"

// Any units and columns.
SPECIALISED void short_rows(const row_groups groups, real *g, lane_sums *sums) {
    const int64_t dim = groups.model.dim, column_length = rgd_column_length(&groups.model);
    const int units = (int)groups.model.units;
    int64_t offsets[GROUP];
    find_offsets(GROUP, &groups, offsets);
    for (int64_t group = 0; group < groups.count; group++) {
        const patch_list rows = {groups.x + group * dim, offsets, GROUP, dim};
        real z[BAND][GROUP];
        for (int c = 0; c < groups.columns; c++)
            project_patches(rows, column_weights(&groups, c), z[c]);
        for (int c = 0; c < groups.columns; c += units)
            group_residuals(GROUP, units, &groups, group, c, z + c, sums + c);
        for (int c = 0; c < groups.columns; c++)
            accumulate_group(rows, z[c], g + c * column_length);
    }
}

// g += X'r over the active rows of `count` groups, of which `rows` is the first.
SPECIALISED void accumulate_active(patch_list rows, int64_t count, real (*r)[GROUP], real *g) {
    int64_t kept = 0, offsets[(BAND + 1) * GROUP];
    real residuals[(BAND + 1) * GROUP];
    for (int64_t i = 0; i < count; i++) {
        UNROLL
        for (int j = 0; j < GROUP; j++)
            kept =
                keep_if_nonzero(rows.offsets[j] + i * rows.dim, r[i][j], kept, offsets, residuals);
    }
    accumulate_patches(end_list(rows, kept, offsets, residuals), residuals, g);
}

// One column. A few groups go through each stage together, so that none waits for the end of its
// own last stage. `dim` may be rounded up, unless the idle rows are skipped.
SPECIALISED void short_rows_of_one(const row_groups groups, const int64_t dim,
                                   const bool skips_idle, real *g, lane_sums *result) {
    // A stream from memory would drain during a longer batch.
    const int64_t group_bytes = dim * GROUP * (int)sizeof(sample);
    const int64_t batch_bytes = groups.stretch * group_bytes < 1 << 19 ? 16 << 10 : 4 << 10;
    const int64_t batch = rgd_clamp(batch_bytes / group_bytes, 1, BAND);
    lane_sums sums = {}; // here they can live in registers
    int64_t offsets[GROUP];
    find_offsets(GROUP, &groups, offsets);
    for (int64_t first = 0; first < groups.count; first += batch) {
        const int64_t count = rgd_min(batch, groups.count - first), step = groups.row_length;
        const sample *x = groups.x + first * step;
        real z[BAND][GROUP];
        for (int64_t i = 0; i < count; i++)
            project_patches((patch_list){x + i * step, offsets, GROUP, dim}, groups.weights, z[i]);
        for (int64_t i = 0; i < count; i++)
            group_residuals(GROUP, 1, &groups, first + i, 0, z + i, &sums);
        if (skips_idle)
            accumulate_active((patch_list){x, offsets, GROUP, dim}, count, z, g);
        for (int64_t i = 0; i < count && !skips_idle; i++)
            accumulate_group((patch_list){x + i * step, offsets, GROUP, dim}, z[i], g);
    }
    *result = sums;
}
