// One coordinate Y of a point that is uniform in the unit ball of d dimensions. With
// d = RGD_GAUSSIAN_LAW, Y is standard normal instead, and d + 1 and d + 2 name that law too.
#pragma once

#include <math.h>

constexpr double RGD_GAUSSIAN_LAW = (double)INFINITY;

// E Y^2
static inline double rgd_marginal_variance(double d) {
    return isinf(d) ? 1 : 1 / (d + 2);
}

// Beyond this distance from zero the density is zero, or underflows.
static inline double rgd_marginal_reach(double d) {
    return isinf(d) ? 40 : fmin(1, 40 / sqrt(d));
}

// ln(1 - y^2) for |y| < 1, accurate at both ends.
static inline double rgd_log_one_minus_square(double y) {
    return fabs(y) < 0.5 ? log1p(-y * y) : log((1 - y) * (1 + y));
}

double rgd_marginal_density(double d, double y);

// M_j(d, h) = E[(Y - h)^j; Y > h], for j = 0, 1 or 2.
double rgd_tail_moment(int j, double d, double h);

// ln M_j(d, 1 - depth) on the ball, for a depth in (0, 1]. It serves caps whose moments underflow,
// and those so shallow that 1 - depth would round.
double rgd_log_cap_moment(int j, double d, double depth);
