#include "descent/own_data.h"

#include "base/error.h"

#include <stdlib.h>
#include <string.h>

static rgd_status refuse_conflicts(const rgd_settings *s, rgd_error *error) {
    if (s->given.data && (s->given.x || s->given.y))
        return RGD_REFUSE(error, "--data holds both inputs and labels: leave --x and --y out");
    if (s->given.label && !s->given.data)
        return RGD_REFUSE(error, "--label names a column of a table: add --data");
    if (s->given.y && !s->given.x)
        return RGD_REFUSE(error, "--y needs its inputs: add --x");
    return RGD_OK;
}

// Everything between its first byte and its last, so that the layout does not matter here.
static void download(rgd_backend *gpu, rgd_matrix *matrix) {
    rgd_array *array = &matrix->array;
    const int64_t down = (array->rows - 1) * array->row_stride,
                  across = (array->columns - 1) * array->column_stride;
    const int64_t before = -rgd_min(down, 0) - rgd_min(across, 0);
    const int64_t bytes = labs(down) + labs(across) + array->value_bytes;
    matrix->memory = malloc((size_t)bytes);
    if (!matrix->memory) {
        rgd_describe(&gpu->failure, RGD_FAILURE, "out of memory");
        return;
    }
    gpu->ops->copy(gpu, matrix->memory, (const char *)array->values - before, bytes);
    array->values = (char *)matrix->memory + before;
    array->gpu = 0;
}

static rgd_status take_from_gpu(rgd_matrix *matrix, bool stays, rgd_error *error) {
    if (!matrix->array.gpu)
        return RGD_OK;
    rgd_backend *gpu;
    RGD_TRY(rgd_backend_open((rgd_engine){RGD_DEVICE_CUDA, .gpu = matrix->array.gpu}, nullptr, &gpu,
                             error));
    gpu->ops->wait_for_others(gpu);
    if (!stays)
        download(gpu, matrix);
    const rgd_status status = rgd_backend_finish(gpu, error);
    rgd_backend_close(gpu);
    return status;
}

rgd_status rgd_load_own_data(rgd_supply *supply, rgd_settings *s, bool may_stay,
                             const rgd_observer *observer, rgd_error *error) {
    *supply = (rgd_supply){};
    RGD_TRY(refuse_conflicts(s, error));
    RGD_TRY(rgd_user_data_load(&supply->data, &s->x, &s->y, s->data, s->label, observer, error));
    const rgd_array *x = &supply->data.x.array;
    s->supply = supply;
    if (!s->given.precision)
        s->precision = (int)rgd_precision_of(x);
    if (s->x.array.values && s->device == RGD_DEVICE_AUTO && s->isa == RGD_ISA_AUTO)
        s->device = x->gpu ? RGD_DEVICE_CUDA : RGD_DEVICE_CPU;
    s->gpu = x->gpu;
    const bool stays =
        may_stay && s->device == RGD_DEVICE_CUDA && rgd_supply_is_native(supply, s->precision);
    RGD_TRY(take_from_gpu(&supply->data.x, stays, error));
    return take_from_gpu(&supply->data.y, false, error);
}

void rgd_supply_release(rgd_supply *supply) {
    rgd_user_data_release(&supply->data);
    free(supply->centres);
    free(supply->scales);
    free(supply->whitening);
}

static rgd_status hash_matrix(const rgd_matrix *matrix, uint64_t *hash, rgd_error *error) {
    const int64_t columns = matrix->array.columns, piece = rgd_max(1, (1 << 16) / columns);
    double *values = malloc((size_t)(piece * columns) * sizeof *values);
    if (!values)
        return RGD_NO_MEMORY(error);
    for (int64_t first = 0; first < matrix->array.rows; first += piece) {
        const int64_t rows = rgd_min(piece, matrix->array.rows - first);
        rgd_array_rows(&matrix->array, first, rows, values);
        rgd_matrix_done_with(matrix, first, rows);
        uint64_t mixed = *hash;
        for (int64_t i = 0; i < rows * columns; i++) {
            uint64_t bits;
            memcpy(&bits, &values[i], sizeof bits);
            mixed = ((mixed << 29 | mixed >> 35) ^ bits) * 0x9e3779b97f4a7c15;
        }
        *hash = mixed;
    }
    free(values);
    return RGD_OK;
}

// Hashing all of it on the host would take far longer than the descent, so it takes evenly spaced
// rows.
static rgd_status hash_on_gpu(const rgd_array *x, uint64_t *hash, rgd_error *error) {
    constexpr int MOST_ENTRIES = 1 << 22;
    constexpr int MOST_PIECES = 256;
    const int64_t piece = rgd_max(1, MOST_ENTRIES / MOST_PIECES / x->columns),
                  pieces = rgd_clamp(MOST_ENTRIES / x->columns, 1, MOST_PIECES),
                  step = rgd_max(piece, rgd_ceil_div(x->rows, pieces));
    rgd_backend *gpu;
    RGD_TRY(rgd_backend_open((rgd_engine){RGD_DEVICE_CUDA, .gpu = x->gpu}, nullptr, &gpu, error));
    rgd_status status = RGD_OK;
    for (int64_t first = 0; first < x->rows && status == RGD_OK; first += step) {
        rgd_matrix part = {.array = *x};
        part.array.values = rgd_array_at(x, first, 0);
        part.array.rows = rgd_min(piece, x->rows - first);
        download(gpu, &part);
        status = rgd_backend_finish(gpu, error);
        if (status == RGD_OK)
            status = hash_matrix(&part, hash, error);
        free(part.memory);
    }
    rgd_backend_close(gpu);
    return status;
}

rgd_status rgd_fingerprint(const rgd_supply *supply, const rgd_array *lent, uint64_t *hash,
                           rgd_error *error) {
    *hash = (uint64_t)supply->data.x.array.columns;
    RGD_TRY(lent->gpu ? hash_on_gpu(lent, hash, error) : hash_matrix(&supply->data.x, hash, error));
    return rgd_has_labels(supply) ? hash_matrix(&supply->data.y, hash, error) : RGD_OK;
}
