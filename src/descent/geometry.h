// Where a student stands, seen from its teacher.
#pragma once

#include "base/norm.h"
#include "source/generator.h"

constexpr double RGD_RECOVERY_ERROR = 1e-3;

// In [0, pi], accurate at both ends; NaN if either vector is zero.
double rgd_angle(const double *a, const double *b, int64_t count);

// The length of all the weights, with the biases times `bias_scale`.
double rgd_point_norm(const rgd_model *model, const double *point, double bias_scale);

// |(w, b/sigma) - (v, c/sigma)| / |(v, c/sigma)| for two points, with their units paired in the
// best way, and a square's sign chosen so; absolute for a zero teacher.
double rgd_relative_error(const rgd_model *model, double sigma, const double *student,
                          const double *teacher);

// Whether only the teacher's weights, in some order, give its outputs, as far as that can be told
// before it is drawn.
bool rgd_weights_compare(const rgd_data_set *data);

// NaN where they do not.
double rgd_error_of(const rgd_data_set *data, double sigma, const double *student);
