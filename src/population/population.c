#include "population/population.h"

#include "base/error.h"
#include "base/norm.h"
#include "population/marginal.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>

// A workspace is these columns, then the scratch of the lags.
enum { MIDPOINT, MIDPOINT_GRADIENT, UNWANTED_GRADIENT, SCRATCH };

// Without the teacher.
static rgd_lags lags_of(const rgd_data_set *data) {
    const rgd_model *model = &data->model;
    const int64_t last = rgd_min(model->patches - 1, (model->dim - 1) / model->stride);
    const double k = (double)model->patches, far = k - (double)last;
    const bool ball = data->law.radius > 0;
    const double law = ball ? (double)data->law.length : RGD_GAUSSIAN_LAW,
                 radius = ball ? data->law.radius : 1;
    return (rgd_lags){.model = *model,
                      .last = last,
                      .margin =
                          rgd_round_up(last * model->stride + RGD_LAG_LANES, RGD_COLUMN_ALIGNMENT),
                      .per_pair = 1 / (k * k),
                      .far_share = far * (far - 1) / (k * k),
                      .law = law,
                      .radius = radius,
                      .variance = radius * radius * rgd_marginal_variance(law)};
}

static int64_t teacher_length(const rgd_lags *lags) {
    return rgd_column_length(&lags->model) + 2 * lags->margin;
}

static int64_t workspace_length(const rgd_lags *lags) {
    return SCRATCH * rgd_column_length(&lags->model) +
           rgd_round_up(rgd_unbiased_scratch(lags), RGD_COLUMN_ALIGNMENT);
}

double rgd_population_bytes(const rgd_data_set *data, int workers) {
    const rgd_lags lags = lags_of(data);
    return (double)(teacher_length(&lags) + workers * workspace_length(&lags)) * sizeof(double);
}

double rgd_population_work(const rgd_data_set *data) {
    const double per_lag = !data->model.bias ? 200 : data->law.radius > 0 ? 2e6 : 6e5;
    return (double)(lags_of(data).last + 1) * (per_lag + 8 * (double)data->model.dim);
}

static double *workspace(const rgd_population *population, int worker, int part) {
    return population->workspaces + worker * population->workspace_length +
           part * rgd_column_length(&population->lags.model);
}

static rgd_lag_sums sum_lags(const rgd_population *population, int worker, const double *point,
                             double *gradient) {
    const rgd_lags *lags = &population->lags;
    if (lags->model.bias)
        return rgd_sum_biased_lags(lags, point, gradient);
    gradient[rgd_slot(&lags->model, RGD_BIAS)] = 0;
    return rgd_sum_unbiased_lags(lags, point, gradient, workspace(population, worker, SCRATCH));
}

rgd_status rgd_population_open(rgd_population *population, const rgd_data_set *data, int workers,
                               rgd_error *error) {
    *population = (rgd_population){
        .lags = lags_of(data), .memory = calloc(1, (size_t)rgd_population_bytes(data, workers))};
    if (!population->memory)
        return RGD_NO_MEMORY(error);
    rgd_lags *lags = &population->lags;
    const rgd_model *model = &data->model;
    lags->teacher = memcpy(population->memory + lags->margin, data->teacher,
                           (size_t)model->dim * sizeof(double));
    lags->teacher_norm = rgd_norm(data->teacher, model->dim);
    lags->teacher_bias = data->teacher[rgd_slot(model, RGD_BIAS)];
    population->workspaces = population->memory + teacher_length(lags);
    population->workspace_length = workspace_length(lags);

    double *gradient = workspace(population, 0, UNWANTED_GRADIENT);
    const double *origin = workspace(population, 0, MIDPOINT);
    population->teacher_own = sum_lags(population, 0, data->teacher, gradient).own;
    population->label_energy =
        2 * (sum_lags(population, 0, origin, gradient).cross - population->teacher_own);
    return RGD_OK;
}

void rgd_population_close(rgd_population *population) {
    free(population->memory);
    population->memory = NULL;
}

// |point - teacher| / |teacher|, with the bias in the units of a weight.
static double relative_distance(const rgd_lags *lags, const double *point) {
    const double apart = rgd_distance(point, lags->teacher, lags->model.dim);
    const double bias_apart = point[rgd_slot(&lags->model, RGD_BIAS)] - lags->teacher_bias;
    const double squared_distance = lags->variance * apart * apart + bias_apart * bias_apart;
    const double n = lags->teacher_norm, c = lags->teacher_bias;
    return squared_distance == 0 ? 0 : sqrt(squared_distance / (lags->variance * n * n + c * c));
}

// The integral of the gradient along the line from the teacher, where it is zero, by Simpson's
// rule. At a distance e its relative error is about e^3 + epsilon / e, against epsilon / e^2 for
// the lags.
static double loss_along_line(const rgd_population *population, int worker, const double *point,
                              const double *gradient) {
    const rgd_lags *lags = &population->lags;
    const int64_t bias = rgd_slot(&lags->model, RGD_BIAS);
    double *middle = workspace(population, worker, MIDPOINT),
           *slope = workspace(population, worker, MIDPOINT_GRADIENT);
    for (int64_t i = 0; i < lags->model.dim; i++)
        middle[i] = (point[i] + lags->teacher[i]) / 2;
    middle[bias] = (point[bias] + lags->teacher_bias) / 2;
    sum_lags(population, worker, middle, slope);
    double sum = (4 * slope[bias] + gradient[bias]) * (point[bias] - lags->teacher_bias);
    for (int64_t i = 0; i < lags->model.dim; i++)
        sum += (4 * slope[i] + gradient[i]) * (point[i] - lags->teacher[i]);
    return sum / 6;
}

void rgd_population_evaluate(const rgd_population *population, int worker, const double *point,
                             double *means) {
    const rgd_model *model = &population->lags.model;
    const rgd_lag_sums sums = sum_lags(population, worker, point, means);
    double loss = sums.cross - sums.own - population->teacher_own;
    double rounding = DBL_EPSILON * fabs(sums.cross);
    const bool cancelled = loss <= 1e-7 * sums.cross || loss <= 1e-28 * population->label_energy;
    const double distance = cancelled ? relative_distance(&population->lags, point) : INFINITY;
    if (distance == 0) {
        memset(means, 0, (size_t)(rgd_slot(model, RGD_BIAS) + 1) * sizeof *means);
        loss = rounding = 0;
    } else if (distance < 1e-3 && model->patches > 1) {
        loss = loss_along_line(population, worker, point, means);
        rounding = DBL_EPSILON * distance * population->label_energy;
    }
    // A loss that is lost in rounding is reported as that rounding, so it cannot pass for a fit.
    means[rgd_slot(model, RGD_SQUARED_ERRORS)] = 2 * (loss < rounding ? rounding : loss);
    means[rgd_slot(model, RGD_ACTIVE)] = sums.active;
}

double rgd_population_loss(const rgd_population *population, const double *point) {
    double *means = workspace(population, 0, UNWANTED_GRADIENT);
    rgd_population_evaluate(population, 0, point, means);
    return means[rgd_slot(&population->lags.model, RGD_SQUARED_ERRORS)] / 2;
}
