#pragma once

#include <math.h>
#include <stdint.h>

constexpr double RGD_Z_TWO_SIDED_95 = 1.959963984540054;

typedef struct {
    double rate, low, high;
} rgd_interval;

// Wilson's score interval, z standard deviations wide, for a rate p seen in n trials.
static inline rgd_interval rgd_wilson_of_rate(double p, double n, double z) {
    const double shift = z * z / (2 * n);
    const double reach = z * sqrt(p * (1 - p) / n + shift / (2 * n)), scale = 1 + 2 * shift;
    const rgd_interval interval = {p, p == 0 ? 0 : (p + shift - reach) / scale,
                                   p == 1 ? 1 : (p + shift + reach) / scale};
    return interval;
}

static inline rgd_interval rgd_wilson(int64_t successes, int64_t trials, double z) {
    return rgd_wilson_of_rate((double)successes / (double)trials, (double)trials, z);
}
