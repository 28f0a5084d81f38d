// The upper triangular T for which the columns of X T are uncorrelated, with mean square 1.
//
// It comes from X = Q R and not from X'X, which would square the condition and so lose columns like
// a start and an end time, or the powers of a year. All matrices are row-major.
#pragma once

#include <stdint.h>

// Folds more rows of X into R, which starts as zeros. Uses the rows up, and `columns` of scratch.
void rgd_fold_rows(double *r, int64_t columns, double *x, int64_t rows, double *scratch);

// Fills T, which starts as zeros, and uses R up. A column is redundant, and left out, if the
// columns before it leave little of it, and no more than the rounding errors of all their entries
// could.
void rgd_find_whitening(double *r, int64_t columns, int64_t rows, const double *roundings,
                        double *t, bool *redundant);
