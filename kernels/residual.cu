// The per-sample kernels of the general route. blockIdx.y is the column.
#include "common.cuh"

#include "model/activation.h"

namespace {

constexpr int THREADS = 256, BLOCKS_PER_MULTIPROCESSOR = 4;

// Sums the block's values into the slots from `first` on; its other slots are zero.
template <int N>
__device__ void write_slots(double (&values)[N], int first, double *partials) {
    Teams().sum(values, THREADS);
    if (threadIdx.x >= RGD_SLOT_COUNT)
        return;
    double mine = 0;
    UNROLL
    for (int i = 0; i < N; i++)
        mine = static_cast<int>(threadIdx.x) == first + i ? values[i] : mine;
    partials[(int64_t{blockIdx.y} * gridDim.x + blockIdx.x) * RGD_SLOT_COUNT + threadIdx.x] = mine;
}

template <typename real>
__global__ void __launch_bounds__(THREADS, BLOCKS_PER_MULTIPROCESSOR)
    residual(rgd_pass pass, real *z, real *errors, double *partials) {
    const int64_t column = blockIdx.y, patches = pass.model.patches, rows = pass.rows;
    const real *w =
        static_cast<const real *>(pass.weights) + column * rgd_column_length(&pass.model);
    const real bias = w[rgd_slot(&pass.model, RGD_BIAS)];
    z += column * patches * rows;

    double slots[RGD_PASS_SLOTS] = {};
    for (int64_t i = blockIdx.x * THREADS + threadIdx.x; i < rows; i += gridDim.x * THREADS) {
        double total = 0;
        for (int64_t j = 0; j < patches; j++)
            total += rgd_activate(z[j * rows + i] + bias);
        const real error = static_cast<real>(total / static_cast<double>(patches)) -
                           static_cast<const real *>(pass.y)[i];
        const real share = error / patches;
        for (int64_t j = 0; j < patches; j++) {
            z[j * rows + i] = rgd_backpropagate(z[j * rows + i] + bias, share);
            slots[RGD_BIAS] += z[j * rows + i];
        }
        slots[RGD_SQUARED_ERRORS] += double{error} * error;
        slots[RGD_ACTIVE] += total > 0;
        if (errors)
            errors[column * rows + i] = error;
    }
    write_slots(slots, RGD_BIAS, partials);
}

// A team for each sample, and a thread for each entry of that sample's gradient in turn.
template <typename real>
__global__ void __launch_bounds__(THREADS, BLOCKS_PER_MULTIPROCESSOR)
    spread(rgd_pass pass, const real *r, const real *errors, int team, double *partials) {
    const rgd_model &model = pass.model;
    const int64_t column = blockIdx.y, rows = pass.rows, grid_teams = gridDim.x * THREADS / team;
    const int member = threadIdx.x % team;
    r += column * model.patches * rows;

    double quartic_errors = 0, squared_gradients = 0;
    for (int64_t i = (blockIdx.x * THREADS + threadIdx.x) / team; i < rows; i += grid_teams) {
        const real *x = static_cast<const real *>(pass.x) + i * rgd_input_length(&model);
        for (int64_t t = member; t < rgd_parameter_count(&model); t += team) {
            double entry = 0; // the bias is the weight of a constant input
            for (int64_t j = 0; j < model.patches; j++)
                entry += r[j * rows + i] * (t < model.dim ? x[j * model.stride + t] : 1);
            squared_gradients += entry * entry;
        }
        const double error = member == 0 ? errors[column * rows + i] : 0;
        quartic_errors += error * error * error * error;
    }
    double slots[] = {quartic_errors, squared_gradients};
    write_slots(slots, RGD_QUARTIC_ERRORS, partials);
}

dim3 sample_grid(const rgd_queue *queue, const rgd_pass *pass) {
    return dim3(rgd_sample_blocks(queue, pass), pass->columns);
}

} // namespace

int rgd_sample_blocks(const rgd_queue *queue, const rgd_pass *pass) {
    return grid_for(queue, pass->rows, WARP, BLOCKS_PER_MULTIPROCESSOR);
}

cudaError_t rgd_launch_residual(const rgd_queue *queue, const rgd_pass *pass, void *z, void *errors,
                                double *partials) {
    return with_real(queue, [&](auto zero) {
        using real = decltype(zero);
        return launch(residual<real>, sample_grid(queue, pass), THREADS, 0, queue->stream, *pass,
                      static_cast<real *>(z), static_cast<real *>(errors), partials);
    });
}

cudaError_t rgd_launch_spread(const rgd_queue *queue, const rgd_pass *pass, const void *z,
                              const void *errors, double *partials) {
    return with_real(queue, [&](auto zero) {
        using real = decltype(zero);
        return launch(spread<real>, sample_grid(queue, pass), THREADS, 0, queue->stream, *pass,
                      static_cast<const real *>(z), static_cast<const real *>(errors),
                      team_for(pass->model.dim, THREADS), partials);
    });
}
