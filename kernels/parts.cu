// Adds up the parts of a gradient in f64.
#include "common.cuh"

namespace {

constexpr int THREADS = 256, BLOCKS_PER_MULTIPROCESSOR = 8;

template <typename real>
__global__ void __launch_bounds__(THREADS)
    add_parts(rgd_pass pass, const real *parts, int64_t count) {
    const int64_t dim = pass.model.dim, entries = pass.columns * dim;
    for (int64_t i = blockIdx.x * THREADS + threadIdx.x; i < entries; i += gridDim.x * THREADS)
        pass.sums[i / dim * rgd_column_length(&pass.model) + i % dim] +=
            sum_of_parts(parts + i, count, entries);
}

} // namespace

cudaError_t rgd_launch_add_parts(const rgd_queue *queue, const rgd_pass *pass, const void *parts,
                                 int64_t count) {
    const int blocks =
        grid_for(queue, pass->columns * pass->model.dim, THREADS, BLOCKS_PER_MULTIPROCESSOR);
    return with_real(queue, [&](auto zero) {
        using real = decltype(zero);
        return launch(add_parts<real>, blocks, THREADS, 0, queue->stream, *pass,
                      static_cast<const real *>(parts), count);
    });
}
