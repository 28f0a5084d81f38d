// What a seed names. Entries 4q to 4q+3 of row i come from Philox4x32-10 with key = seed and
// counter = (q, stream, low(i), high(i)). Users' stored results depend on every bit of this folder.
#pragma once

#include "random/shuffle.h"

#include <math.h>

typedef enum {
    RGD_INPUT_STREAM,
    RGD_TEACHER_STREAM,
    RGD_START_STREAM,
    RGD_NOISE_STREAM,
    RGD_SHUFFLE_STREAM,
    RGD_TRIAL_STREAM,
    RGD_LAZY_STREAM,
    RGD_TEST_STREAM,
} rgd_stream;

typedef struct {
    uint64_t seed;
    rgd_stream stream;
    int64_t length;    // of a row
    double radius;     // of the ball; 0 for standard normal entries
    bool bf16;         // the values are rounded to it, whatever they are kept in
    rgd_shuffle order; // in which the rows are taken
} rgd_law;

// A uniform point of the ball is a point of the sphere in two more dimensions, cut short.
RGD_SHARED int64_t rgd_normals_per_row(const rgd_law *law) {
    return law->length + (law->radius > 0 ? 2 : 0);
}

// z^2 in fixed point, so that the order of a sum cannot matter. No normal's square reaches 64.
// Rounding up keeps the point inside the ball and the sum above zero.
RGD_SHARED int32_t rgd_fixed_square(float z) {
    return (int32_t)(z * z * 0x1p25f) + 1;
}

RGD_SHARED float rgd_ball_scale(double radius, double fixed_squares) {
    return (float)(radius / sqrt(fixed_squares * 0x1p-25));
}
