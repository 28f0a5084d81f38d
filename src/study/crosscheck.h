// Back ends held against the reference, on the same samples.
#pragma once

#include "backend/backend.h"

typedef struct {
    rgd_model model;
    int64_t rows, runs;
    bool ball, bf16;
    bool sleeps; // a pass of one ReLU neuron is also taken with sleeping rows
} rgd_case;

// What is compared. Each error is relative to the natural size of its quantity.
typedef enum {
    RGD_SAMPLE_ERROR, // the count of entries that differ at all
    RGD_LABEL_ERROR,
    RGD_LOSS_ERROR,
    RGD_GRADIENT_ERROR,
    RGD_SPREAD_ERROR,  // the sums behind the standard errors
    RGD_DESCENT_ERROR, // the weights that a whole run ends on
    RGD_ERROR_KINDS,
} rgd_error_kind;

typedef struct {
    rgd_backend *backend;
    double worst[RGD_ERROR_KINDS]; // a NaN stays
    rgd_case first_failure;        // no rows if there is none
} rgd_candidate;

double rgd_allowed_error(rgd_precision precision, rgd_error_kind kind);

// The awkward shapes, up to `largest` entries of X, and a few with twice that. False past the last.
bool rgd_awkward_case(int index, int64_t largest, rgd_case *shape);

// Compares one pass.
rgd_status rgd_compare_pass(const rgd_case *shape, rgd_candidate *candidates, int count,
                            rgd_error *error);

// Compares a whole descent.
rgd_status rgd_compare_descent(const rgd_case *shape, rgd_candidate *candidates, int count,
                               rgd_error *error);

// The largest difference between our normals and the cuRAND library's. RGD_BAD_INPUT, with the
// reason, where the library is not to be had.
rgd_status rgd_compare_with_curand(uint64_t seed, double *difference, rgd_error *error);
constexpr double RGD_ALLOWED_CURAND_DIFFERENCE = 1e-5;
