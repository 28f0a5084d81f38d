// One vector in a file: a single row or column, as .npy or as text.
#pragma once

#include <relugd/relugd.h>

// The content decides the format. The caller frees *values, whatever it returns.
rgd_status rgd_read_vector(const char *path, double **values, int64_t *count, rgd_error *error);
