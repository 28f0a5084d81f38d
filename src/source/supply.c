#include "source/supply.h"

#include "base/error.h"
#include "io/printable.h"
#include "source/convert.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

constexpr int INSPECTED_ROWS = 1 << 17;
constexpr int PIECE_BYTES = 16 << 20;

// Less is copied: that takes no time, and a copy has slack behind it.
constexpr int WORTH_BORROWING = 1 << 18;

rgd_precision rgd_precision_of(const rgd_array *array) {
    if (array->kind == RGD_BFLOAT)
        return RGD_BF16;
    return array->value_bytes <= (array->kind == RGD_FLOAT ? 4 : 2) ? RGD_F32 : RGD_F64;
}

bool rgd_supply_is_native(const rgd_supply *supply, rgd_precision precision) {
    const rgd_array *x = &supply->data.x.array;
    const int64_t size = rgd_sample_bytes(precision);
    return x->kind == (precision == RGD_BF16 ? RGD_BFLOAT : RGD_FLOAT) && x->value_bytes == size &&
           !x->big_endian && (uintptr_t)x->values % (uintptr_t)size == 0 && !supply->scales &&
           (x->column_stride == size || x->columns == 1) &&
           (x->row_stride == size * x->columns || x->rows == 1);
}

bool rgd_supply_is_borrowed(const rgd_supply *supply, const rgd_backend *backend) {
    const rgd_array *x = &supply->data.x.array;
    return rgd_supply_is_native(supply, backend->engine.precision) &&
           (x->gpu > 0) == rgd_is_gpu(backend) &&
           rgd_x_bytes(backend, x->rows * x->columns) >= WORTH_BORROWING;
}

// ---- Delivering ----

static bool staging(rgd_courier *courier, int64_t bytes) {
    if (bytes > courier->staged_bytes) {
        free(courier->staged);
        courier->staged = malloc((size_t)bytes);
        courier->staged_bytes = courier->staged ? bytes : 0;
    }
    if (!courier->staged)
        rgd_describe(&courier->backend->failure, RGD_FAILURE, "out of memory");
    return !rgd_backend_failed(courier->backend);
}

static void convert(rgd_courier *courier, bool labels, int64_t first, int64_t rows, char *to) {
    rgd_backend *backend = courier->backend;
    const rgd_supply *supply = courier->supply;
    const rgd_conversion how = {
        labels ? &supply->data.y : &supply->data.x, labels || !supply->scales ? nullptr : supply,
        labels ? rgd_bytes(backend, 1) : rgd_x_bytes(backend, 1), courier->bf16 && !labels};
    bool *rounded = labels ? &courier->rounded_labels : &courier->rounded_inputs;
    const bool uploads = rgd_is_gpu(backend);
    const int64_t row_bytes = how.matrix->array.columns * how.value_bytes,
                  piece = rgd_clamp(PIECE_BYTES / row_bytes, 1, rows);
    if (uploads && !staging(courier, piece * row_bytes))
        return;
    for (int64_t done = 0; done < rows; done += piece, to += piece * row_bytes) {
        const rgd_range some = {first + done, rgd_min(piece, rows - done)};
        *rounded |= rgd_convert(backend, &how, some, uploads ? (void *)courier->staged : to);
        if (uploads)
            backend->ops->copy(backend, to, courier->staged, some.count * row_bytes);
        if (!labels && some.count > 1)
            rgd_matrix_done_with(how.matrix, some.first, some.count);
    }
}

void rgd_deliver(rgd_courier *courier, const rgd_shuffle *order, int64_t first, int64_t rows,
                 void *x, void *y) {
    rgd_backend *backend = courier->backend;
    const rgd_supply *supply = courier->supply;
    const int64_t row_bytes = rgd_x_bytes(backend, supply->data.x.array.columns);
    const bool native = rgd_supply_is_native(supply, backend->engine.precision) &&
                        courier->bf16 == (backend->engine.precision == RGD_BF16);
    const int64_t run = order ? 1 : rows; // of rows that lie together
    for (int64_t done = 0; done < rows; done += run) {
        const int64_t row = order ? rgd_shuffled(order, first + done) : first;
        if (x && native)
            backend->ops->copy(backend, (char *)x + done * row_bytes, rgd_supplied_row(supply, row),
                               run * row_bytes);
        else if (x)
            convert(courier, false, row, run, (char *)x + done * row_bytes);
        if (y)
            convert(courier, true, row, run, (char *)y + rgd_bytes(backend, done));
    }
}

// ---- Inspecting ----

rgd_status rgd_check_values(const char *name, const rgd_array *array, const double *values,
                            int64_t first_row, int64_t rows, double limit, rgd_error *error) {
    const int64_t columns = array->columns;
    for (int64_t i = 0; i < rows * columns; i++) {
        if (fabs(values[i]) <= limit)
            continue;
        char place[64], column[sizeof(rgd_excerpt_text) + 20] = "";
        snprintf(place, sizeof place, *name == 'y' ? "%ld" : "%ld, %ld", first_row + i / columns,
                 i % columns);
        const char *heading = array->names ? array->names[i % columns] : nullptr;
        if (heading)
            snprintf(column, sizeof column, ", in the column '%s',",
                     rgd_excerpt(heading, strlen(heading)).text);
        if (isfinite(values[i]))
            return RGD_REFUSE(error, "%s[%s]%s is %g, and the limit is %g: use larger units", name,
                              place, column, values[i], limit);
        return RGD_REFUSE(error,
                          "%s[%s] (counting from 0)%s is %s, which is not finite: fill it in, or "
                          "drop that sample",
                          name, place, column, isnan(values[i]) ? "NaN" : "inf");
    }
    return RGD_OK;
}

static rgd_status check_row(rgd_courier *courier, int64_t row, double *values, rgd_error *error) {
    const rgd_array *x = &courier->supply->data.x.array;
    if (x->gpu)
        rgd_download_samples(courier->backend, values, rgd_supplied_row(courier->supply, row),
                             x->columns);
    else
        rgd_array_rows(x, row, 1, values);
    RGD_TRY(rgd_backend_finish(courier->backend, error));
    return rgd_check_values("x", x, values, row, 1,
                            rgd_largest_datum(courier->backend->engine.precision), error);
}

// The rows' lengths are all that comes back from the device. A bad entry shows in them.
static rgd_status inspect_piece(rgd_courier *courier, int64_t first, int64_t rows, const void *x,
                                void *norms, rgd_supply_totals *totals, rgd_error *error) {
    rgd_backend *backend = courier->backend;
    const rgd_user_data *data = &courier->supply->data;
    double *values = courier->staged;
    const double limit = rgd_largest_datum(backend->engine.precision);
    backend->ops->row_norms(backend, x, rows, data->x.array.columns, norms);
    rgd_download_reals(backend, values, norms, rows);
    RGD_TRY(rgd_backend_finish(backend, error));
    rgd_supply_totals sums = *totals; // where no store can alias them
    for (int64_t i = 0; i < rows; i++) {
        if (!(values[i] <= limit))
            RGD_TRY(check_row(courier, first + i, values + rows, error));
        const double square = values[i] * values[i];
        sums.squares += square;
        sums.longest_row = square > sums.longest_row ? square : sums.longest_row;
    }
    const int64_t labels = rgd_has_labels(courier->supply) ? rows : 0;
    if (labels > 0)
        rgd_array_rows(&data->y.array, first, labels, values);
    for (int64_t i = 0; i < labels; i++) {
        sums.label_squares += values[i] * values[i];
        sums.positive_labels += values[i] > 0;
    }
    *totals = sums;
    return rgd_check_values("y", &data->y.array, values, first, labels, limit, error);
}

rgd_status rgd_inspect(rgd_courier *courier, int64_t first, int64_t rows, const void *x,
                       rgd_supply_totals *totals, rgd_error *error) {
    rgd_backend *backend = courier->backend;
    const int64_t columns = courier->supply->data.x.array.columns,
                  row_bytes = rgd_x_bytes(backend, columns);
    const int64_t most = rgd_min(rows, INSPECTED_ROWS);
    void *norms = backend->ops->allocate(backend, rgd_bytes(backend, most));
    // Room for their lengths, and for one whole row.
    rgd_status status = staging(courier, (most + columns) * (int)sizeof(double))
                            ? RGD_OK
                            : rgd_backend_finish(backend, error);
    for (int64_t done = 0; done < rows && status == RGD_OK; done += INSPECTED_ROWS)
        status = inspect_piece(courier, first + done, rgd_min(INSPECTED_ROWS, rows - done),
                               (const char *)x + done * row_bytes, norms, totals, error);
    backend->ops->release(backend, norms);
    return status;
}
