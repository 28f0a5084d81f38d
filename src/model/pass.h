// One reading of some samples, for some columns of weights.
#pragma once

#include "model/model.h"
#include "model/stop.h"

typedef enum { RGD_F32, RGD_F64 } rgd_precision;

RGD_SHARED int64_t rgd_real_bytes(rgd_precision precision) {
    return precision == RGD_F32 ? 4 : 8;
}

// A whole vector may be loaded at a row's tail, so this many finite bytes must follow x.
enum { RGD_INPUT_SLACK = 64 };

// Every pointer is in the back end's memory; those without a type hold its working precision.
typedef struct {
    rgd_model model;
    int64_t rows;
    const void *x; // rows by input length, row-major
    const void *y;
    int64_t columns;
    const void *weights;
    double *sums;
    const rgd_run_state *runs; // if given, a pass may be skipped once they have all stopped
} rgd_pass;

RGD_SHARED bool rgd_all_stopped(const rgd_pass *pass) {
    for (int64_t column = 0; column < pass->columns; column++)
        if (!pass->runs || pass->runs[column].stop == RGD_RUNNING)
            return false;
    return true;
}
