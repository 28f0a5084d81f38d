// The CPU back end's state, and its operations.
#pragma once

#include "backend/cpu/kernels.h"
#include "backend/threads.h"

typedef struct {
    rgd_backend base;
    const rgd_cpu_kernels *const *by_precision, *kernels; // those of the engine's
    rgd_scratch partials, workspaces;
    rgd_scratch tiles; // of drawn rows; always finite
    void *spares[32];  // large blocks that were released
} cpu_backend;

constexpr int DRAW_WORK = 8; // entries read in the time that one is drawn

// spares.c
void *rgd_cpu_allocate(rgd_backend *backend, int64_t bytes);
void rgd_cpu_release(rgd_backend *backend, void *memory);
void rgd_cpu_free_spares(cpu_backend *cpu);

// draws.c. The first keeps to the calling thread.
void rgd_cpu_draw_here(const cpu_backend *cpu, const rgd_law *law, int64_t first_row, int64_t rows,
                       const void *heights, void *x);
void rgd_cpu_draw(rgd_backend *backend, const rgd_law *law, int64_t first_row, int64_t rows,
                  const void *heights, void *x);

// drawn_pass.c
bool rgd_cpu_drawn_pass(rgd_backend *backend, const rgd_pass *pass, const rgd_law *law,
                        int64_t first_row);

// stripes.c. Each is false for a shape that is better taken in blocks.
bool rgd_cpu_striped_product(rgd_backend *backend, rgd_cpu_job job);
bool rgd_cpu_striped_pass(rgd_backend *backend, const rgd_pass *pass);

// passes.c
void rgd_cpu_project(rgd_backend *backend, const rgd_pass *pass, void *z);
void rgd_cpu_residual(rgd_backend *backend, const rgd_pass *pass, void *z, void *errors);
void rgd_cpu_accumulate(rgd_backend *backend, const rgd_pass *pass, const void *z);
void rgd_cpu_spread(rgd_backend *backend, const rgd_pass *pass, const void *z, const void *errors);
bool rgd_cpu_fused_pass(rgd_backend *backend, const rgd_pass *pass);
void *rgd_cpu_pack(rgd_backend *backend, const rgd_pass *pass);
void rgd_cpu_group_rows(rgd_backend *backend, const rgd_pass *pass, void *norms);
