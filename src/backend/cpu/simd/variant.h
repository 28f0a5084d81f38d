// The entry points of one copy of the kernels; see rgd_cpu_kernels.
#pragma once

#include "backend/cpu/kernels.h"
#include "backend/cpu/simd/vector.h"

int64_t IN_VARIANT(workspace_bytes)(const rgd_pass *pass);
void IN_VARIANT(run_block)(const rgd_cpu_job *job, int64_t first_row, int64_t rows, double *sums,
                           void *workspace);
void IN_VARIANT(draw)(const rgd_law *law, int64_t first_row, int64_t rows, void *x);
