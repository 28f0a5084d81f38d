// The model's shape, and the layout of the vectors that go with it.
//
//     f(x) = mean over patches j of relu(w . x[j stride : j stride + dim] + b)
#pragma once

#include "base/portable.h"

#include <stdbool.h>

typedef struct {
    int64_t dim, patches, stride;
    bool bias;
} rgd_model;

RGD_SHARED int64_t rgd_input_length(const rgd_model *model) {
    return (model->patches - 1) * model->stride + model->dim;
}

RGD_SHARED int64_t rgd_parameter_count(const rgd_model *model) {
    return model->dim + model->bias;
}

// Weights and sums are both kept as columns, one per run: `dim` entries, padding up to a whole
// number of the widest vectors, then the slots. In a column of weights the padding is zero; in a
// column of sums it means nothing.
enum { RGD_COLUMN_ALIGNMENT = 16, RGD_SLOT_COUNT = 16 };

typedef enum {
    RGD_BIAS,              // b, or the sum of dF/db
    RGD_SQUARED_ERRORS,    // the sum of (f - y)^2
    RGD_ACTIVE,            // the count of samples with f > 0
    RGD_QUARTIC_ERRORS,    // the sum of (f - y)^4
    RGD_SQUARED_GRADIENTS, // the sum of the squared lengths of the samples' gradients
} rgd_slot_name;

// A pass over the data fills the slots before this one; the rest are for standard errors.
enum { RGD_PASS_SLOTS = RGD_QUARTIC_ERRORS };

RGD_SHARED int64_t rgd_slot(const rgd_model *model, rgd_slot_name name) {
    return rgd_round_up(model->dim, RGD_COLUMN_ALIGNMENT) + name;
}

RGD_SHARED int64_t rgd_column_length(const rgd_model *model) {
    return rgd_slot(model, RGD_BIAS) + RGD_SLOT_COUNT;
}
