// The loss as a mean over pairs of patches. A pair matters only through its lag, the number of
// strides between its two patches, and all the lags at which they do not overlap are alike:
//
//     F = mean over pairs of  D(student, teacher) - D(student, student) / 2 - D(teacher, teacher) /
//     2
//
// with D half the mean squared difference of two units' outputs.
#pragma once

#include "model/model.h"
#include "population/marginal.h"
#include "population/pair.h"
#include "random/law.h"

constexpr int RGD_LAG_LANES = 4;

typedef struct {
    rgd_model model;
    int64_t last;          // the largest lag at which patches overlap
    int64_t margin;        // the zeros that a filter needs on each side, to be read at any lag
    double per_pair;       // 1 / patches^2
    double far_share;      // of pairs that do not overlap
    double law, radius;    // as in marginal.h; the radius is 1 for Gaussian inputs
    double variance;       // of an input entry
    const double *teacher; // its weights, with margins
    double teacher_norm, teacher_bias;
} rgd_lags;

// Without the teacher.
static inline rgd_lags rgd_lags_of(const rgd_model *model, const rgd_law *inputs) {
    const int64_t last = rgd_min(model->patches - 1, (model->dim - 1) / model->stride);
    const double k = (double)model->patches, far = k - (double)last;
    const bool ball = inputs->radius > 0;
    const double law = ball ? (double)inputs->length : RGD_GAUSSIAN_LAW,
                 radius = ball ? inputs->radius : 1;
    const rgd_lags lags = {*model,
                           last,
                           rgd_round_up(last * model->stride + RGD_LAG_LANES, RGD_COLUMN_ALIGNMENT),
                           1 / (k * k),
                           far * (far - 1) / (k * k),
                           law,
                           radius,
                           radius * radius * rgd_marginal_variance(law)};
    return lags;
}

// The share of pairs that are at one lag; as many are at its negative.
static inline double rgd_lag_share(const rgd_lags *lags, int64_t lag) {
    return (double)(lags->model.patches - lag) * lags->per_pair;
}

typedef struct {
    double cross;  // the mean of D(student, teacher)
    double own;    // the mean of D(student, student) / 2
    double active; // the probability that a given patch is active
} rgd_lag_sums;

// A whole loss, as a sum over pairs of units.
typedef struct {
    double loss;
    double size; // the sum of its terms' sizes, which its rounding error follows
    double active;
} rgd_expectation;

// Both replace the gradient, which is a column, as is the point.

rgd_lag_sums rgd_sum_biased_lags(const rgd_lags *lags, const double *point, double *gradient);

// The scratch is rgd_unbiased_scratch doubles, zeros before the first call.
rgd_lag_sums rgd_sum_unbiased_lags(const rgd_lags *lags, const double *point, double *gradient,
                                   double *scratch);

static inline int64_t rgd_unbiased_scratch(const rgd_lags *lags) {
    return lags->model.dim + 2 * lags->margin + RGD_LAG_LANES * (lags->last + 1);
}
