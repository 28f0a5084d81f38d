// Turns a user's array, of any type and layout, into the rows that a back end keeps.
#pragma once

#include "base/range.h"
#include "source/supply.h"

typedef struct {
    const rgd_matrix *matrix;
    const rgd_supply *scaling; // optional
    int64_t value_bytes;
    bool bf16; // values are rounded to it, whatever they are kept in
} rgd_conversion;

// Into host memory, on the back end's threads. True if rounding changed any value.
bool rgd_convert(rgd_backend *backend, const rgd_conversion *how, rgd_range rows, void *to);

// In place, to row-major values.
void rgd_apply_scaling(const rgd_supply *supply, int64_t rows, double *values);
