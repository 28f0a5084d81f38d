#include "source/generator.h"

#include "base/error.h"
#include "source/routes.h"

#include <stdlib.h>

rgd_generator rgd_generator_open(rgd_backend *backend, const rgd_data_set *data) {
    const int64_t length = rgd_point_length(&data->teacher_model);
    const rgd_generator generator = {
        .backend = backend,
        .data = data,
        .teacher = backend->ops->allocate(backend, rgd_bytes(backend, length)),
        .sums = rgd_allocate_zeros(backend, length * (int)sizeof(double)),
        .noise = rgd_noise_open(backend, data->law.seed, data->noise),
        .courier = {backend, data->supply, data->law.bf16},
    };
    if (rgd_teacher_labels(data))
        rgd_upload_reals(backend, generator.teacher, data->teacher, length);
    return generator;
}

void rgd_generator_close(rgd_generator *generator) {
    rgd_backend *backend = generator->backend;
    backend->ops->release(backend, generator->teacher);
    backend->ops->release(backend, generator->sums);
    backend->ops->release(backend, generator->scratch.memory);
    rgd_noise_close(&generator->noise);
    free(generator->courier.staged);
}

void rgd_generate(rgd_generator *generator, const rgd_shuffle *order, int64_t first_row,
                  int64_t rows, const void *heights, void *x, void *y) {
    rgd_backend *backend = generator->backend;
    const rgd_data_set *data = generator->data;
    if (rgd_backend_failed(backend))
        return;
    rgd_law law = data->law;
    if (order)
        law.order = *order;
    const bool in_place = data->supply && x == rgd_supplied_row(data->supply, first_row);
    if (data->supply)
        rgd_deliver(&generator->courier, order, first_row, rows, in_place ? nullptr : x,
                    rgd_teacher_labels(data) ? nullptr : y);
    else
        backend->ops->draw(backend, &law, first_row, rows, heights, x);
    if (!in_place)
        backend->ops->clear(backend, (char *)x + rgd_x_bytes(backend, rows * law.length),
                            RGD_INPUT_SLACK);
    if (!y || !rgd_teacher_labels(data))
        return;
    rgd_begin_labels(&generator->noise, order, first_row, rows, y);
    const rgd_pass pass = {
        data->teacher_model, rows,   x, y, data->teacher_model.units, generator->teacher,
        generator->sums,     nullptr};
    rgd_label_pass(backend, &pass, &generator->scratch);
}

rgd_status rgd_fetch_label_totals(const rgd_noise *noise, const rgd_model *model,
                                  const double *sums, rgd_label_totals *totals, rgd_error *error) {
    rgd_backend *backend = noise->backend;
    const double noise_energy = rgd_noise_energy(noise);
    double slots[RGD_PASS_SLOTS] = {};
    if (sums)
        backend->ops->copy(backend, slots, sums + rgd_slot(model, RGD_BIAS), sizeof slots);
    RGD_TRY(rgd_backend_finish(backend, error));
    *totals =
        (rgd_label_totals){slots[RGD_SQUARED_ERRORS], (int64_t)slots[RGD_ACTIVE], noise_energy};
    return RGD_OK;
}

rgd_status rgd_generator_totals(rgd_generator *generator, rgd_label_totals *totals,
                                rgd_error *error) {
    return rgd_fetch_label_totals(&generator->noise, &generator->data->model, generator->sums,
                                  totals, error);
}

int64_t rgd_stream_block_rows(const rgd_data_set *data) {
    return rgd_clamp((1 << 21) / data->law.length, 1, data->samples);
}

rgd_status rgd_stream_samples(rgd_backend *backend, const rgd_data_set *data, int64_t first_row,
                              rgd_block_sink *sink, void *context, rgd_label_totals *totals,
                              rgd_error *error) {
    const int64_t block_rows = rgd_stream_block_rows(data);
    const int64_t x_bytes = rgd_x_bytes(backend, block_rows * data->law.length);
    void *x = backend->ops->allocate(backend, x_bytes + RGD_INPUT_SLACK);
    void *y = backend->ops->allocate(backend, rgd_bytes(backend, block_rows));
    rgd_generator generator = rgd_generator_open(backend, data);
    rgd_status status = rgd_backend_finish(backend, error);
    for (int64_t done = 0; done < data->samples && status == RGD_OK; done += block_rows) {
        const int64_t rows = rgd_min(block_rows, data->samples - done);
        rgd_generate(&generator, nullptr, first_row + done, rows, nullptr, x, y);
        status = sink(context, done, rows, x, y, error);
    }
    if (status == RGD_OK)
        status = rgd_generator_totals(&generator, totals, error);
    rgd_generator_close(&generator);
    backend->ops->release(backend, x);
    backend->ops->release(backend, y);
    return status;
}
