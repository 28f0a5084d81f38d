// Each block of rows has its own sums, which are added in a fixed order. The blocks depend on the
// shape alone, so the thread count cannot change a bit of the result.
#pragma once

#include "backend/cpu/context.h"

typedef struct blocked_job blocked_job;
struct blocked_job {
    cpu_backend *cpu;
    const rgd_cpu_job *job;
    int64_t blocks, sum_count, workspace_bytes;
    int64_t work; // entries, in all
    // Adds a block's rows to its sums. Unless replaced, it is the kernels' run_block.
    void (*run)(const blocked_job *, rgd_range rows, double *sums, void *workspace, int thread);
};

// An entry is as much work as `cost` that are only read.
blocked_job rgd_cpu_plan_blocks(rgd_backend *backend, const rgd_cpu_job *job, int cost);
rgd_range rgd_cpu_block_rows(const blocked_job *plan, int64_t block);
// Adds some of the blocks to the pass's sums, and needs memory for the sums of only those.
void rgd_cpu_run_blocks(const blocked_job *plan, rgd_range blocks);

// Clears the sums of a fused pass unless it adds to them. False if the pass is to be skipped.
bool rgd_cpu_begin_fused(rgd_backend *backend, const rgd_pass *pass);
