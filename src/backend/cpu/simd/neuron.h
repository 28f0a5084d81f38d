// The fused pass of one single neuron: the hot loop of the whole library.
//
// It takes one row from each of several distant stretches of X, so that the hardware prefetches
// several streams, and it never computes for long enough to let them drain.
#pragma once

#include "backend/cpu/simd/products.h"
#include "model/activation.h"
#include "model/pass.h"

enum {
    GROUPS_PER_FLUSH = 256,          // keeps the f32 sums short
    SHORT_ROW = 4096 / sizeof(real), // the longest
    LONG_GROUP = 6,
    LONG_CHUNK = 1024 / sizeof(real),
};

// `count` groups of rows. Each group's rows lie `stretch` rows apart, and follow the last group's.
typedef struct {
    const real *x, *y, *w;
    real bias;
    int64_t dim, count, stretch;
} row_groups;

typedef struct {
    double squares[GROUP];
    real slopes[GROUP], active[GROUP];
} lane_sums;

SPECIALISED void group_residuals(const int rows, const row_groups *groups, int64_t group, real *z,
                                 lane_sums *sums) {
#pragma omp simd
    for (int i = 0; i < rows; i++) {
        const real input = z[i] + groups->bias, output = rgd_activate(input);
        const real error = output - groups->y[group + i * groups->stretch];
        z[i] = rgd_backpropagate(input, error);
        sums->squares[i] += (double)error * error;
        sums->slopes[i] += z[i];
        sums->active[i] += output > 0 ? 1 : 0;
    }
}

// A group of short rows is done with before the next is begun. `dim` may be rounded up.
SPECIALISED lane_sums short_rows(const row_groups groups, const int64_t dim, real *g) {
    int64_t offsets[GROUP];
    for (int i = 0; i < GROUP; i++)
        offsets[i] = i * groups.stretch * groups.dim;
    lane_sums sums = {0};
    for (int64_t group = 0; group < groups.count; group++) {
        const patch_list rows = {groups.x + group * groups.dim, offsets, GROUP, dim};
        real z[GROUP];
        project_patches(rows, groups.w, z);
        group_residuals(GROUP, &groups, group, z, &sums);
        accumulate_group(rows, z, g);
    }
    return sums;
}

// Long rows take turns, a chunk at a time: the dot products of one group, from memory, and the
// accumulation of the active rows of the last, from cache.
static lane_sums long_rows(const row_groups groups, real *g) {
    int64_t offsets[LONG_GROUP], active_offsets[LONG_GROUP + GROUP];
    for (int i = 0; i < LONG_GROUP; i++)
        offsets[i] = i * groups.stretch * groups.dim;
    real residuals[LONG_GROUP + GROUP];
    patch_list active = {groups.x, active_offsets, 0, groups.dim};
    lane_sums sums = {0};
    for (int64_t group = 0; group < groups.count; group++) {
        const real *x = groups.x + group * groups.dim;
        double totals[LONG_GROUP] = {0};
        real z[GROUP];
        for (int64_t t = 0; t < groups.dim; t += LONG_CHUNK) {
            const int64_t length = rgd_min(LONG_CHUNK, groups.dim - t);
            dot_group(LONG_GROUP, 1, x + t, offsets, groups.w + t, 0, length, z);
            for (int i = 0; i < LONG_GROUP; i++)
                totals[i] += z[i];
            if (active.count > 0)
                accumulate_patches((patch_list){active.x + t, active_offsets, active.count, length},
                                   residuals, g + t);
        }
        for (int i = 0; i < LONG_GROUP; i++)
            z[i] = (real)totals[i];
        group_residuals(LONG_GROUP, &groups, group, z, &sums);
        active = keep_nonzero((patch_list){x, offsets, LONG_GROUP, groups.dim}, z, active_offsets,
                              residuals);
    }
    accumulate_patches(active, residuals, g);
    return sums;
}

// Adds to `sums`, through g, which is zero before and after. Returns how many of the rows it took,
// from the first on; fewer than two groups are left.
static int64_t fused_neuron(const rgd_pass *pass, int64_t first_row, int64_t rows, real *g,
                            double *sums) {
    const int64_t dim = pass->model.dim, bias = rgd_slot(&pass->model, RGD_BIAS);
    const int64_t group_rows = dim <= SHORT_ROW ? GROUP : LONG_GROUP;
    const real *w = pass->weights;
    int64_t stretch = rows / group_rows;
    if (stretch % 32 == 0 && stretch > 0 &&
        dim <= SHORT_ROW) // or the streams would share cache sets
        stretch--;
    for (int64_t done = 0; done < stretch; done += GROUPS_PER_FLUSH) {
        const row_groups groups = {(const real *)pass->x + (first_row + done) * dim,
                                   (const real *)pass->y + first_row + done,
                                   w,
                                   w[bias],
                                   dim,
                                   rgd_min(GROUPS_PER_FLUSH, stretch - done),
                                   stretch};
        const lane_sums lanes = dim <= LANES       ? short_rows(groups, LANES, g)
                                : dim <= SHORT_ROW ? short_rows(groups, dim, g)
                                                   : long_rows(groups, g);
        for (int i = 0; i < GROUP; i++) {
            sums[bias + RGD_BIAS] += lanes.slopes[i];
            sums[bias + RGD_SQUARED_ERRORS] += lanes.squares[i];
            sums[bias + RGD_ACTIVE] += lanes.active[i];
        }
        flush_gradient(g, dim, sums);
    }
    return stretch * group_rows;
}
