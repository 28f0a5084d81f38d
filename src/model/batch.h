// A minibatch of a stored set: the rows that `order` puts at places `first` and on.
#pragma once

#include "random/shuffle.h"

// Every pointer is in the back end's memory and precision.
typedef struct {
    rgd_shuffle order; // of a positive count
    int64_t first, rows, row_bytes;
    const void *set_x, *set_y; // from the order's base on
    void *x, *y;
} rgd_batch;
