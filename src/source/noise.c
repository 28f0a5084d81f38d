#include "source/noise.h"

constexpr int COLUMN = RGD_COLUMN_ALIGNMENT + RGD_SLOT_COUNT;

rgd_noise rgd_noise_open(rgd_backend *backend, uint64_t seed, double deviation) {
    return (rgd_noise){backend, seed, deviation,
                       deviation > 0 ? rgd_allocate_zeros(backend, COLUMN * sizeof(double))
                                     : nullptr};
}

void rgd_noise_close(rgd_noise *noise) {
    noise->backend->ops->release(noise->backend, noise->sums);
    noise->backend->ops->release(noise->backend, noise->zeros.memory);
}

void rgd_begin_labels(rgd_noise *noise, const rgd_shuffle *order, int64_t first_row, int64_t rows,
                      void *y) {
    rgd_backend *backend = noise->backend;
    if (noise->deviation == 0) {
        backend->ops->clear(backend, y, rgd_bytes(backend, rows));
        return;
    }
    const rgd_law law = {noise->seed, RGD_NOISE_STREAM, 1,
                         .order = order ? *order : (rgd_shuffle){}};
    backend->ops->draw(backend, &law, first_row, rows, nullptr, y);
    backend->ops->blend(backend, y, -noise->deviation, nullptr, 0, rows);

    // The noise's squares are the errors of a neuron that is zero.
    const int64_t bytes = rgd_bytes(backend, COLUMN + rows);
    char *zeros = rgd_reserve(backend, &noise->zeros, bytes);
    if (!zeros)
        return;
    backend->ops->clear(backend, zeros, bytes);
    const rgd_pass silent = {rgd_single_neuron(1), rows, y, y, 1, zeros, noise->sums};
    backend->ops->residual(backend, &silent, zeros + rgd_bytes(backend, COLUMN), nullptr);
}

double rgd_noise_energy(const rgd_noise *noise) {
    double energy = 0;
    if (noise->sums) {
        noise->backend->ops->copy(noise->backend, &energy,
                                  noise->sums + RGD_COLUMN_ALIGNMENT + RGD_SQUARED_ERRORS,
                                  sizeof energy);
        rgd_backend_finish(noise->backend, nullptr);
    }
    return energy;
}
