// Where a student stands, seen from its teacher.
#pragma once

#include "base/norm.h"
#include "model/model.h"

#define RGD_RECOVERY_ERROR 1e-3

// In [0, pi], accurate at both ends; NaN if either vector is zero.
double rgd_angle(const double *a, const double *b, int64_t count);

// |(w, b/sigma) - (v, c/sigma)| / |(v, c/sigma)| for two columns; absolute for a zero teacher.
double rgd_relative_error(const rgd_model *model, double sigma, const double *student,
                          const double *teacher);
