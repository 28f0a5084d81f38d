// The per-sample kernels of the general route. blockIdx.y is the run.
#include "common.cuh"

#include "model/activation.h"

namespace {

constexpr int THREADS = 256, BLOCKS_PER_MULTIPROCESSOR = 2;

// Sums the block's values into a column's slots from `first` on; its other slots are zero.
template <int N>
__device__ void write_slots(double (&values)[N], int first, int64_t column, Teams &teams,
                            double *partials) {
    teams.sum(values, THREADS);
    double mine = 0;
    UNROLL
    for (int i = 0; i < N; i++)
        mine = static_cast<int>(threadIdx.x) == first + i ? values[i] : mine;
    if (threadIdx.x < RGD_SLOT_COUNT)
        partials[(column * gridDim.x + blockIdx.x) * RGD_SLOT_COUNT + threadIdx.x] = mine;
}

// A thread keeps to its rows, so it can leave their errors in `errors` from one unit to the next.
template <typename real>
__global__ void __launch_bounds__(THREADS, BLOCKS_PER_MULTIPROCESSOR)
    residual(rgd_pass pass, real *z, real *errors, double *partials) {
    if (pass.heights && rgd_all_stopped(&pass)) // z may be stale, and must not reach the heights
        return;
    const rgd_model &model = pass.model;
    const int64_t patches = model.patches, rows = pass.rows,
                  first_column = blockIdx.y * model.units;
    const int64_t first_row = blockIdx.x * THREADS + threadIdx.x,
                  row_step = int64_t{gridDim.x} * THREADS;
    const real *biases = static_cast<const real *>(pass.weights) +
                         first_column * rgd_column_length(&model) + rgd_slot(&model, RGD_BIAS);
    z += first_column * patches * rows, errors += blockIdx.y * rows;

    double slots[RGD_PASS_SLOTS] = {};
    for (int64_t i = first_row; i < rows; i += row_step) {
        if (real *heights =
                static_cast<real *>(pass.heights)) { // a row that sleeps may not have been drawn
            if (RGD_IS_ASLEEP(heights[i]))
                z[i] = -*biases; // which the ReLU takes as inactive
            else
                heights[i] = z[i] + *biases;
        }
        double total = 0;
        for (int64_t unit = 0; unit < model.units; unit++) {
            const real bias = biases[unit * rgd_column_length(&model)];
            for (int64_t j = unit * patches; j < (unit + 1) * patches; j++)
                total += rgd_activate(model.activation, z[j * rows + i] + bias, &z[j * rows + i]);
        }
        const real error = errors[i] = static_cast<real>(total / static_cast<double>(patches)) -
                                       static_cast<const real *>(pass.y)[i];
        slots[RGD_SQUARED_ERRORS] += double{error} * error;
        slots[RGD_ACTIVE] += total > 0;
    }
    Teams teams;
    for (int64_t unit = 0; unit < model.units; unit++, z += patches * rows) {
        slots[RGD_BIAS] = 0;
        for (int64_t i = first_row; i < rows; i += row_step) {
            const real share = errors[i] / patches;
            for (int64_t j = 0; j < patches; j++)
                slots[RGD_BIAS] += z[j * rows + i] *= share;
        }
        write_slots(slots, RGD_BIAS, first_column + unit, teams, partials);
        slots[RGD_SQUARED_ERRORS] = slots[RGD_ACTIVE] = 0;
    }
}

// A team for each sample, and a thread for each entry of that sample's gradient in turn.
template <typename real>
__global__ void __launch_bounds__(THREADS, BLOCKS_PER_MULTIPROCESSOR)
    spread(rgd_pass pass, const real *r, const real *errors, int team, double *partials) {
    const rgd_model &model = pass.model;
    const int64_t rows = pass.rows, grid_teams = gridDim.x * THREADS / team;
    const int member = threadIdx.x % team;
    Teams teams;
    for (int64_t column = blockIdx.y * model.units; column < (blockIdx.y + 1) * model.units;
         column++) {
        const real *residuals = r + column * model.patches * rows;
        double quartic_errors = 0, squared_gradients = 0;
        for (int64_t i = (blockIdx.x * THREADS + threadIdx.x) / team; i < rows; i += grid_teams) {
            const real *x = static_cast<const real *>(pass.x) + i * rgd_input_length(&model);
            for (int64_t t = member; t < rgd_unit_parameters(&model); t += team) {
                double entry = 0; // the bias is the weight of a constant input
                for (int64_t j = 0; j < model.patches; j++)
                    entry +=
                        residuals[j * rows + i] * (t < model.dim ? x[j * model.stride + t] : 1);
                squared_gradients += entry * entry;
            }
            const double error = member == 0 ? errors[blockIdx.y * rows + i] : 0;
            quartic_errors += error * error * error * error;
        }
        double slots[] = {quartic_errors, squared_gradients};
        write_slots(slots, RGD_QUARTIC_ERRORS, column, teams, partials);
    }
}

dim3 sample_grid(const rgd_queue *queue, const rgd_pass *pass) {
    return dim3(rgd_sample_blocks(queue, pass), rgd_runs_in(pass));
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
