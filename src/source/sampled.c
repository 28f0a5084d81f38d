#include "source/sampled.h"

#include "base/error.h"
#include "base/observer.h"

#include <stdlib.h>

static void destroy(rgd_source *source) {
    rgd_sampled *sampled = (rgd_sampled *)source;
    rgd_backend *backend = source->backend;
    void *const held[] = {sampled->borrowed ? nullptr : sampled->x,
                          sampled->y,
                          sampled->packed,
                          sampled->block_x.memory,
                          sampled->block_y.memory,
                          sampled->scratch.memory};
    for (int i = 0; i < RGD_LENGTH(held); i++)
        backend->ops->release(backend, held[i]);
    rgd_sleepers_close(backend, &sampled->sleepers);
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

static bool borrows(const rgd_data_set *data, const rgd_backend *backend) {
    return data->supply && rgd_supply_is_borrowed(data->supply, backend) &&
           data->law.bf16 == (backend->engine.precision == RGD_BF16);
}

double rgd_sampled_bytes(const rgd_data_set *data, const rgd_schedule *schedule,
                         const rgd_backend *backend) {
    const int64_t rows = rgd_share(schedule, data->samples).count;
    const int64_t passing = schedule->batch ? schedule->batch : rows - schedule->kept;
    const int64_t block_rows = passing > 0 ? rgd_block_rows(backend, data->law.length, passing) : 0;
    return (double)rgd_bytes(backend,
                             labels_kept(schedule, rows) + (schedule->sleeps ? 2 * rows : 0)) +
           (double)rgd_x_bytes(backend, data->law.length) *
               (double)(block_rows + (borrows(data, backend) ? 0 : schedule->kept));
}

// With room for the samples, which are not yet there.
static rgd_sampled *create(rgd_backend *backend, const rgd_data_set *data,
                           const rgd_schedule *schedule) {
    const rgd_model *model = &data->model;
    const int64_t samples = data->samples;
    rgd_sampled *sampled = malloc(sizeof *sampled);
    if (!sampled)
        return nullptr;
    const rgd_range rows = rgd_share(schedule, samples);
    const double per_step = (double)(schedule->batch ? schedule->batch : samples);
    const int64_t row_bytes = rgd_x_bytes(backend, rgd_input_length(model));
    const bool borrowed = schedule->kept > 0 && borrows(data, backend);
    // Nothing may be read past a user's array, so on the CPU its last rows go through a block.
    const int64_t unpadded =
        borrowed && !rgd_is_gpu(backend) ? rgd_ceil_div(RGD_INPUT_SLACK, row_bytes) : 0;
    const int64_t passable = rgd_max(0, schedule->kept - unpadded);
    const bool one_pass =
        passable == samples && !schedule->batch && !schedule->fresh_every && !schedule->sleeps;
    const int64_t labelled = labels_kept(schedule, rows.count);
    *sampled = (rgd_sampled){
        .source = {.evaluate = rgd_sampled_evaluate,
                   .spread = rgd_sampled_spread,
                   .moment = rgd_sampled_moment,
                   .with_samples = one_pass ? rgd_kept_rows : nullptr,
                   .destroy = destroy,
                   .backend = backend,
                   .model = *model,
                   .sample_weight = 1 / per_step,
                   .work = per_step * (double)(model->units * model->patches) * (double)model->dim *
                           (schedule->kept < rows.count ? 10 : 1)},
        .schedule = *schedule,
        .rows = rows,
        .x = borrowed
                 ? (void *)rgd_supplied_row(data->supply, rows.first)
                 : backend->ops->allocate(backend, schedule->kept * row_bytes + RGD_INPUT_SLACK),
        .y = backend->ops->allocate(backend, rgd_bytes(backend, rgd_max(1, labelled))),
        .labelled = labelled,
        .borrowed = borrowed,
        .passable = passable,
    };
    if (schedule->sleeps && rows.count > 0)
        sampled->sleepers = rgd_sleepers_open(backend, model, rows.count);
    return sampled;
}

static void tell_of_rounding(const rgd_courier *courier, const rgd_observer *observer) {
    const bool inputs = courier->rounded_inputs && (courier->bf16 || !courier->supply->scales);
    if (inputs)
        rgd_warn(observer,
                 "the inputs are rounded to %s; without --precision they keep their own type",
                 courier->bf16 ? "bf16" : "f32");
    if (courier->rounded_labels)
        rgd_tell(observer, inputs,
                 "The labels are rounded to f32; --precision f64 keeps them whole.");
}

// Goes through a fixed set once, keeping what is to be kept, for its statistics.
static rgd_status survey(rgd_sampled *sampled, const rgd_data_set *data,
                         const rgd_observer *observer, rgd_error *error) {
    rgd_generator *generator = &sampled->generator;
    rgd_backend *backend = sampled->source.backend;
    for (int64_t done = 0; done < sampled->rows.count;) {
        RGD_TRY(rgd_backend_finish(backend, error));
        RGD_TRY(rgd_advance(
            observer,
            (rgd_progress){data->supply ? "loading" : "drawing", done, sampled->rows.count, NAN},
            error));
        const rgd_pass filled = rgd_sampled_fill(sampled, done);
        if (data->supply)
            RGD_TRY(rgd_inspect(&generator->courier, sampled->rows.first + done, filled.rows,
                                filled.x, &sampled->supplied, error));
        rgd_measure_sleepers(backend, &sampled->sleepers, done, &filled);
        done += filled.rows;
    }
    if (sampled->sleepers.heights && !sampled->borrowed && backend->ops->group_rows) {
        const rgd_pass kept = rgd_kept_rows(
            &sampled->source, (rgd_pass){.columns = 1, .heights = sampled->sleepers.heights});
        backend->ops->group_rows(backend, &kept, sampled->sleepers.norms);
    }
    tell_of_rounding(&generator->courier, observer);
    rgd_label_totals totals = {sampled->supplied.label_squares, sampled->supplied.positive_labels,
                               NAN};
    if (rgd_teacher_labels(data))
        RGD_TRY(rgd_generator_totals(generator, &totals, error));
    sampled->source.label_energy = totals.energy * (1 / (double)data->samples);
    sampled->source.teacher_loss = totals.noise_energy / (double)data->samples / 2;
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
    rgd_sampled *sampled = create(backend, data, schedule);
    if (!sampled)
        return RGD_NO_MEMORY(error);
    sampled->generator = rgd_generator_open(backend, data);
    if (schedule->fresh_every == 0)
        return hand_over(sampled, survey(sampled, data, observer, error), source);
    sampled->set = -1;
    return hand_over(sampled, rgd_backend_finish(backend, error), source);
}

rgd_status rgd_stored_copy(rgd_backend *backend, const rgd_model *model, int64_t rows,
                           const double *x, const double *y, rgd_source **source,
                           rgd_error *error) {
    rgd_sampled *sampled =
        create(backend, &(rgd_data_set){*model, .samples = rows}, &(rgd_schedule){.kept = rows});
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
