// The fused pass of several columns on short rows. A panel of rows is turned on its side once, for
// all the columns; after that no vector has a tail, and nothing is summed across lanes.
#pragma once

#include "backend/cpu/simd/tall_residuals.h"

constexpr int PANEL_GROUPS = 6; // of LANES rows: two columns' sums fill the registers
constexpr int PANEL_COLUMNS = 4 * BAND;
constexpr int LONGEST_PANEL_ROW = 16 * LANES;
// A lane of the gradient gets one term for each panel, not for each group.
constexpr int PANEL_GROUPS_PER_FLUSH = PANEL_GROUPS * GROUPS_PER_FLUSH;

typedef vector panel_line[PANEL_GROUPS]; // a value for each of a panel's rows

typedef struct {
    panel_line *x; // dim
    panel_line *z; // columns: X w + b, and then dF/dz
    vector *g;     // columns by dim
} panel;

static inline int64_t panel_vectors(int64_t dim, int64_t columns) {
    return (rgd_round_up(dim, LANES) + columns) * PANEL_GROUPS + columns * dim;
}

SPECIALISED void project_panel(const int wide, const row_groups *groups, panel p, int column) {
    const real *w[2];
    panel_line z[2] = {};
    UNROLL
    for (int c = 0; c < wide; c++)
        w[c] = column_weights(groups, column + c);
    for (int64_t t = 0; t < groups->model.dim; t++) {
        UNROLL
        for (int h = 0; h < PANEL_GROUPS; h++) {
            const vector entries = wide > 1 ? in_register(p.x[t][h]) : p.x[t][h];
            UNROLL
            for (int c = 0; c < wide; c++)
                z[c][h] += w[c][t] * entries;
        }
    }
    UNROLL
    for (int c = 0; c < wide; c++) {
        const real bias = column_bias(groups, column + c);
        UNROLL
        for (int h = 0; h < PANEL_GROUPS; h++)
            p.z[column + c][h] = z[c][h] + bias;
    }
}

SPECIALISED void accumulate_panel(const int wide, int64_t dim, panel p, int column) {
    panel_line r[2];
    UNROLL
    for (int i = 0; i < wide * PANEL_GROUPS; i++)
        r[i / PANEL_GROUPS][i % PANEL_GROUPS] = p.z[column + i / PANEL_GROUPS][i % PANEL_GROUPS];
    vector *g = p.g + column * dim;
    for (int64_t t = 0; t < dim; t++) {
        vector sums[2];
        UNROLL
        for (int h = 0; h < PANEL_GROUPS; h++) {
            const vector entries = wide > 1 ? in_register(p.x[t][h]) : p.x[t][h];
            UNROLL
            for (int c = 0; c < wide; c++)
                sums[c] = h == 0 ? r[c][h] * entries : sums[c] + r[c][h] * entries;
        }
        UNROLL
        for (int c = 0; c < wide; c++)
            g[c * dim + t] += sums[c];
    }
}

SPECIALISED void panels(const row_groups groups, vector *memory, real *g, lane_sums *sums) {
    const int64_t dim = groups.model.dim;
    const int columns = groups.columns;
    panel p = {.z = (panel_line *)memory};
    p.x = p.z + columns, p.g = (vector *)(p.x + rgd_round_up(dim, LANES));
    memset(p.g, 0, (size_t)(columns * dim) * sizeof *p.g);
    int64_t offsets[LANES];
    find_offsets(LANES, &groups, offsets);

    for (int64_t first = 0; first < groups.count; first += PANEL_GROUPS) {
        const int high = (int)rgd_min(PANEL_GROUPS, groups.count - first);
        panel_line labels;
        for (int h = 0; h < PANEL_GROUPS; h++) { // a last panel is filled up with its last group
            const int64_t group = first + rgd_min(h, high - 1);
            turn_sideways(fetches_far(&groups), groups.x + group * dim, offsets, dim, PANEL_GROUPS,
                          p.x[0] + h);
            labels[h] = gather_labels(LANES, 0, &groups, group);
        }
        for (int c = 0; c + 1 < columns; c += 2)
            project_panel(2, &groups, p, c);
        if (columns % 2)
            project_panel(1, &groups, p, columns - 1);
        tall_residuals(PANEL_GROUPS, high, &groups, labels, p.z[0], sums);
        for (int c = 0; c + 1 < columns; c += 2)
            accumulate_panel(2, dim, p, c);
        if (columns % 2)
            accumulate_panel(1, dim, p, columns - 1);
    }
    add_across_lanes(&groups, p.g, g);
}
