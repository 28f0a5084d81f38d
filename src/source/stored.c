#include "source/stored.h"

#include "base/error.h"
#include "base/observer.h"
#include "source/routes.h"

#include <stdlib.h>

static rgd_pass with_samples(const rgd_source *source, rgd_pass query) {
    const rgd_stored *stored = (const rgd_stored *)source;
    query.model = stored->source.model;
    query.rows = stored->rows;
    query.x = stored->x;
    query.y = stored->y;
    return query;
}

static void evaluate(rgd_source *source, rgd_pass query) {
    rgd_stored *stored = (rgd_stored *)source;
    query = with_samples(source, query);
    rgd_gradient_pass(source->backend, &query, &stored->scratch);
}

static void spread(rgd_source *source, rgd_pass query) {
    rgd_stored *stored = (rgd_stored *)source;
    query = with_samples(source, query);
    rgd_spread_pass(source->backend, &query, &stored->scratch);
}

static void destroy(rgd_source *source) {
    rgd_stored *stored = (rgd_stored *)source;
    rgd_backend *backend = source->backend;
    backend->ops->release(backend, stored->x);
    backend->ops->release(backend, stored->y);
    backend->ops->release(backend, stored->scratch.memory);
    free(stored);
}

double rgd_stored_bytes(const rgd_data_set *data, rgd_precision precision) {
    return (double)data->samples * (double)((data->law.length + 1) * rgd_real_bytes(precision));
}

// With room for the samples, which are not yet there.
static rgd_stored *create(rgd_backend *backend, const rgd_model *model, int64_t rows) {
    rgd_stored *stored = malloc(sizeof *stored);
    if (!stored)
        return NULL;
    const int64_t x_bytes = rgd_bytes(backend, rows * rgd_input_length(model));
    *stored = (rgd_stored){
        .source = {.evaluate = evaluate,
                   .spread = spread,
                   .with_samples = with_samples,
                   .destroy = destroy,
                   .backend = backend,
                   .model = *model,
                   .sample_weight = 1 / (double)rows,
                   .work = (double)rows * (double)model->patches * (double)model->dim},
        .rows = rows,
        .x = backend->ops->allocate(backend, x_bytes + RGD_INPUT_SLACK),
        .y = backend->ops->allocate(backend, rgd_bytes(backend, rows)),
    };
    return stored;
}

static rgd_status fill(rgd_stored *stored, rgd_generator *generator, const rgd_observer *observer,
                       rgd_error *error) {
    rgd_backend *backend = generator->backend;
    const int64_t length = generator->data->law.length;
    // Blocks short enough to answer a cancellation, and long enough to keep a GPU busy.
    const double block_work = backend->ops->wait ? 0x1p31 : 0x1p26;
    const double row_work =
        fmax((double)length, stored->source.work * stored->source.sample_weight);
    const int64_t block_rows = rgd_max(1, (int64_t)(block_work / row_work));
    for (int64_t first = 0; first < stored->rows; first += block_rows) {
        RGD_TRY(rgd_backend_finish(backend, error));
        RGD_TRY(rgd_advance(observer, (rgd_progress){"drawing", first, stored->rows, NAN}, error));
        rgd_generate(generator, first, rgd_min(block_rows, stored->rows - first),
                     (char *)stored->x + rgd_bytes(backend, first * length),
                     (char *)stored->y + rgd_bytes(backend, first));
    }
    rgd_label_totals totals;
    RGD_TRY(rgd_generator_totals(generator, &totals, error));
    stored->source.label_energy = totals.energy * stored->source.sample_weight;
    stored->source.positive_labels = totals.positive;
    return RGD_OK;
}

static rgd_status hand_over(rgd_stored *stored, rgd_status status, rgd_source **source) {
    if (status == RGD_OK)
        *source = &stored->source;
    else
        destroy(&stored->source);
    return status;
}

rgd_status rgd_stored_draw(rgd_backend *backend, const rgd_data_set *data,
                           const rgd_observer *observer, rgd_source **source, rgd_error *error) {
    rgd_stored *stored = create(backend, &data->model, data->samples);
    if (!stored)
        return RGD_NO_MEMORY(error);
    rgd_generator generator = rgd_generator_open(backend, data);
    const rgd_status status = fill(stored, &generator, observer, error);
    rgd_generator_close(&generator);
    return hand_over(stored, status, source);
}

rgd_status rgd_stored_copy(rgd_backend *backend, const rgd_model *model, int64_t rows,
                           const double *x, const double *y, rgd_source **source,
                           rgd_error *error) {
    rgd_stored *stored = create(backend, model, rows);
    if (!stored)
        return RGD_NO_MEMORY(error);
    const int64_t entries = rows * rgd_input_length(model);
    if (!rgd_backend_failed(backend)) {
        rgd_upload_reals(backend, stored->x, x, entries);
        backend->ops->clear(backend, (char *)stored->x + rgd_bytes(backend, entries),
                            RGD_INPUT_SLACK);
        rgd_upload_reals(backend, stored->y, y, rows);
    }
    for (int64_t i = 0; i < rows; i++) {
        stored->source.label_energy += y[i] * y[i] * stored->source.sample_weight;
        stored->source.positive_labels += y[i] > 0;
    }
    return hand_over(stored, rgd_backend_finish(backend, error), source);
}
