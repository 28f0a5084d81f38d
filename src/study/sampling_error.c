#include "study/sampling_error.h"

#include "base/error.h"
#include "base/norm.h"
#include "descent/estimate.h"
#include "population/population.h"
#include "source/sampled.h"

constexpr int DIM = 5;
constexpr int BIAS = RGD_COLUMN_ALIGNMENT;
constexpr int COLUMN = BIAS + RGD_SLOT_COUNT;
constexpr int SEEDS = 16;

static const struct {
    rgd_model model;
    double radius;
} PROBLEMS[] = {{{DIM, 1, DIM, true, 1}, 0}, {{DIM, 4, 2, false, 1}, 0}, {{DIM, 3, 3, true, 1}, 3}};

static const int64_t SIZES[] = {256, 1024, 4096};

typedef struct {
    double loss_scores, gradient_scores; // sums of squares, as is the next
    double errors[RGD_LENGTH(SIZES)];
    int estimates;
} tally;

static rgd_status add_estimate(rgd_backend *backend, const rgd_data_set *data, const double *point,
                               const double *exact, int size, tally *t, rgd_error *error) {
    rgd_source *source;
    RGD_TRY(rgd_stored_draw(backend, data, nullptr, &source, error));
    double gradient[COLUMN];
    rgd_estimate estimate;
    const rgd_status status = rgd_estimate_at(source, point, gradient, &estimate, error);
    rgd_source_destroy(source);
    RGD_TRY(status);
    const double miss = hypot(rgd_distance(gradient, exact, DIM), gradient[BIAS] - exact[BIAS]);
    t->loss_scores +=
        pow((estimate.loss - exact[BIAS + RGD_SQUARED_ERRORS] / 2) / estimate.loss_se, 2);
    t->gradient_scores += pow(miss / estimate.gradient_se, 2);
    t->errors[size] += pow(miss / hypot(rgd_norm(exact, DIM), exact[BIAS]), 2);
    t->estimates++;
    return RGD_OK;
}

static rgd_status add_problem(rgd_backend *backend, const rgd_model *model, double radius,
                              double teacher_scale, tally *t, rgd_error *error) {
    const double point[COLUMN] = {0.5, 0.25, -0.75, 0.5, 0.125, [BIAS] = model->bias ? 0.25 : 0};
    double teacher[COLUMN] = {-0.25, 0.75, 0.5, 0.25, -0.5, [BIAS] = model->bias ? -0.125 : 0};
    double scaled[COLUMN], exact[COLUMN];
    for (int i = 0; i < COLUMN; i++)
        scaled[i] = teacher_scale * teacher[i];
    rgd_data_set data = {
        *model, {0, RGD_INPUT_STREAM, rgd_input_length(model), radius}, 0, scaled, *model};
    rgd_population population;
    const rgd_status status = rgd_population_open(&population, &data, 1, error);
    if (status == RGD_OK)
        rgd_population_evaluate(&population, 0, point, exact);
    rgd_population_close(&population);
    RGD_TRY(status);

    data.teacher = teacher;
    for (int size = 0; size < RGD_LENGTH(SIZES); size++)
        for (int i = 0; i < SEEDS; i++) {
            data.samples = SIZES[size];
            data.law.seed = (uint64_t)t->estimates;
            RGD_TRY(add_estimate(backend, &data, point, exact, size, t, error));
        }
    return RGD_OK;
}

rgd_status rgd_measure_sampling_error(rgd_backend *backend, double teacher_scale,
                                      rgd_sampling_error *result, rgd_error *error) {
    tally t = {};
    for (int i = 0; i < RGD_LENGTH(PROBLEMS); i++)
        RGD_TRY(
            add_problem(backend, &PROBLEMS[i].model, PROBLEMS[i].radius, teacher_scale, &t, error));
    const int last = RGD_LENGTH(SIZES) - 1;
    *result = (rgd_sampling_error){
        t.estimates, sqrt(t.loss_scores / t.estimates), sqrt(t.gradient_scores / t.estimates),
        log(t.errors[last] / t.errors[0]) / 2 / log((double)SIZES[last] / (double)SIZES[0])};
    result->holds = fabs(result->loss_score - 1) <= RGD_ALLOWED_SCORE_ERROR &&
                    fabs(result->gradient_score - 1) <= RGD_ALLOWED_SCORE_ERROR &&
                    fabs(result->exponent + 0.5) <= RGD_ALLOWED_EXPONENT_ERROR;
    return RGD_OK;
}
