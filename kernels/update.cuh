// A block takes one step of one run, and applies the stop rules.
#pragma once

#include "common.cuh"

namespace {

template <typename real>
__device__ void update_column(const rgd_update &update, int64_t column, Teams &teams) {
    if (update.runs[column].stop != RGD_RUNNING)
        return;
    real *weights = static_cast<real *>(update.weights);
    const int64_t first = column * rgd_column_length(&update.model);
    double squares = 0;
    for (int64_t entry = first + threadIdx.x; entry < first + update.model.dim;
         entry += blockDim.x) {
        squares += update.sums[entry] * update.sums[entry];
        weights[entry] = static_cast<real>(rgd_step_entry(&update, entry, update.step));
    }
    squares = teams.sum(squares, blockDim.x); // by now every thread has read the run's stop
    if (threadIdx.x > 0)
        return;
    const int64_t bias = first + rgd_slot(&update.model, RGD_BIAS);
    if (update.model.bias)
        weights[bias] = static_cast<real>(rgd_step_entry(&update, bias, update.bias_step));
    rgd_judge_column(&update, column, squares);
}

} // namespace
