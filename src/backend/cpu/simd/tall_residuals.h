// Turns z = X W + b into dF/dz where it lies, for any number of units on one patch. Each column has
// `high` vectors of rows.
#pragma once

#include "backend/cpu/simd/row_groups.h"

constexpr int TALLEST = RGD_WHOLE_GROUPS / LANES;

SPECIALISED void run_residuals(const int high, int counted, rgd_activation activation, int units,
                               const vector *labels, vector *z, lane_sums *sums) {
    vector errors[TALLEST] = {};
    for (vector *unit = z; unit < z + units * high; unit += high) {
        UNROLL
        for (int h = 0; h < high; h++) {
            const activated a = rgd_activate_lanes(activation, unit[h]);
            errors[h] += a.outputs, unit[h] = a.slopes;
        }
    }
    lane_sums first = sums[0]; // which can live in registers
    UNROLL
    for (int h = 0; h < high; h++)
        errors[h] = h < counted ? count_errors(errors[h], labels[h], &first) : (vector){};
    sums[0] = first;
    for (int unit = 0; unit < units; unit++, z += high) {
        vector slopes = {};
        UNROLL
        for (int h = 0; h < high; h++)
            slopes += z[h] *= errors[h];
        sums[unit].slopes += slopes;
    }
}

// Past the first `counted` vectors the residuals are zero.
SPECIALISED void tall_residuals(const int high, int counted, const row_groups *groups,
                                const vector *labels, vector *z, lane_sums *sums) {
    const rgd_activation activation = groups->model.activation;
    const int units = (int)groups->model.units;
    for (int c = 0; c < groups->columns; c += units)
        if (activation.kind == RGD_RELU)
            run_residuals(high, counted, (rgd_activation){RGD_RELU}, units, labels, z + c * high,
                          sums + c);
        else
            run_residuals(high, counted, activation, units, labels, z + c * high, sums + c);
}
