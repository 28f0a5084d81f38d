// How the fused kernels walk over X. They take one row from each of several distant stretches, so
// that the hardware prefetches several streams, and they never compute for long enough to let those
// drain.
#pragma once

#include "backend/cpu/simd/vector.h"
#include "model/activation.h"
#include "model/model.h"

enum { MOST_GROUP_ROWS = 16, BAND = 32 };

// `count` groups. A group's rows lie `stretch` rows apart, and each follows the last group's.
typedef struct {
    const real *x, *y;
    int64_t row_length, count, stretch;
    rgd_model model;
    int columns; // at most BAND
    const real *weights;
} row_groups;

// A column's slots, kept apart for each row of a group so that adding to them vectorises.
typedef struct {
    double squares[MOST_GROUP_ROWS];
    real slopes[MOST_GROUP_ROWS], active[MOST_GROUP_ROWS];
} lane_sums;

SPECIALISED void find_offsets(const int rows, const row_groups *groups, int64_t *offsets) {
    for (int i = 0; i < rows; i++)
        offsets[i] = i * groups->stretch * groups->row_length;
}

SPECIALISED const real *column_weights(const row_groups *groups, int column) {
    return groups->weights + column * rgd_column_length(&groups->model);
}

SPECIALISED real column_bias(const row_groups *groups, int column) {
    return column_weights(groups, column)[rgd_slot(&groups->model, RGD_BIAS)];
}

// Counts row i of a group in, given its output, and returns f - y.
SPECIALISED real record_error(const row_groups *groups, int64_t group, int i, real output,
                              lane_sums *sums) {
    const real error = output - groups->y[group + i * groups->stretch];
    sums->squares[i] += (double)error * error;
    sums->active[i] += output > 0 ? 1 : 0;
    return error;
}

// For single neurons: turns a group's z = X w into dF/dz.
SPECIALISED void group_residuals(const int rows, const row_groups *groups, int64_t group, real bias,
                                 real *z, lane_sums *sums) {
#pragma omp simd
    for (int i = 0; i < rows; i++) {
        const real input = z[i] + bias;
        z[i] = rgd_backpropagate(input, record_error(groups, group, i, rgd_activate(input), sums));
        sums->slopes[i] += z[i];
    }
}
