// The kernels' launchers, for the host's C. Each queues its work and returns the launch's status.
// On the general route z is indexed [column][patch][row].
#pragma once

#include "model/pass.h"
#include "model/update.h"
#include "random/law.h"

#include <cuda_runtime_api.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    cudaStream_t stream;
    int multiprocessors;
    rgd_precision precision;
} rgd_queue;

cudaError_t rgd_launch_draw(const rgd_queue *queue, const rgd_law *law, int64_t first_row,
                            int64_t rows, void *x);

// How many blocks the fused pass would use; 0 if it does not serve the shape.
int rgd_fused_blocks(const rgd_queue *queue, const rgd_pass *pass);
// Each block writes its own copy of the pass's sums to `partials`.
cudaError_t rgd_launch_fused(const rgd_queue *queue, const rgd_pass *pass, double *partials);

// These two write RGD_SLOT_COUNT partial sums for each column and block: [column][block][slot].
int rgd_sample_blocks(const rgd_queue *queue, const rgd_pass *pass);
cudaError_t rgd_launch_residual(const rgd_queue *queue, const rgd_pass *pass, void *z, void *errors,
                                double *partials);
cudaError_t rgd_launch_spread(const rgd_queue *queue, const rgd_pass *pass, const void *z,
                              const void *errors, double *partials);

// X'r for one column and one patch, reading only the rows whose residual is not zero. Each slice
// of the rows writes `dim` values to `parts`.
int rgd_sparse_slices(const rgd_queue *queue, const rgd_pass *pass);
cudaError_t rgd_launch_sparse_accumulate(const rgd_queue *queue, const rgd_pass *pass,
                                         const void *r, void *parts);

// Adds gradients in the working precision, [part][column][dim], to the pass's f64 sums.
cudaError_t rgd_launch_add_parts(const rgd_queue *queue, const rgd_pass *pass, const void *parts,
                                 int64_t count);

cudaError_t rgd_launch_update(const rgd_queue *queue, const rgd_update *update);

// Reads the memory and nothing else. `sink` is one word that is almost never written.
cudaError_t rgd_launch_read(const rgd_queue *queue, const void *memory, int64_t bytes,
                            int blocks_per_multiprocessor, unsigned *sink);

#ifdef __cplusplus
}
#endif
