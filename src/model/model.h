// The model's shape, and the layout of the vectors that go with it.
//
//     f(x) = sum over units u of the mean over patches j of
//            activation(w_u . x[j stride : j stride + dim] + b_u)
#pragma once

#include "base/portable.h"

typedef enum { RGD_RELU, RGD_LEAKY, RGD_ERF, RGD_SQUARE, RGD_ACTIVATION_KINDS } rgd_activation_kind;

typedef struct {
    rgd_activation_kind kind;
    double leak; // the slope below zero; 0 unless leaky
} rgd_activation;

RGD_SHARED bool rgd_is_rectifier(rgd_activation activation) {
    return activation.kind == RGD_RELU || activation.kind == RGD_LEAKY;
}

typedef struct {
    int64_t dim, patches, stride;
    bool bias;
    int64_t units;
    rgd_activation activation;
} rgd_model;

// One ReLU unit on one patch.
RGD_SHARED rgd_model rgd_single_neuron(int64_t dim) {
    const rgd_model model = {dim, 1, dim, false, 1};
    return model;
}

// Whether a student could be its teacher.
RGD_SHARED bool rgd_same_form(const rgd_model *student, const rgd_model *teacher) {
    return student->units == teacher->units &&
           student->activation.kind == teacher->activation.kind &&
           student->activation.leak == teacher->activation.leak;
}

RGD_SHARED int64_t rgd_input_length(const rgd_model *model) {
    return (model->patches - 1) * model->stride + model->dim;
}

RGD_SHARED int64_t rgd_unit_parameters(const rgd_model *model) {
    return model->dim + model->bias;
}

RGD_SHARED int64_t rgd_parameter_count(const rgd_model *model) {
    return model->units * rgd_unit_parameters(model);
}

// Weights and sums are both kept as columns, one for each unit of each run: `dim` entries, padding
// up to a whole number of the widest vectors, then the slots. In a column of weights the padding is
// zero; in a column of sums it means nothing.
constexpr int RGD_COLUMN_ALIGNMENT = 16;
constexpr int RGD_SLOT_COUNT = 16;

// Those that are of a whole run count only in the column of its first unit.
typedef enum {
    RGD_BIAS,              // b, or the sum of dF/db
    RGD_SQUARED_ERRORS,    // of a run: the sum of (f - y)^2
    RGD_ACTIVE,            // of a run: the count of samples with f > 0
    RGD_QUARTIC_ERRORS,    // of a run: the sum of (f - y)^4
    RGD_SQUARED_GRADIENTS, // the sum of the squared lengths of the samples' gradients
} rgd_slot_name;

// A pass over the data fills the slots before this one; the rest are for standard errors.
constexpr int RGD_PASS_SLOTS = RGD_QUARTIC_ERRORS;

RGD_SHARED int64_t rgd_slot(const rgd_model *model, rgd_slot_name name) {
    return rgd_round_up(model->dim, RGD_COLUMN_ALIGNMENT) + name;
}

RGD_SHARED int64_t rgd_column_length(const rgd_model *model) {
    return rgd_slot(model, RGD_BIAS) + RGD_SLOT_COUNT;
}

// A point is the columns of one run, or of a teacher, one after another.
RGD_SHARED int64_t rgd_point_length(const rgd_model *model) {
    return model->units * rgd_column_length(model);
}
