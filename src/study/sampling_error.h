// Sampled estimates held against the exact values: they should miss by about their own standard
// errors, and by half as much on four times the samples.
#pragma once

#include "backend/backend.h"

typedef struct {
    int estimates;
    double loss_score, gradient_score; // the rms of error over standard error; ideally 1
    double exponent;                   // of the gradient's error as a power of n; ideally -1/2
    bool holds;
} rgd_sampling_error;

// Each is about four standard deviations of its statistic.
constexpr double RGD_ALLOWED_SCORE_ERROR = 0.25;
constexpr double RGD_ALLOWED_EXPONENT_ERROR = 0.125;

// The exact values are for the samples' teacher times `teacher_scale`, so any scale but 1 is a
// fault that the check should find.
rgd_status rgd_measure_sampling_error(rgd_backend *backend, double teacher_scale,
                                      rgd_sampling_error *result, rgd_error *error);
