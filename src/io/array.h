// Reading an rgd_array in host memory, whatever its type and layout.
#pragma once

#include <relugd/relugd.h>

#include <stdlib.h>

// Refuses a type that does not exist, and a size that is empty or beyond counting.
rgd_status rgd_check_array(const rgd_array *array, rgd_error *error);

// Some rows, as row-major doubles.
void rgd_array_rows(const rgd_array *array, int64_t first, int64_t rows, double *to);

static inline rgd_array rgd_array_of_doubles(const double *values, int64_t rows, int64_t columns) {
    const int64_t size = sizeof *values;
    const rgd_array array = {values, RGD_FLOAT, (int)size, rows, columns, columns * size, size};
    return array;
}

static inline const char *rgd_array_at(const rgd_array *array, int64_t row, int64_t column) {
    return (const char *)array->values + (row * array->row_stride + column * array->column_stride);
}

// True of Fortran's order.
static inline bool rgd_is_by_columns(const rgd_array *array) {
    return llabs(array->row_stride) < llabs(array->column_stride);
}

// A view, without names.
static inline rgd_array rgd_array_transposed(const rgd_array *array) {
    rgd_array view = *array;
    view.rows = array->columns, view.row_stride = array->column_stride;
    view.columns = array->rows, view.column_stride = array->row_stride;
    view.names = nullptr;
    return view;
}

// A view of some neighbouring columns.
static inline rgd_array rgd_array_columns(const rgd_array *array, int64_t first, int64_t count) {
    rgd_array view = *array;
    view.values = rgd_array_at(array, 0, first);
    view.columns = count;
    view.names = array->names ? array->names + first : nullptr;
    return view;
}
