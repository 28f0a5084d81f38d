// The entry points of one copy of the kernels; see rgd_cpu_kernels.
#pragma once

#include "backend/cpu/kernels.h"
#include "backend/cpu/simd/vector.h"

int64_t IN_VARIANT(workspace_bytes)(const rgd_cpu_job *job);
void IN_VARIANT(run_block)(const rgd_cpu_job *job, int64_t first_row, int64_t rows, double *sums,
                           void *workspace);
void IN_VARIANT(draw)(const rgd_law *law, int64_t first_row, int64_t rows, void *x);
void IN_VARIANT(gather)(const rgd_batch *batch, int64_t first, int64_t count);

void IN_VARIANT(pack)(const rgd_pass *pass, void *packed);
// Adds to `sums`, and returns how many of the rows it took, from the first on.
int64_t IN_VARIANT(run_packed)(const rgd_pass *pass, int64_t first_row, int64_t rows, double *sums);

void IN_VARIANT(update)(const rgd_update *update);
void IN_VARIANT(project_stripe)(const rgd_pass *pass, int64_t first, double *z);
void IN_VARIANT(accumulate_stripe)(const rgd_pass *pass, int64_t first, const void *residuals);

// The fused kernels. They add to `sums`, through gradient columns g that are zero before and after,
// and return how many of the rows they took, from the first on. The tiles of block.c take the rest.
int64_t IN_VARIANT(fused_scratch_bytes)(const rgd_pass *pass);
int64_t IN_VARIANT(run_fused)(const rgd_pass *pass, int64_t first_row, int64_t rows, void *scratch,
                              real *g, double *sums);
void IN_VARIANT(group_rows)(const rgd_pass *pass, int64_t first_row, int64_t rows, void *norms);
