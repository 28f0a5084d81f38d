#include "population/population.h"

#include "base/error.h"
#include "base/norm.h"
#include "population/smooth.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>

// A workspace is these points.
enum { MIDPOINT, MIDPOINT_GRADIENT, UNWANTED_GRADIENT, POINTS };

static bool is_smooth(const rgd_data_set *data) {
    return !rgd_is_rectifier(data->model.activation) ||
           !rgd_is_rectifier(data->teacher_model.activation);
}

const char *rgd_population_obstacle(const rgd_data_set *data) {
    if (data->supply)
        return "the law of your own samples is not known";
    if (is_smooth(data) && data->model.bias)
        return "erf and square have no formula with a bias: leave the bias out, or use --source "
               "lazy with many --samples";
    if (is_smooth(data) && data->law.radius > 0)
        return "erf and square have no formula on the ball: use --inputs gaussian, or --source "
               "auto with many --samples";
    return nullptr;
}

double rgd_population_bytes(const rgd_data_set *data, int workers) {
    return (double)(rgd_point_length(&data->model) * workers * POINTS) * sizeof(double) +
           (is_smooth(data) ? 0 : rgd_rectifiers_bytes(data, workers));
}

double rgd_population_work(const rgd_data_set *data) {
    return is_smooth(data) ? rgd_smooth_work(data) : rgd_rectifiers_work(data);
}

static double *workspace(const rgd_population *population, int worker, int part) {
    return population->workspaces +
           rgd_point_length(&population->data->model) * (worker * POINTS + part);
}

static rgd_expectation expect(const rgd_population *population, int worker, const double *point,
                              double *gradient) {
    if (!population->smooth)
        return rgd_sum_rectifiers(&population->rectifiers, worker, point, gradient);
    rgd_expectation sum = rgd_sum_smooth(population->data, point, gradient);
    sum.loss += population->teacher_part.loss, sum.size += population->teacher_part.size;
    return sum;
}

rgd_status rgd_population_open(rgd_population *population, const rgd_data_set *data, int workers,
                               rgd_error *error) {
    *population = (rgd_population){
        data, is_smooth(data),
        .workspaces =
            calloc((size_t)(rgd_point_length(&data->model) * workers * POINTS), sizeof(double))};
    if (!population->workspaces ||
        (!population->smooth && !rgd_rectifiers_open(&population->rectifiers, data, workers)))
        return RGD_NO_MEMORY(error);
    if (population->smooth)
        population->teacher_part = rgd_smooth_teacher_part(data);
    const double *origin = workspace(population, 0, MIDPOINT);
    population->label_energy = fmax(
        0, 2 * expect(population, 0, origin, workspace(population, 0, UNWANTED_GRADIENT)).loss);
    return RGD_OK;
}

void rgd_population_close(rgd_population *population) {
    rgd_rectifiers_close(&population->rectifiers);
    free(population->workspaces);
    population->workspaces = nullptr;
}

// |point - teacher| / |teacher| for one unit, with the bias in the units of a weight.
static double relative_distance(const rgd_data_set *data, const double *point) {
    const int64_t dim = data->model.dim, bias = rgd_slot(&data->model, RGD_BIAS);
    const double sigma = sqrt(rgd_lags_of(&data->model, &data->law).variance);
    const double apart =
        hypot(sigma * rgd_distance(point, data->teacher, dim), point[bias] - data->teacher[bias]);
    return apart == 0 ? 0
                      : apart / hypot(sigma * rgd_norm(data->teacher, dim), data->teacher[bias]);
}

// The integral of the gradient along the line from the teacher, where it is zero, by Simpson's
// rule. At a distance e its relative error is about e^3 + epsilon / e, against epsilon / e^2 for
// the pairs.
static double loss_along_line(const rgd_population *population, int worker, const double *point,
                              const double *gradient) {
    const rgd_model *model = &population->data->model;
    const double *teacher = population->data->teacher;
    const int64_t bias = rgd_slot(model, RGD_BIAS);
    double *middle = workspace(population, worker, MIDPOINT),
           *slope = workspace(population, worker, MIDPOINT_GRADIENT);
    for (int64_t i = 0; i <= bias; i++)
        middle[i] = (point[i] + teacher[i]) / 2;
    expect(population, worker, middle, slope);
    double sum = (4 * slope[bias] + gradient[bias]) * (point[bias] - teacher[bias]);
    for (int64_t i = 0; i < model->dim; i++)
        sum += (4 * slope[i] + gradient[i]) * (point[i] - teacher[i]);
    return sum / 6;
}

void rgd_population_evaluate(const rgd_population *population, int worker, const double *point,
                             double *means) {
    const rgd_data_set *data = population->data;
    const rgd_model *model = &data->model;
    const rgd_expectation sum = expect(population, worker, point, means);
    const bool one_pair = model->units == 1 && rgd_same_form(model, &data->teacher_model);
    const bool plain = one_pair && model->activation.kind == RGD_RELU;
    double loss = sum.loss, rounding = (plain ? 1 : model->bias ? 16 : 2) * DBL_EPSILON * sum.size;
    const bool cancelled = loss <= 1e-7 * sum.size || loss <= 1e-28 * population->label_energy;
    const double distance = cancelled && one_pair ? relative_distance(data, point) : INFINITY;
    if (distance == 0) {
        memset(means, 0, (size_t)(rgd_slot(model, RGD_BIAS) + 1) * sizeof *means);
        loss = rounding = 0;
    } else if (distance < 1e-3 && (model->patches > 1 || !plain)) {
        loss = loss_along_line(population, worker, point, means);
        rounding = DBL_EPSILON * distance * population->label_energy;
    }
    // A loss that is lost in rounding is reported as that rounding, so it cannot pass for a fit.
    means[rgd_slot(model, RGD_SQUARED_ERRORS)] = 2 * (loss < rounding ? rounding : loss);
    means[rgd_slot(model, RGD_ACTIVE)] = sum.active;
}

double rgd_population_loss(const rgd_population *population, const double *point) {
    double *means = workspace(population, 0, UNWANTED_GRADIENT);
    rgd_population_evaluate(population, 0, point, means);
    return means[rgd_slot(&population->data->model, RGD_SQUARED_ERRORS)] / 2;
}
