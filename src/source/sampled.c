#include "source/sampled.h"

#include "base/error.h"
#include "base/observer.h"

#include <stdlib.h>

static void destroy(rgd_source *source) {
    rgd_sampled *sampled = (rgd_sampled *)source;
    rgd_backend *backend = source->backend;
    void *const held[] = {sampled->x, sampled->y, sampled->block_x.memory, sampled->block_y.memory,
                          sampled->scratch.memory};
    for (int i = 0; i < RGD_LENGTH(held); i++)
        backend->ops->release(backend, held[i]);
    if (sampled->generator.backend)
        rgd_generator_close(&sampled->generator);
    free(sampled);
}

// Labels cost a product to work out and little to keep, if they are going to be used again.
static int64_t labels_kept(const rgd_schedule *schedule, int64_t rows) {
    return schedule->batch || schedule->fresh_every ? schedule->kept : rows;
}

double rgd_set_bytes(const rgd_data_set *data, rgd_precision precision) {
    return (double)data->samples *
           (double)(data->law.length * rgd_sample_bytes(precision) + rgd_real_bytes(precision));
}

double rgd_sampled_overhead(const rgd_data_set *data, const rgd_schedule *schedule,
                            const rgd_backend *backend) {
    const int64_t rows = rgd_share(schedule, data->samples).count;
    const int64_t passing = schedule->batch ? schedule->batch : rows - schedule->kept;
    const int64_t block_rows = passing > 0 ? rgd_block_rows(backend, data->law.length, passing) : 0;
    return (double)rgd_bytes(backend, labels_kept(schedule, rows)) +
           (double)rgd_x_bytes(backend, block_rows * data->law.length);
}

// With room for the samples, which are not yet there.
static rgd_sampled *create(rgd_backend *backend, const rgd_model *model, int64_t samples,
                           const rgd_schedule *schedule) {
    rgd_sampled *sampled = malloc(sizeof *sampled);
    if (!sampled)
        return NULL;
    const rgd_range rows = rgd_share(schedule, samples);
    const double per_step = (double)(schedule->batch ? schedule->batch : samples);
    const bool one_pass = schedule->kept == samples && !schedule->batch && !schedule->fresh_every;
    const int64_t x_bytes = rgd_x_bytes(backend, schedule->kept * rgd_input_length(model));
    const int64_t labelled = labels_kept(schedule, rows.count);
    *sampled = (rgd_sampled){
        .source = {.evaluate = rgd_sampled_evaluate,
                   .spread = rgd_sampled_spread,
                   .with_samples = one_pass ? rgd_kept_rows : NULL,
                   .destroy = destroy,
                   .backend = backend,
                   .model = *model,
                   .sample_weight = 1 / per_step,
                   .work = per_step * (double)model->patches * (double)model->dim *
                           (schedule->kept < rows.count ? 10 : 1)},
        .schedule = *schedule,
        .rows = rows,
        .x = backend->ops->allocate(backend, x_bytes + RGD_INPUT_SLACK),
        .y = backend->ops->allocate(backend, rgd_bytes(backend, rgd_max(1, labelled))),
        .labelled = labelled,
    };
    return sampled;
}

// Goes through a fixed set once, keeping what is to be kept, for the statistics of its labels.
static rgd_status survey(rgd_sampled *sampled, const rgd_observer *observer, rgd_error *error) {
    for (int64_t done = 0; done < sampled->rows.count; done += rgd_sampled_fill(sampled, done)) {
        RGD_TRY(rgd_backend_finish(sampled->source.backend, error));
        RGD_TRY(rgd_advance(observer, (rgd_progress){"drawing", done, sampled->rows.count, NAN},
                            error));
    }
    rgd_label_totals totals;
    RGD_TRY(rgd_generator_totals(&sampled->generator, &totals, error));
    sampled->source.label_energy = totals.energy * (1 / (double)sampled->generator.data->samples);
    sampled->source.positive_labels = totals.positive;
    return RGD_OK;
}

static rgd_status hand_over(rgd_sampled *sampled, rgd_status status, rgd_source **source) {
    if (status == RGD_OK)
        *source = &sampled->source;
    else
        destroy(&sampled->source);
    return status;
}

rgd_status rgd_sampled_open(rgd_backend *backend, const rgd_data_set *data,
                            const rgd_schedule *schedule, const rgd_observer *observer,
                            rgd_source **source, rgd_error *error) {
    rgd_sampled *sampled = create(backend, &data->model, data->samples, schedule);
    if (!sampled)
        return RGD_NO_MEMORY(error);
    sampled->generator = rgd_generator_open(backend, data);
    if (schedule->fresh_every == 0)
        return hand_over(sampled, survey(sampled, observer, error), source);
    sampled->set = -1;
    return hand_over(sampled, rgd_backend_finish(backend, error), source);
}

rgd_status rgd_stored_copy(rgd_backend *backend, const rgd_model *model, int64_t rows,
                           const double *x, const double *y, rgd_source **source,
                           rgd_error *error) {
    rgd_sampled *sampled = create(backend, model, rows, &(rgd_schedule){.kept = rows});
    if (!sampled)
        return RGD_NO_MEMORY(error);
    const int64_t entries = rows * rgd_input_length(model);
    if (!rgd_backend_failed(backend)) {
        rgd_upload_reals(backend, sampled->x, x, entries);
        backend->ops->clear(backend, (char *)sampled->x + rgd_bytes(backend, entries),
                            RGD_INPUT_SLACK);
        rgd_upload_reals(backend, sampled->y, y, rows);
    }
    for (int64_t i = 0; i < rows; i++) {
        sampled->source.label_energy += y[i] * y[i] * sampled->source.sample_weight;
        sampled->source.positive_labels += y[i] > 0;
    }
    return hand_over(sampled, rgd_backend_finish(backend, error), source);
}
