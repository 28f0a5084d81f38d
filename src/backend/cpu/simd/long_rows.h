// The fused pass of a few columns on long rows. Each group is accumulated while the next is
// projected.
#pragma once

#include "backend/cpu/simd/both_products.h"
#include "backend/cpu/simd/row_groups.h"

constexpr int FEW_COLUMNS = 8;
// Of each row, that several columns find in cache.
constexpr int CHUNK_BYTES = 6144 / PAIRED_ROWS;
constexpr int CHUNK = CHUNK_BYTES / sizeof(real) < CHAIN ? CHUNK_BYTES / sizeof(real) : CHAIN;

// The columns go in pairs. `totals` has MOST_DOTS for each.
SPECIALISED void take_group(const row_groups *groups, const int rows, const int columns,
                            const bool shared, piece whole, const active_rows *last,
                            double (*totals)[MOST_DOTS]) {
    const int64_t dim = groups->model.dim, span = shared ? CHUNK : CHAIN;
    for (int64_t t = 0; t < dim; t += span)
        for (int c = 0; c < columns; c += 2) {
            piece p = piece_at(whole, t, dim, span);
            p.w += c * p.column_length, p.g += c * p.column_length;
            for (int i = 0; i < SHARED_FETCHES; i++)
                p.upcoming[i] = p.x + p.offsets[(c / 2 * SHARED_FETCHES + i) % rows] + t + span;
            if (c + 1 < columns)
                add_products((loop_shape){rows, 2, shared}, p, backlog_of(&last[c / 2]),
                             totals[c / 2]);
            else
                add_products((loop_shape){rows, 1, shared}, p, backlog_of(&last[c / 2]),
                             totals[c / 2]);
        }
}

constexpr int SEVERAL_COLUMNS = -1; // more than two, and not known until run time

SPECIALISED void long_rows(const row_groups groups, const int rows, const int known_columns,
                           real *g, lane_sums *sums) {
    const int64_t dim = groups.model.dim, column_length = rgd_column_length(&groups.model);
    const bool shared = known_columns == SEVERAL_COLUMNS;
    const int columns = shared ? groups.columns : known_columns;
    const int units = columns == 1 ? 1 : (int)groups.model.units;
    int64_t offsets[GROUP];
    find_offsets(rows, &groups, offsets);
    active_rows last[FEW_COLUMNS / 2] = {};
    const sample *x = groups.x;
    for (int64_t group = 0; group < groups.count; group++, x += dim) {
        double totals[FEW_COLUMNS / 2][MOST_DOTS] = {};
        take_group(&groups, rows, columns, shared,
                   (piece){x, offsets, groups.weights, g, column_length,
                           .fetches_far = fetches_far(&groups)},
                   last, totals);
        real z[FEW_COLUMNS][GROUP];
        for (int c = 0; c < columns; c++)
            for (int i = 0; i < rows; i++)
                z[c][i] = (real)totals[c / 2][c % 2 * rows + i];
        for (int c = 0; c < columns; c += units)
            group_residuals(rows, units, &groups, group, c, z + c, sums + c);
        for (int c = 0; c < columns; c += 2)
            list_active(rows, x, offsets, z[c], z[rgd_min(c + 1, columns - 1)], &last[c / 2]);
    }
    for (int c = 0; c < columns; c++)
        clear_backlog(backlog_of(&last[c / 2]), c % 2, dim, g + c * column_length);
}
