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

// No UTF-8 text starts with it.
enum { RGD_NPY_FIRST_BYTE = 0x93 };

typedef struct {
    char kind; // NumPy's letter: f, i, u or b
    int value_bytes;
    bool big_endian, fortran_order;
    rgd_shape shape;
    int64_t count;
} rgd_npy_header;

// Leaves the file at its first value. Refuses a header that declares more than the file holds, so
// `count` is safe to allocate by.
rgd_status rgd_read_npy_header(FILE *file, rgd_npy_header *header, rgd_error *error);

// The next `count` values, in the file's order.
rgd_status rgd_read_npy_values(FILE *file, const rgd_npy_header *header, int64_t count,
                               double *values, rgd_error *error);
