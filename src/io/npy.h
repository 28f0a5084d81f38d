// NumPy's .npy files.
#pragma once

#include <relugd/relugd.h>

#include <stdio.h>

enum { RGD_NPY_MAX_RANK = 3 };

typedef struct {
    int rank;
    int64_t extents[RGD_NPY_MAX_RANK];
} rgd_shape;

// The header of a C-ordered array of floats, 4 or 8 bytes each. The values follow it.
void rgd_write_npy_header(FILE *file, int64_t value_bytes, rgd_shape shape);

rgd_status rgd_save_npy(const char *folder, const char *name, const double *values, rgd_shape shape,
                        rgd_error *error);
