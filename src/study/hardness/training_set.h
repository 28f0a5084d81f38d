// From set splitting to a training set for the ConvNet without overlap, and from a filter back.
//
// A filter is k blocks w_l, each with an entry per element. The input for a vector u has u in
// block l of patch l and zeros elsewhere, so f = mean over l of relu(w_l . u). Each element has a
// sample with label 1/k, and each subset one with label 0.
#pragma once

#include "source/source.h"
#include "study/hardness/splitting.h"

typedef struct {
    rgd_model model;
    int64_t rows;
    double *x, *y;
} rgd_training_set;

// In a double, since it may be far more than any machine has.
double rgd_training_set_bytes(rgd_splitting_size size);

// The model and the rows, without samples.
rgd_training_set rgd_training_set_shape(rgd_splitting_size size);

// Must be released, whatever it returns.
rgd_status rgd_training_set_build(const rgd_splitting *instance, rgd_training_set *set,
                                  rgd_error *error);
void rgd_training_set_release(rgd_training_set *set);

// The instance's samples, in a back end's memory.
rgd_status rgd_splitting_source(rgd_backend *backend, const rgd_splitting *instance, bool bias,
                                rgd_source **source, rgd_error *error);

// Any filter with a lower loss decodes to a valid split.
double rgd_loss_threshold(rgd_splitting_size size);

// The filter has no loss if the split is valid.
void rgd_encode_split(rgd_splitting_size size, const int64_t *colours, double *filter);

// An element takes the colour of the block in which its entry is largest; the first, in a tie.
void rgd_decode_filter(rgd_splitting_size size, const double *filter, int64_t *colours);
