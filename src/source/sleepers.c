#include "source/sleepers.h"

rgd_sleepers rgd_sleepers_open(rgd_backend *backend, const rgd_model *model, int64_t rows) {
    // At the weights zero every z is zero, so zeros are a true beginning.
    const int64_t column = rgd_bytes(backend, rgd_column_length(model));
    const int64_t each = rgd_bytes(backend, rgd_round_up(rows, RGD_COLUMN_ALIGNMENT));
    char *memory = rgd_allocate_zeros(backend, column + 2 * each);
    if (!memory)
        return (rgd_sleepers){};
    return (rgd_sleepers){*model, rows, nullptr, memory, memory + column, memory + column + each};
}

void rgd_sleepers_close(rgd_backend *backend, rgd_sleepers *sleepers) {
    backend->ops->release(backend, sleepers->last_weights);
}

void rgd_measure_sleepers(rgd_backend *backend, rgd_sleepers *sleepers, int64_t first,
                          const rgd_pass *part) {
    if (sleepers->heights)
        backend->ops->row_norms(backend, part->x, part->rows, part->model.dim,
                                (char *)sleepers->norms + rgd_bytes(backend, first));
}

void *rgd_rouse(rgd_backend *backend, rgd_sleepers *sleepers, const rgd_pass *query) {
    if (!sleepers->heights || query->columns > 1)
        return nullptr;
    sleepers->weights = query->weights;
    backend->ops->raise_heights(backend, sleepers);
    backend->ops->copy(backend, sleepers->last_weights, sleepers->weights,
                       rgd_bytes(backend, rgd_column_length(&sleepers->model)));
    return sleepers->heights;
}
