// Kernels that only move values: gathering a minibatch, widening bf16, and blending vectors.
#include "common.cuh"

namespace {

constexpr int THREADS = 256, BLOCKS_PER_MULTIPROCESSOR = 8;

// A team for each row.
template <typename Word, typename real>
__global__ void __launch_bounds__(THREADS) gather(rgd_batch batch, int team) {
    const int64_t grid_teams = gridDim.x * THREADS / team,
                  words = batch.row_bytes / int64_t{sizeof(Word)};
    for (int64_t i = (blockIdx.x * THREADS + threadIdx.x) / team; i < batch.rows; i += grid_teams) {
        const int64_t row = rgd_shuffled(&batch.order, batch.first + i) - batch.order.base;
        for (int64_t t = threadIdx.x % team; t < words; t += team)
            static_cast<Word *>(batch.x)[i * words + t] =
                static_cast<const Word *>(batch.set_x)[row * words + t];
        if (threadIdx.x % team == 0)
            static_cast<real *>(batch.y)[i] = static_cast<const real *>(batch.set_y)[row];
    }
}

__global__ void __launch_bounds__(THREADS)
    widen_samples(const rgd_bf16 *from, int64_t count, float *to) {
    for (int64_t i = blockIdx.x * THREADS + threadIdx.x; i < count; i += gridDim.x * THREADS)
        to[i] = widen(from[i]);
}

template <typename real>
__global__ void __launch_bounds__(THREADS)
    blend(real *vector, double keep, const double *sums, double scale, int64_t count) {
    for (int64_t i = blockIdx.x * THREADS + threadIdx.x; i < count; i += gridDim.x * THREADS)
        vector[i] = static_cast<real>(keep * vector[i] + (sums ? scale * sums[i] : 0));
}

int grid_over(const rgd_queue *queue, int64_t count) {
    return grid_for(queue, count, THREADS, BLOCKS_PER_MULTIPROCESSOR);
}

} // namespace

cudaError_t rgd_launch_gather(const rgd_queue *queue, const rgd_batch *batch) {
    const int64_t row_bytes = batch->row_bytes;
    const auto in_words = [&](auto word) {
        using Word = decltype(word);
        const int team = team_for(row_bytes / int64_t{sizeof word} / 4, THREADS);
        return launch(queue->precision == RGD_F64 ? gather<Word, double> : gather<Word, float>,
                      grid_over(queue, batch->rows * team), THREADS, 0, queue->stream, *batch,
                      team);
    };
    if (rows_are_aligned<char>(batch->set_x, row_bytes) &&
        rows_are_aligned<char>(batch->x, row_bytes))
        return in_words(Pack<uint32_t, 4>{});
    return row_bytes % 4 == 0 ? in_words(uint32_t{}) : in_words(uint16_t{});
}

cudaError_t rgd_launch_widen(const rgd_queue *queue, const void *from, int64_t count, float *to) {
    return launch(widen_samples, grid_over(queue, count), THREADS, 0, queue->stream,
                  static_cast<const rgd_bf16 *>(from), count, to);
}

cudaError_t rgd_launch_blend(const rgd_queue *queue, void *vector, double keep, const double *sums,
                             double scale, int64_t count) {
    return with_real(queue, [&](auto zero) {
        using real = decltype(zero);
        return launch(blend<real>, grid_over(queue, count), THREADS, 0, queue->stream,
                      static_cast<real *>(vector), keep, sums, scale, count);
    });
}
