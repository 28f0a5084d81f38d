// Kernels with one result for each row.
#include "common.cuh"

namespace {

constexpr int THREADS = 256, BLOCKS_PER_MULTIPROCESSOR = 8;

// A team for each row. The squares are taken in f64, where they cannot overflow or vanish.
template <typename sample>
__global__ void __launch_bounds__(THREADS)
    row_norms(const sample *x, int64_t rows, int64_t length, int team, real_of<sample> *norms) {
    const int64_t block_rows = THREADS / team;
    Teams teams;
    for (int64_t base = blockIdx.x * block_rows; base < rows; base += gridDim.x * block_rows) {
        const int64_t row = base + threadIdx.x / team;
        double squares = 0;
        const int64_t end = row < rows ? length : 0;
#pragma unroll 8
        for (int64_t t = threadIdx.x % team; t < end; t += team) {
            const double entry = widen(x[row * length + t]);
            squares += entry * entry;
        }
        squares = teams.sum(squares, team);
        if (row < rows && threadIdx.x % team == 0)
            norms[row] = static_cast<real_of<sample>>(sqrt(squares));
    }
}

// Each block finds the rise for itself, which is cheaper than a launch before this one.
template <typename real>
__global__ void __launch_bounds__(THREADS) raise_heights(rgd_sleepers sleepers) {
    const real *w = static_cast<const real *>(sleepers.weights),
               *last = static_cast<const real *>(sleepers.last_weights);
    double squares[3] = {};
    for (int64_t t = threadIdx.x; t < sleepers.model.dim; t += THREADS) {
        const double to = w[t], from = last[t];
        squares[0] += to * to, squares[1] += from * from, squares[2] += (to - from) * (to - from);
    }
    Teams().sum(squares, THREADS);
    const int64_t bias = rgd_slot(&sleepers.model, RGD_BIAS);
    const rgd_rise rise = rgd_rise_of(&sleepers.model, {squares[0], squares[1], squares[2]},
                                      w[bias], last[bias], sizeof *w == sizeof(float));
    const real *norms = static_cast<const real *>(sleepers.norms);
    real *heights = static_cast<real *>(sleepers.heights);
    for (int64_t i = blockIdx.x * THREADS + threadIdx.x; i < sleepers.rows;
         i += gridDim.x * THREADS)
        heights[i] = static_cast<real>(heights[i] + (norms[i] * rise.per_norm + rise.flat));
}

} // namespace

cudaError_t rgd_launch_raise_heights(const rgd_queue *queue, const rgd_sleepers *sleepers) {
    return with_real(queue, [&](auto zero) {
        return launch(raise_heights<decltype(zero)>,
                      grid_for(queue, sleepers->rows, 4 * THREADS, 2), THREADS, 0, queue->stream,
                      *sleepers);
    });
}

cudaError_t rgd_launch_row_norms(const rgd_queue *queue, const void *x, int64_t rows,
                                 int64_t length, void *norms) {
    const int team = team_for(length / 8, THREADS);
    return with_sample(queue, [&](auto zero) {
        using sample = decltype(zero);
        return launch(row_norms<sample>,
                      grid_for(queue, rows, THREADS / team, BLOCKS_PER_MULTIPROCESSOR), THREADS, 0,
                      queue->stream, static_cast<const sample *>(x), rows, length, team,
                      static_cast<real_of<sample> *>(norms));
    });
}
