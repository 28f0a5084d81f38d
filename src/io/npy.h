// NumPy's .npy files.
#pragma once

#include "io/matrix.h"

#include <stdio.h>

constexpr int RGD_NPY_MAX_RANK = 3;

typedef struct {
    int rank;
    int64_t extents[RGD_NPY_MAX_RANK];
} rgd_shape;

// The header of a C-ordered array of floats, 4 or 8 bytes each. The values follow it.
void rgd_write_npy_header(FILE *file, int64_t value_bytes, rgd_shape shape);

rgd_status rgd_save_npy(const char *folder, const char *name, const double *values, rgd_shape shape,
                        rgd_error *error);

// No UTF-8 text starts with it.
constexpr int RGD_NPY_FIRST_BYTE = 0x93;

// Maps an array of one or two axes; one axis makes a column. Weights may have more in front, of
// extent 1.
rgd_status rgd_map_npy(FILE *file, const rgd_reading *reading, rgd_matrix *matrix,
                       rgd_error *error);
