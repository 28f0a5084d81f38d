// The kernels' launchers, for the host's C. Each queues its work and returns the launch's status.
// On the general route z is indexed [column][patch][row], and X is in the working precision.
#pragma once

#include "model/batch.h"
#include "model/pass.h"
#include "model/sleep.h"
#include "model/update.h"
#include "random/law.h"

#include <cuda_runtime_api.h>

#ifdef __cplusplus
extern "C" {
#endif

constexpr int RGD_MAILBOX_BYTES = 32;
constexpr int RGD_MOST_BLOCKS_PER_MULTIPROCESSOR = 8; // whose partial sums the host can add up

typedef struct {
    cudaStream_t stream;
    int multiprocessors;
    rgd_precision precision;
    void *mailbox; // for blocks that work together: RGD_MAILBOX_BYTES for each multiprocessor
} rgd_queue;

cudaError_t rgd_launch_draw(const rgd_queue *queue, const rgd_law *law, int64_t first_row,
                            int64_t rows, const void *heights, void *x);

// The fused passes, for one patch and for several. The first of each pair says how many blocks it
// would use, or 0 if it does not serve the shape. Each block writes its own copy of the pass's
// sums.
int rgd_neuron_blocks(const rgd_queue *queue, const rgd_pass *pass);
cudaError_t rgd_launch_neuron(const rgd_queue *queue, const rgd_pass *pass, double *partials);
int rgd_convnet_blocks(const rgd_queue *queue, const rgd_pass *pass);
cudaError_t rgd_launch_convnet(const rgd_queue *queue, const rgd_pass *pass, double *partials);

// Whole steps of small problems, which are listed in device memory.
bool rgd_fits_resident(const rgd_queue *queue, const rgd_model *model);
cudaError_t rgd_launch_resident(const rgd_queue *queue, const rgd_stepping *problems, int count,
                                int64_t most_columns, int steps);

// These two write RGD_SLOT_COUNT partial sums for each column and block: [column][block][slot].
// Both need `errors`.
int rgd_sample_blocks(const rgd_queue *queue, const rgd_pass *pass);
cudaError_t rgd_launch_residual(const rgd_queue *queue, const rgd_pass *pass, void *z, void *errors,
                                double *partials);
cudaError_t rgd_launch_spread(const rgd_queue *queue, const rgd_pass *pass, const void *z,
                              const void *errors, double *partials);

// The two products for rows too long for the fused pass. z needs room for each piece's own, and
// there are no pieces for a shape not served. Each slice of the rows writes a part of the gradient.
int64_t rgd_long_row_pieces(const rgd_pass *pass);
cudaError_t rgd_launch_long_project(const rgd_queue *queue, const rgd_pass *pass, void *z);
int rgd_long_row_slices(const rgd_queue *queue, const rgd_pass *pass);
cudaError_t rgd_launch_long_accumulate(const rgd_queue *queue, const rgd_pass *pass, const void *r,
                                       void *parts);

// Adds gradients in the working precision, [part][column][dim], to the pass's f64 sums.
cudaError_t rgd_launch_add_parts(const rgd_queue *queue, const rgd_pass *pass, const void *parts,
                                 int64_t count);

cudaError_t rgd_launch_gather(const rgd_queue *queue, const rgd_batch *batch);
cudaError_t rgd_launch_widen(const rgd_queue *queue, const void *from, int64_t count, float *to);
cudaError_t rgd_launch_blend(const rgd_queue *queue, void *vector, double keep, const double *sums,
                             double scale, int64_t count);

cudaError_t rgd_launch_row_norms(const rgd_queue *queue, const void *x, int64_t rows,
                                 int64_t length, void *norms);
cudaError_t rgd_launch_raise_heights(const rgd_queue *queue, const rgd_sleepers *sleepers);
cudaError_t rgd_launch_update(const rgd_queue *queue, const rgd_update *update);

// Reads the memory and nothing else. `sink` is one word that is almost never written.
cudaError_t rgd_launch_read(const rgd_queue *queue, const void *memory, int64_t bytes,
                            int blocks_per_multiprocessor, unsigned *sink);

#ifdef __cplusplus
}
#endif
