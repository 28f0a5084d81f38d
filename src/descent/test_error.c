#include "descent/test_error.h"

#include "base/error.h"
#include "descent/estimate.h"
#include "population/population.h"
#include "source/routes.h"

#include <stdlib.h>

bool rgd_test_is_exact(const rgd_data_set *data) {
    const bool one_pair = data->model.units == 1 && data->teacher_model.units == 1;
    return !rgd_population_obstacle(data) &&
           (one_pair || data->samples == 0 || rgd_population_work(data) <= 0x1p33);
}

int64_t rgd_test_samples(const rgd_data_set *data) {
    return rgd_clamp((1 << 27) / rgd_max(data->law.length, data->model.patches * data->model.dim),
                     256, 1 << 14);
}

// Until the end, an error's two fields hold the sums of the samples' losses and of their squares.
typedef struct {
    rgd_backend *backend;
    const rgd_model *model;
    int64_t count;
    rgd_test_error *errors;
    char *weights;
    void *misses; // f - y
    double *sums, *on_host;
    rgd_scratch scratch;
} examination;

static rgd_status examine_block(void *context, int64_t, int64_t rows, const void *x, const void *y,
                                rgd_error *error) {
    examination *e = context;
    rgd_backend *backend = e->backend;
    for (int64_t run = 0; run < e->count; run++) {
        backend->ops->copy(backend, e->misses, y, rgd_bytes(backend, rows));
        const rgd_pass pass = {*e->model,
                               rows,
                               x,
                               e->misses,
                               e->model->units,
                               e->weights + rgd_bytes(backend, run * rgd_point_length(e->model)),
                               e->sums};
        rgd_label_pass(backend, &pass, &e->scratch);
        rgd_download_reals(backend, e->on_host, e->misses, rows);
        RGD_TRY(rgd_backend_finish(backend, error));
        for (int64_t i = 0; i < rows; i++) {
            const double loss = e->on_host[i] * e->on_host[i] / 2;
            e->errors[run].loss += loss, e->errors[run].standard_error += loss * loss;
        }
    }
    return RGD_OK;
}

static rgd_status estimate(rgd_backend *backend, const rgd_data_set *data, const double *points,
                           int64_t count, rgd_test_error *errors, double *label_energy,
                           rgd_error *error) {
    rgd_data_set unseen = *data;
    unseen.law.stream = RGD_TEST_STREAM, unseen.samples = rgd_test_samples(data), unseen.noise = 0;
    const int64_t rows = rgd_stream_block_rows(&unseen), length = rgd_point_length(&data->model);
    examination e = {
        backend,
        &data->model,
        count,
        errors,
        backend->ops->allocate(backend, rgd_bytes(backend, rgd_max(1, count * length))),
        backend->ops->allocate(backend, rgd_bytes(backend, rows)),
        rgd_allocate_zeros(backend, length * (int)sizeof(double)),
        malloc((size_t)rows * sizeof(double))};
    if (count > 0)
        rgd_upload_reals(backend, e.weights, points, count * length);
    for (int64_t run = 0; run < count; run++)
        errors[run] = (rgd_test_error){};
    rgd_label_totals totals = {};
    const rgd_status status =
        e.on_host ? rgd_stream_samples(backend, &unseen, 0, examine_block, &e, &totals, error)
                  : RGD_NO_MEMORY(error);
    const double n = (double)unseen.samples;
    for (int64_t run = 0; run < count; run++) {
        const double mean = errors[run].loss / n;
        errors[run] = (rgd_test_error){
            mean, rgd_standard_error(errors[run].standard_error / n, mean * mean, n)};
    }
    *label_energy = totals.energy / n;
    void *const held[] = {e.weights, e.misses, e.sums, e.scratch.memory};
    for (int i = 0; i < RGD_LENGTH(held); i++)
        backend->ops->release(backend, held[i]);
    free(e.on_host);
    return status;
}

rgd_status rgd_find_test_errors(rgd_backend *backend, const rgd_data_set *data,
                                const double *points, int64_t count, rgd_test_error *errors,
                                double *label_energy, rgd_error *error) {
    if (!rgd_test_is_exact(data))
        return estimate(backend, data, points, count, errors, label_energy, error);
    rgd_population population;
    const rgd_status status = rgd_population_open(&population, data, 1, error);
    for (int64_t run = 0; run < count && status == RGD_OK; run++)
        errors[run] = (rgd_test_error){
            rgd_population_loss(&population, points + run * rgd_point_length(&data->model)), NAN};
    *label_energy = population.label_energy;
    rgd_population_close(&population);
    return status;
}
