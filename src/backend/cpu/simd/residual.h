// The per-sample arithmetic between the two products, for one column.
#pragma once

#include "backend/cpu/simd/vector.h"

#include "model/activation.h"
#include "model/model.h"

// Each takes z = X w and leaves dF/dz in its place, stores f - y, and adds to the column's slots.

static inline void neuron_residuals(int64_t rows, real bias, const real *restrict y,
                                    real *restrict z, real *restrict errors, double *slots) {
    double squares = 0;
    real slope = 0, active = 0;
#pragma omp simd reduction(+ : squares, slope, active)
    for (int64_t i = 0; i < rows; i++) {
        const real input = z[i] + bias, output = rgd_activate(input), error = output - y[i];
        const real residual = rgd_backpropagate(input, error);
        errors[i] = error;
        z[i] = residual;
        squares += (double)error * error;
        slope += residual;
        active += output > 0 ? 1 : 0;
    }
    slots[RGD_BIAS] += slope;
    slots[RGD_SQUARED_ERRORS] += squares;
    slots[RGD_ACTIVE] += active;
}

static inline void pooled_residuals(int64_t rows, int64_t patches, real bias, const real *y,
                                    real *z, real *errors, double *slots) {
    for (int64_t i = 0; i < rows; i++, z += patches) {
        double total = 0, slope = 0;
#pragma omp simd reduction(+ : total)
        for (int64_t j = 0; j < patches; j++)
            total += rgd_activate(z[j] + bias);
        const real error = (real)(total / (double)patches) - y[i], share = error / (real)patches;
#pragma omp simd reduction(+ : slope)
        for (int64_t j = 0; j < patches; j++) {
            z[j] = rgd_backpropagate(z[j] + bias, share);
            slope += z[j];
        }
        errors[i] = error;
        slots[RGD_BIAS] += slope;
        slots[RGD_SQUARED_ERRORS] += (double)error * error;
        slots[RGD_ACTIVE] += total > 0;
    }
}
