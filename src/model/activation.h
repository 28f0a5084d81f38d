// The activations. Each lets a NaN through, so that it shows, and at a kink has the slope from
// below.
#pragma once

#include "model/model.h"

#include <math.h>

// glibc has these on vectors too, but says so only under -ffast-math.
#if defined(VECTOR_BYTES) && defined(__x86_64__) && __GLIBC_MINOR__ >= 35 && __has_attribute(simd)
[[gnu::simd("notinbranch")]] float erff(float), expf(float);
[[gnu::simd("notinbranch")]] double erf(double), exp(double);
#endif

// Returns the output, and stores the slope.
RGD_SHARED_OVER_REAL real rgd_activate(rgd_activation activation, real z, real *slope) {
    if (activation.kind == RGD_ERF) {
        const real t = z * (real)M_SQRT1_2;
        const bool single = sizeof z == sizeof(float);
        *slope = (real)(M_2_SQRTPI * M_SQRT1_2) *
                 (single ? expf((float)(-t * t)) : (real)exp((double)(-t * t)));
        return single ? erff((float)t) : (real)erf((double)t);
    }
    const bool square = activation.kind == RGD_SQUARE;
    const real gain = square ? z : z <= 0 ? (real)activation.leak : 1;
    *slope = square ? 2 * z : gain;
    return gain * z;
}

// The same for the CPU's vectors. Only the ReLU is worth its own instructions in every kernel.
#ifdef VECTOR_BYTES
typedef struct {
    vector outputs, slopes;
} activated;

static __attribute__((noinline, unused)) activated activate_each_lane(rgd_activation activation,
                                                                      vector z) {
    real inputs[LANES], outputs[LANES], slopes[LANES];
    store(inputs, z);
#pragma GCC unroll 1 // unrolled, its calls would stay scalar
    for (int lane = 0; lane < LANES; lane++)
        outputs[lane] = rgd_activate(activation, inputs[lane], &slopes[lane]);
    return (activated){load(outputs), load(slopes)};
}

SPECIALISED activated rgd_activate_lanes(rgd_activation activation, vector z) {
    if (__builtin_expect(activation.kind != RGD_RELU, 0))
        return activate_each_lane(activation, z);
    const lane_mask open = ~(z <= 0);
    return (activated){(vector)(open & (lane_mask)z), (vector)(open & (lane_mask)((vector){} + 1))};
}
#endif
