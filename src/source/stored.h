// Samples that are drawn once and kept in the back end's memory.
#pragma once

#include "source/generator.h"
#include "source/source.h"

typedef struct {
    rgd_source source;
    int64_t rows;
    void *x, *y;
    rgd_scratch scratch;
} rgd_stored;

// In a double, since it may be far more than any machine has.
double rgd_stored_bytes(const rgd_data_set *data, rgd_precision precision);

// The sources that these two make are the first member of an rgd_stored.

// Copies samples from host memory.
rgd_status rgd_stored_copy(rgd_backend *backend, const rgd_model *model, int64_t rows,
                           const double *x, const double *y, rgd_source **source, rgd_error *error);

rgd_status rgd_stored_draw(rgd_backend *backend, const rgd_data_set *data,
                           const rgd_observer *observer, rgd_source **source, rgd_error *error);
