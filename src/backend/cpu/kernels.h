// The single-threaded kernels under simd/. They are written once, and built for each instruction
// set and precision.
#pragma once

#include "model/pass.h"
#include "model/update.h"
#include "random/law.h"

enum { RGD_PROJECT = 1, RGD_RESIDUAL = 2, RGD_ACCUMULATE = 4, RGD_SPREAD = 8 };
enum { RGD_FUSED = RGD_PROJECT | RGD_RESIDUAL | RGD_ACCUMULATE };

// Some stages of a pass. Run together they are the fused pass, and need no z.
typedef struct {
    const rgd_pass *pass;
    unsigned stages;
    void *z;      // [column][row][patch]
    void *errors; // [column][row]
} rgd_cpu_job;

typedef struct {
    int64_t (*workspace_bytes)(const rgd_pass *pass);
    // Runs the job on some of its rows, adding to `sums`.
    void (*run_block)(const rgd_cpu_job *job, int64_t first_row, int64_t rows, double *sums,
                      void *workspace);
    void (*draw)(const rgd_law *law, int64_t first_row, int64_t rows, void *x);
    void (*update)(const rgd_update *update);
    void (*read)(const void *memory, int64_t bytes, int streams);
} rgd_cpu_kernels;
