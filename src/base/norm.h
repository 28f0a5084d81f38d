// Euclidean lengths.
#pragma once

#include <math.h>
#include <stdint.h>

// |a_scale a + b_scale b|
static inline double rgd_combined_norm(double a_scale, const double *a, double b_scale,
                                       const double *b, int64_t count) {
    double squares = 0;
    for (int64_t i = 0; i < count; i++) {
        const double entry = a_scale * a[i] + b_scale * b[i];
        squares += entry * entry;
    }
    return sqrt(squares);
}

static inline double rgd_norm(const double *values, int64_t count) {
    return rgd_combined_norm(1, values, 0, values, count);
}

static inline double rgd_distance(const double *a, const double *b, int64_t count) {
    return rgd_combined_norm(1, a, -1, b, count);
}
