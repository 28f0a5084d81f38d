// How the fused kernels walk over X. They take one row from each of several distant stretches, so
// that the hardware prefetches several streams, and they never compute for long enough to let those
// drain.
#pragma once

#include "backend/cpu/simd/fetch.h"
#include "model/activation.h"

constexpr int BAND = 32;
constexpr int GROUPS_PER_FLUSH = 256; // keeps the f32 sums short

// `count` groups. A group's rows lie `stretch` rows apart, and each follows the last group's.
typedef struct {
    const sample *x;
    const real *y;
    int64_t row_length, count, stretch;
    bool far; // should_fetch_far
    rgd_model model;
    int columns; // whole runs
    const real *weights;
    real *heights; // optional
} row_groups;

// A column's slots, kept apart by lane.
typedef struct {
    wide_vector squares;
    vector slopes, active;
} lane_sums;

// A constant in the builds that never do.
SPECIALISED bool fetches_far(const row_groups *groups) {
    return FAR_PAYS && groups->far;
}

SPECIALISED void find_offsets(const int rows, const row_groups *groups, int64_t *offsets) {
    for (int i = 0; i < rows; i++)
        offsets[i] = i * groups->stretch * groups->row_length;
}

// Each of LANES rows gets a lane. `to` takes the length, rounded up to LANES, at this pitch.
SPECIALISED void turn_sideways(bool far, const sample *x, const int64_t *offsets, int64_t length,
                               const int pitch, vector *to) {
    for (int64_t t = 0; t < length; t += LANES) {
        if (far && t % LINE_SAMPLES == 0)
            fetch_rows(SECOND_LEVEL, x + t + FAR, offsets, 0, LINE_SAMPLES);
        transpose(x + t, offsets, pitch, to + t * pitch);
    }
}

// Adds gradients that were kept apart by lane, as [column][dim], to the columns g.
SPECIALISED void add_across_lanes(const row_groups *groups, const vector *apart, real *g) {
    const int64_t dim = groups->model.dim;
    for (int c = 0; c < groups->columns; c++, apart += dim, g += rgd_column_length(&groups->model))
        for (int64_t t = 0; t < dim; t += GROUP) {
            vector some[GROUP];
            UNROLL
            for (int i = 0; i < GROUP; i++)
                some[i] = t + i < dim ? apart[t + i] : (vector){};
            real totals[GROUP];
            sum_lanes(some, totals);
#pragma omp simd
            for (int i = 0; i < GROUP; i++)
                g[t + i] += totals[i];
        }
}

SPECIALISED const real *column_weights(const row_groups *groups, int column) {
    return groups->weights + column * rgd_column_length(&groups->model);
}

SPECIALISED real column_bias(const row_groups *groups, int column) {
    return column_weights(groups, column)[rgd_slot(&groups->model, RGD_BIAS)];
}

// Counts some rows in, and returns their f - y.
SPECIALISED vector count_errors(vector outputs, vector labels, lane_sums *sums) {
    const vector errors = outputs - labels;
    UNROLL
    for (int i = 0; i < PARTS; i++)
        sums->squares.part[i] += widen_part(errors, i) * widen_part(errors, i);
    sums->active += (vector)((outputs > 0) & (lane_mask)((vector){} + 1));
    return errors;
}

// Of a group's rows from `first` on; 0 past its last.
SPECIALISED vector gather_labels(const int rows, const int first, const row_groups *groups,
                                 int64_t group) {
    vector labels = {};
    UNROLL
    for (int i = 0; i < LANES; i++)
        if (first + i < rows)
            labels[i] = groups->y[group + (first + i) * groups->stretch];
    return labels;
}

SPECIALISED void flush_slots(const rgd_model *model, const lane_sums *lanes, double *column) {
    double *restrict slots = column + rgd_slot(model, RGD_BIAS);
    for (int i = 0; i < LANES; i++) {
        slots[RGD_BIAS] += lanes->slopes[i];
        slots[RGD_SQUARED_ERRORS] += lanes->squares.part[i / PART_LANES][i % PART_LANES];
        slots[RGD_ACTIVE] += lanes->active[i];
    }
}

// For one run on one patch, whose units are the columns from `column` on: turns a group's z = X w
// into dF/dz.
SPECIALISED void group_residuals(const int rows, const int units, const row_groups *groups,
                                 int64_t group, int column, real (*z)[GROUP], lane_sums *sums) {
    UNROLL
    for (int first = 0; first < rows; first += LANES) {
        const size_t bytes = (size_t)rgd_min(LANES, rows - first) * sizeof(real);
        vector outputs = {}, slopes[BAND];
        for (int unit = 0; unit < units; unit++) {
            // Lanes past the last row get the input 0, where every activation is 0.
            const real bias = column_bias(groups, column + unit);
            vector inputs = (vector){} - bias;
            memcpy(&inputs, z[unit] + first, bytes);
            const activated a = rgd_activate_lanes(groups->model.activation, inputs + bias);
            if (unit == 0)
                outputs = a.outputs;
            else
                outputs += a.outputs;
            slopes[unit] = a.slopes;
        }
        const vector errors =
            count_errors(outputs, gather_labels(rows, first, groups, group), sums);
        for (int unit = 0; unit < units; unit++) {
            const vector residuals = slopes[unit] * errors;
            sums[unit].slopes += residuals;
            memcpy(z[unit] + first, &residuals, bytes);
        }
    }
}
