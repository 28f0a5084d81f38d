// What the default step needs to know of a user's own samples.
#include "descent/own_data.h"

#include "base/error.h"
#include "base/norm.h"
#include "base/observer.h"
#include "random/philox.h"
#include "source/shared.h"

#include <stdlib.h>

// The top eigenvalue of the second moment of (patch, sigma), by power iteration. The bias of a
// column is in the units of an output, and the last entry of the eigenvector is that over sigma.
static rgd_status find_curvature(const rgd_problem *problem, rgd_source *source, double *vector,
                                 const rgd_observer *observer, double *curvature,
                                 rgd_error *error) {
    constexpr int ITERATIONS = 10;
    const rgd_model *model = &source->model;
    const int64_t bias = rgd_slot(model, RGD_BIAS);
    const double sigma = problem->sigma;
    double *image = vector + rgd_point_length(model);
    rgd_draw_row(&(rgd_law){0, RGD_START_STREAM, model->dim}, 0, image);
    image[bias] = model->bias;
    for (int i = 0;; i++) {
        const double size = hypot(rgd_norm(image, model->dim), image[bias]);
        *curvature = size * sigma;
        if (i == ITERATIONS || size == 0)
            return RGD_OK;
        for (int64_t t = 0; t < model->dim; t++)
            vector[t] = image[t] / size / sigma;
        vector[bias] = image[bias] / size;
        RGD_TRY(rgd_advance(observer, (rgd_progress){"measuring", i, ITERATIONS, NAN}, error));
        RGD_TRY(rgd_evaluate_on_host(source, source->moment, vector, 1, image, error));
        const double per_patch =
            1 / (source->sample_weight * (double)problem->data.samples * (double)model->patches);
        for (int64_t t = 0; t <= bias; t++)
            image[t] *= per_patch;
        image[bias] *= model->bias ? sigma : 0;
    }
}

// The sum of the team's squares, and the longest of its rows.
static rgd_status pool_totals(const rgd_team *team, rgd_supply_totals *totals, rgd_error *error) {
    const int64_t size = rgd_max(1, team->size);
    double *values = calloc((size_t)size + 1, sizeof *values);
    if (!values)
        return RGD_NO_MEMORY(error);
    values[team->rank] = totals->longest_row, values[size] = totals->squares;
    const rgd_status status = rgd_team_sum(team, values, size + 1, error);
    totals->squares = values[size];
    for (int64_t rank = 0; rank < size; rank++)
        totals->longest_row = fmax(totals->longest_row, values[rank]);
    free(values);
    return status;
}

rgd_status rgd_measure_own_data(rgd_problem *problem, rgd_source *source,
                                const rgd_supply_totals *mine, const rgd_observer *observer,
                                rgd_error *error) {
    const rgd_settings *s = &problem->settings;
    rgd_supply_totals totals = *mine;
    RGD_TRY(pool_totals(&s->team, &totals, error));
    const double sigma =
        sqrt(totals.squares / (double)problem->data.samples / (double)problem->data.law.length);
    const double least = 1 / rgd_largest_datum(source->backend->engine.precision);
    if (sigma > 0 && sigma < least)
        return RGD_REFUSE(error,
                          "the inputs are of size %.3g, and the limit is %g: use smaller units",
                          sigma, least);
    problem->sigma = sigma > 0 ? sigma : 1;

    double curvature = 0;
    if (!s->given.lr && problem->descends) {
        double *vectors = calloc(2 * (size_t)rgd_point_length(&source->model), sizeof *vectors);
        const rgd_status status =
            vectors ? find_curvature(problem, source, vectors, observer, &curvature, error)
                    : RGD_NO_MEMORY(error);
        free(vectors);
        RGD_TRY(status);
    }
    // Each entry lies in only so many patches, which bounds the mean of their squared lengths.
    const double overlap = fmin(1, (double)rgd_ceil_div(s->dim, s->stride) / (double)s->patches);
    const double longest = overlap * totals.longest_row + (s->bias ? sigma * sigma : 0);
    const double root = sqrt(curvature) + (s->batch ? sqrt(longest / (double)s->batch) : 0);
    problem->input_curvature = root > 0 ? root * root : 1;
    return RGD_OK;
}
