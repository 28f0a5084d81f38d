// The CPU back end's state, and the way that it shares work among threads.
#pragma once

#include "backend/backend.h"
#include "backend/cpu/kernels.h"
#include "base/range.h"

typedef struct {
    rgd_backend base;
    const rgd_cpu_kernels *kernels;
    rgd_scratch partials, workspaces;
    void *spares[32]; // large blocks that were released
} cpu_backend;

enum { MIN_BLOCK_WORK = 1 << 15 }; // entries; less is not worth a thread

typedef void parallel_task(const void *context, int64_t index, int thread);

// threads.c
bool rgd_cpu_has_team(int64_t work); // or, with this much more to do, should start one
void rgd_cpu_share_out(int threads, int64_t count, parallel_task *task, const void *context);

// Calls the task for each index; `work` is the entries of all of them. Even a team of one costs
// OpenMP as much as a tenth of a small problem's step, so a lone task runs outside it.
static inline void in_parallel(const cpu_backend *cpu, int64_t count, int64_t work,
                               parallel_task *task, const void *context) {
    const int threads = (int)rgd_min(cpu->base.engine.threads, count);
    if (threads > 1 && rgd_cpu_has_team(work))
        rgd_cpu_share_out(threads, count, task, context);
    else
        for (int64_t index = 0; index < count; index++)
            task(context, index, 0);
}

// spares.c
void *rgd_cpu_allocate(rgd_backend *backend, int64_t bytes);
void rgd_cpu_release(rgd_backend *backend, void *memory);
void rgd_cpu_free_spares(cpu_backend *cpu);

// passes.c
void rgd_cpu_project(rgd_backend *backend, const rgd_pass *pass, void *z);
void rgd_cpu_residual(rgd_backend *backend, const rgd_pass *pass, void *z, void *errors);
void rgd_cpu_accumulate(rgd_backend *backend, const rgd_pass *pass, const void *z);
void rgd_cpu_spread(rgd_backend *backend, const rgd_pass *pass, const void *z, const void *errors);
bool rgd_cpu_fused_pass(rgd_backend *backend, const rgd_pass *pass);
void *rgd_cpu_pack(rgd_backend *backend, const rgd_pass *pass);
void rgd_cpu_group_rows(rgd_backend *backend, const rgd_pass *pass, void *norms);
