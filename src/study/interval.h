#pragma once

#include <math.h>
#include <stdint.h>

#define RGD_Z_TWO_SIDED_95 1.959963984540054

typedef struct {
    double rate, low, high;
} rgd_interval;

// Wilson's score interval for a success rate, z standard deviations wide.
static inline rgd_interval rgd_wilson(int64_t successes, int64_t trials, double z) {
    const double n = (double)trials, p = (double)successes / n, shift = z * z / (2 * n);
    const double reach = z * sqrt(p * (1 - p) / n + shift / (2 * n)), scale = 1 + 2 * shift;
    return (rgd_interval){p, successes == 0 ? 0 : (p + shift - reach) / scale,
                          successes == trials ? 1 : (p + shift + reach) / scale};
}
