// A user's own samples, on their way into a back end's memory.
#pragma once

#include "backend/backend.h"
#include "io/user_data.h"

// With larger values, or inputs that are all smaller than its inverse, sums could overflow.
static inline double rgd_largest_datum(rgd_precision precision) {
    return precision == RGD_F64 ? 1e70 : 1e15;
}

typedef struct rgd_supply {
    rgd_user_data data; // y is in host memory, and so is x unless it can be used where it lies
    // For a fit, column j is taken as (x - centres[j]) scales[j], and then the row times an upper
    // triangle if that is given.
    double *centres, *scales, *whitening;
    double label_level; // for a fit: the mean of relu(y)
} rgd_supply;

static inline bool rgd_has_labels(const rgd_supply *supply) {
    return supply->data.y.array.values != nullptr;
}

// The narrowest precision that holds every value of the array's type.
rgd_precision rgd_precision_of(const rgd_array *array);

// Whether the inputs already lie as a back end of this precision would keep them.
bool rgd_supply_is_native(const rgd_supply *supply, rgd_precision precision);

// Whether the back end will read them where they lie.
bool rgd_supply_is_borrowed(const rgd_supply *supply, const rgd_backend *backend);

// Where a native row lies.
static inline const void *rgd_supplied_row(const rgd_supply *supply, int64_t row) {
    return (const char *)supply->data.x.array.values + row * supply->data.x.array.row_stride;
}

// One reader of a supply.
typedef struct {
    rgd_backend *backend;
    const rgd_supply *supply;
    bool bf16;      // inputs are rounded to it, whatever they are kept in
    double *staged; // on the host; the owner frees it
    int64_t staged_bytes;
    bool rounded_inputs, rounded_labels; // so far
} rgd_courier;

// Queues copies of the rows that `order` puts at places `first` and on. Either of x and y may be
// null.
void rgd_deliver(rgd_courier *courier, const rgd_shuffle *order, int64_t first, int64_t rows,
                 void *x, void *y);

// Refuses the first of an array's values, from row `first_row` on, that is not finite or exceeds
// `limit`.
rgd_status rgd_check_values(const char *name, const rgd_array *array, const double *values,
                            int64_t first_row, int64_t rows, double limit, rgd_error *error);

typedef struct {
    double squares, longest_row; // of the inputs: the sum, and the largest sum of one row
    double label_squares;
    int64_t positive_labels;
} rgd_supply_totals;

// Checks the supply's rows from `first` on, whose inputs are at x, and adds them to the totals.
rgd_status rgd_inspect(rgd_courier *courier, int64_t first, int64_t rows, const void *x,
                       rgd_supply_totals *totals, rgd_error *error);
