// Two half-spaces, x.u > -p and x.t > -q, for unit vectors u and t and the law d of marginal.h.
// What they share is an integral over the angle between u and t.
#pragma once

#include <math.h>

// An angle as the sine and cosine of its half, which are |u - t| / 2 and |u + t| / 2. A cosine
// alone would lose half the digits near 0 and pi.
typedef struct {
    double sine, cosine;
} rgd_half_angle;

static inline rgd_half_angle rgd_halve_angle(double theta) {
    const rgd_half_angle half = {sin(theta / 2), cos(theta / 2)};
    return half;
}

// The probability of both half-spaces.
double rgd_both_active(double d, double p, double q, rgd_half_angle half);

// The integral of (1 - cos s) (-dP/ds) over angles s from 0 to this one, P being the above.
double rgd_turning_cost(double d, double p, double q, rgd_half_angle half);
