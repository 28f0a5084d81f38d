// Euclidean lengths and products.
#pragma once

#include <math.h>
#include <stdint.h>

// In four sums, which can run side by side and still give the same bits everywhere.
static inline double rgd_dot(const double *a, const double *b, int64_t count) {
    double sums[4] = {};
    int64_t i = 0;
    for (; i + 4 <= count; i += 4)
        for (int lane = 0; lane < 4; lane++)
            sums[lane] += a[i + lane] * b[i + lane];
    for (; i < count; i++)
        sums[0] += a[i] * b[i];
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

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
