#include "source/convert.h"

#include "backend/threads.h"
#include "base/bf16.h"
#include "base/error.h"

#include <stdatomic.h>

void rgd_apply_scaling(const rgd_supply *supply, int64_t rows, double *values) {
    const int64_t columns = supply->data.x.array.columns;
    for (int64_t i = 0; i < rows; i++, values += columns) {
        for (int64_t j = 0; j < columns; j++)
            values[j] = (values[j] - supply->centres[j]) * supply->scales[j];
        for (int64_t j = supply->whitening ? columns : 0; j-- > 0;) {
            const double entry = values[j], *restrict shares = supply->whitening + j * columns;
            values[j] = 0;
            for (int64_t k = j; k < columns; k++)
                values[k] += entry * shares[k];
        }
    }
}

// Counted in a double, which the baseline's vectors can hold beside the values.
static inline double narrow_to(const int64_t size, const bool bf16, const double *restrict values,
                               int64_t count, void *restrict to) {
    double changed = 0;
#pragma omp simd reduction(+ : changed)
    for (int64_t i = 0; i < count; i++) {
        const float single = (float)values[i];
        const rgd_bf16 half = isnan(single) ? 0x7fc0 : rgd_to_bf16(single);
        const double kept = bf16 ? rgd_from_bf16(half) : size == sizeof single ? single : values[i];
        changed += kept != values[i] ? 1 : 0;
        if (size == sizeof half)
            ((rgd_bf16 *)to)[i] = half;
        else if (size == sizeof single)
            ((float *)to)[i] = (float)kept;
        else
            ((double *)to)[i] = kept;
    }
    return changed;
}

// Constants let each loop use vectors. True if any value changed.
static bool narrow(const rgd_conversion *how, const double *values, int64_t count, void *to) {
    if (how->value_bytes == sizeof(rgd_bf16))
        return narrow_to(sizeof(rgd_bf16), true, values, count, to) > 0;
    if (how->value_bytes == sizeof(float) && !how->bf16)
        return narrow_to(sizeof(float), false, values, count, to) > 0;
    if (!how->bf16)
        return narrow_to(sizeof(double), false, values, count, to) > 0;
    return narrow_to(how->value_bytes, true, values, count, to) > 0;
}

// Few enough to stay in cache; but where columns lie together, whole cache lines of each.
static int64_t rows_at_once(const rgd_array *array) {
    constexpr int CACHED_ENTRIES = 1 << 14;
    constexpr int MOST_ENTRIES = 1 << 20;
    constexpr int COLUMN_ROWS = 256;
    const int64_t least =
        rgd_is_by_columns(array) ? rgd_clamp(MOST_ENTRIES / array->columns, 1, COLUMN_ROWS) : 1;
    return rgd_max(least, CACHED_ENTRIES / array->columns);
}

typedef struct {
    const rgd_conversion *how;
    int64_t first_row;
    char *to;
    atomic_bool *rounded, *out_of_memory;
} conversion_job;

static void convert_share(const void *context, rgd_range rows, int) {
    const conversion_job *job = context;
    const rgd_conversion *how = job->how;
    const rgd_array *array = &how->matrix->array;
    const int64_t piece = rgd_min(rows_at_once(array), rows.count), end = rows.first + rows.count;
    double *values = malloc((size_t)(piece * array->columns) * sizeof *values);
    if (!values) {
        *job->out_of_memory = true;
        return;
    }
    bool rounded = false;
    for (int64_t row = rows.first; row < end; row += piece) {
        const int64_t count = rgd_min(piece, end - row);
        rgd_array_rows(array, job->first_row + row, count, values);
        if (how->scaling)
            rgd_apply_scaling(how->scaling, count, values);
        rounded |= narrow(how, values, count * array->columns,
                          job->to + row * array->columns * how->value_bytes);
    }
    free(values);
    if (rounded)
        *job->rounded = true;
}

bool rgd_convert(rgd_backend *backend, const rgd_conversion *how, rgd_range rows, void *to) {
    constexpr int ENTRY_WORK = 8; // entries of a pass
    atomic_bool rounded = false, out_of_memory = false;
    const conversion_job job = {how, rows.first, to, &rounded, &out_of_memory};
    rgd_share_out(backend, rows.count, ENTRY_WORK * rows.count * how->matrix->array.columns,
                  convert_share, &job);
    if (out_of_memory)
        rgd_describe(&backend->failure, RGD_FAILURE, "out of memory");
    return rounded;
}
