// The single-threaded kernels under simd/. They are written once, and built for each instruction
// set and precision.
#pragma once

#include "model/batch.h"
#include "model/pass.h"
#include "model/sleep.h"
#include "model/update.h"
#include "random/law.h"

enum { RGD_PROJECT = 1, RGD_RESIDUAL = 2, RGD_ACCUMULATE = 4, RGD_SPREAD = 8 };
constexpr int RGD_FUSED = RGD_PROJECT | RGD_RESIDUAL | RGD_ACCUMULATE;

// Some stages of a pass. Run together they are the fused pass, and need no z.
typedef struct {
    const rgd_pass *pass;
    unsigned stages;
    void *z;      // [column][row][patch]
    void *errors; // [run][row]
} rgd_cpu_job;

// A job that makes no gradient has only the slots, which end a column.
static inline int64_t rgd_sums_length(const rgd_cpu_job *job) {
    return job->stages & RGD_ACCUMULATE ? rgd_column_length(&job->pass->model) : RGD_SLOT_COUNT;
}

constexpr int RGD_WHOLE_GROUPS = 48;       // rows: a multiple of every kernel's group
constexpr int RGD_LONGEST_PACKED_ROW = 64; // two panels of it stay in the first-level cache
constexpr int RGD_SHORT_MATRIX = 96;       // the most rows
constexpr int RGD_STRIPE = 2048;           // entries

typedef struct {
    int64_t (*workspace_bytes)(const rgd_cpu_job *job);
    // Runs the job on some of its rows, adding to `sums`: rgd_sums_length for each column.
    void (*run_block)(const rgd_cpu_job *job, int64_t first_row, int64_t rows, double *sums,
                      void *workspace);
    void (*draw)(const rgd_law *law, int64_t first_row, int64_t rows, void *x);
    void (*gather)(const rgd_batch *batch, int64_t first, int64_t rows);
    // For one column and one patch, over RGD_STRIPE entries of each row, from `first` on. They
    // leave out the rows that sleep, and those whose residual is zero.
    void (*project_stripe)(const rgd_pass *pass, int64_t first, double *z);
    void (*accumulate_stripe)(const rgd_pass *pass, int64_t first, const void *residuals);
    void (*blend)(void *values, double keep, const double *sums, double scale, int64_t count);
    void (*pack)(const rgd_pass *pass, void *packed); // into the working precision
    void (*row_norms)(const void *x, int64_t rows, int64_t length, void *norms);
    rgd_rise (*find_rise)(const rgd_sleepers *sleepers);
    void (*raise_heights)(const rgd_sleepers *sleepers, rgd_rise rise, int64_t first, int64_t rows);
    void (*group_rows)(const rgd_pass *pass, int64_t first_row, int64_t rows, void *norms);
    void (*update)(const rgd_update *update);
    void (*read)(const void *memory, int64_t bytes, int streams);
} rgd_cpu_kernels;
