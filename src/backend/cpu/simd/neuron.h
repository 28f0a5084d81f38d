// The fused pass of one single neuron: the hot loop of the whole library.
//
// It takes one row from each of GROUP distant stretches of X, and is done with them before it takes
// the next. The hardware then prefetches GROUP streams, and no stage is long enough to drain them.
#pragma once

#include "backend/cpu/simd/products.h"
#include "model/activation.h"
#include "model/pass.h"

enum {
    GROUPS_PER_FLUSH = 256,          // keeps the f32 sums short
    SHORT_ROW = 2048 / sizeof(real), // up to here a group stays in the first-level cache
};

SPECIALISED void neuron_groups(const rgd_pass *pass, const int64_t dim, const bool sparse,
                               int64_t first_row, int64_t groups, int64_t stretch, real *g,
                               double *slots) {
    const int64_t row_length = pass->model.dim;
    const real *w = pass->weights, bias = w[rgd_slot(&pass->model, RGD_BIAS)];
    const real *x = (const real *)pass->x + first_row * row_length;
    const real *y = (const real *)pass->y + first_row;
    int64_t offsets[GROUP];
    for (int i = 0; i < GROUP; i++)
        offsets[i] = i * stretch * row_length;

    double squares[GROUP] = {0};
    real slopes[GROUP] = {0}, active[GROUP] = {0};
    for (int64_t group = 0; group < groups; group++, x += row_length, y++) {
        const patch_list rows = {x, offsets, GROUP, dim};
        real z[GROUP];
        project_patches(rows, w, z);
#pragma omp simd
        for (int i = 0; i < GROUP; i++) {
            const real input = z[i] + bias, output = rgd_activate(input);
            const real error = output - y[i * stretch];
            z[i] = rgd_backpropagate(input, error);
            squares[i] += (double)error * error;
            slopes[i] += z[i];
            active[i] += output > 0 ? 1 : 0;
        }
        if (sparse) {
            int64_t kept_offsets[2 * GROUP];
            real kept[2 * GROUP];
            accumulate_patches(keep_nonzero(rows, z, kept_offsets, kept), kept, g);
        } else {
            accumulate_group(rows, z, g);
        }
    }
    for (int i = 0; i < GROUP; i++) {
        slots[RGD_BIAS] += slopes[i];
        slots[RGD_SQUARED_ERRORS] += squares[i];
        slots[RGD_ACTIVE] += active[i];
    }
}

// Adds to `sums`, through g, which is zero before and after. Returns how many of the rows it took,
// from the first on; fewer than 2 GROUP are left.
static int64_t fused_neuron(const rgd_pass *pass, int64_t first_row, int64_t rows, real *g,
                            double *sums) {
    const int64_t dim = pass->model.dim;
    double *slots = sums + rgd_slot(&pass->model, RGD_BIAS);
    int64_t stretch = rows / GROUP;
    if (stretch % 32 == 0 && stretch > 0) // keeps the streams out of each other's cache sets
        stretch--;
    for (int64_t done = 0; done < stretch; done += GROUPS_PER_FLUSH) {
        const int64_t groups = rgd_min(GROUPS_PER_FLUSH, stretch - done);
        if (dim <= LANES)
            neuron_groups(pass, LANES, false, first_row + done, groups, stretch, g, slots);
        else if (dim <= SHORT_ROW)
            neuron_groups(pass, dim, false, first_row + done, groups, stretch, g, slots);
        else
            neuron_groups(pass, dim, true, first_row + done, groups, stretch, g, slots);
        flush_gradient(g, dim, sums);
    }
    return stretch * GROUP;
}
