// One reading of some samples, for some columns of weights.
#pragma once

#include "model/model.h"
#include "model/stop.h"

// bf16 is of the samples alone; its working precision is f32.
typedef enum { RGD_F32, RGD_F64, RGD_BF16 } rgd_precision;

RGD_SHARED int64_t rgd_real_bytes(rgd_precision precision) {
    return precision == RGD_F64 ? 8 : 4;
}

RGD_SHARED int64_t rgd_sample_bytes(rgd_precision precision) {
    return precision == RGD_BF16 ? 2 : rgd_real_bytes(precision);
}

// A whole vector may be loaded at a row's tail, so this many finite bytes must follow x.
constexpr int RGD_INPUT_SLACK = 64;

// Every pointer is in the back end's memory; x aside, those without a type hold its working
// precision.
typedef struct {
    rgd_model model;
    int64_t rows;
    const void *x; // rows by input length, row-major
    const void *y;
    int64_t columns; // the units of each run in turn
    const void *weights;
    double *sums;
    const rgd_run_state *runs; // if given, a pass may be skipped once they have all stopped
    bool adds;                 // to the sums, rather than replacing them
    int64_t step;              // of the descent, which may decide the samples
    // If given, rows that sleep count as inactive, and the others' heights may be set.
    void *heights;
    const void *packed; // if given, what the back end's `pack` made of just this x
} rgd_pass;

RGD_SHARED int64_t rgd_runs_in(const rgd_pass *pass) {
    return pass->columns / pass->model.units;
}

RGD_SHARED bool rgd_all_stopped(const rgd_pass *pass) {
    for (int64_t run = 0; run * pass->model.units < pass->columns; run++)
        if (!pass->runs || pass->runs[run].stop == RGD_RUNNING)
            return false;
    return true;
}
