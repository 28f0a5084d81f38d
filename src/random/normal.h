// cuRAND's Box-Muller transform, evaluated with correctly rounded operations alone. cuRAND uses
// approximate intrinsics whose last bits vary; this gives the same bits on every device, and it
// vectorises. Every multiply-add is an explicit fmaf, so there is nothing to contract.
#pragma once

#include "base/bf16.h"

#include <math.h>

// A number as 2^e (1 + f), with 1 + f within a factor sqrt 2 of 1.
typedef struct {
    uint32_t exponent; // e 2^23
    float f;
} rgd_split;

// Of u = (a + 1/2) 2^-32.
RGD_SHARED rgd_split rgd_split_uniform(uint32_t a) {
    const uint32_t root_half = 0x3f3504f3, u = rgd_float_bits(fmaf((float)a, 0x1p-32f, 0x1p-33f));
    const uint32_t exponent = (u - root_half) & 0xff800000;
    const rgd_split split = {exponent, rgd_bits_float(u - exponent) - 1};
    return split;
}

// A Chebyshev fit gives (2f - 2 ln(1 + f)) / f^2.
RGD_SHARED float rgd_minus_two_log(rgd_split u) {
    const float f = u.f;
    float p = fmaf(-0.175745308f, f, 0.283192933f);
    p = fmaf(p, f, -0.296695739f);
    p = fmaf(p, f, 0.331769764f);
    p = fmaf(p, f, -0.399441004f);
    p = fmaf(p, f, 0.500022948f);
    p = fmaf(p, f, -0.666673422f);
    p = fmaf(p, f, 0.99999994f);
    return fmaf(fmaf(p, f, -2), f, (float)(int32_t)u.exponent * (-1.38629436f * 0x1p-23f));
}

// Chebyshev fits to sin(pi x) and cos(pi x) for |x| <= 1/2.
RGD_SHARED float rgd_sin_pi(float x) {
    const float s = x * x;
    float p = fmaf(0.0776559114f, s, -0.598290384f);
    p = fmaf(p, s, 2.55007744f);
    p = fmaf(p, s, -5.1677103f);
    return fmaf(p, s, 3.14159274f) * x;
}

RGD_SHARED float rgd_cos_pi(float x) {
    const float s = x * x;
    float p = fmaf(-0.0246271119f, s, 0.235074371f);
    p = fmaf(p, s, -1.33524001f);
    p = fmaf(p, s, 4.05871153f);
    p = fmaf(p, s, -4.93480206f);
    return fmaf(p, s, 1);
}

// With t = 2 pi (b + 1/2) 2^-32, the pair is its length times (sin t, cos t).
RGD_SHARED void rgd_turn(float squared_length, uint32_t b, float *first, float *second) {
    // t is the nearest multiple of pi, which only sets the sign, plus pi x.
    const uint32_t sign = (b + 0x40000000U) & 0x80000000U;
    const float x = fmaf((float)(int32_t)(b << 1), 0x1p-32f, 0x1p-32f);
    const float length = rgd_bits_float(rgd_float_bits(sqrtf(squared_length)) ^ sign);
    *first = length * rgd_sin_pi(x);
    *second = length * rgd_cos_pi(x);
}

RGD_SHARED void rgd_normal_pair(uint32_t a, uint32_t b, float *first, float *second) {
    rgd_turn(rgd_minus_two_log(rgd_split_uniform(a)), b, first, second);
}
