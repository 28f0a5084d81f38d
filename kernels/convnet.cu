// The one-pass gradient of the ConvNet. The columns' blocks run side by side and take the same
// tiles in the same order, so they share each reading of X through the second-level cache.
#include "tile.cuh"

namespace {

constexpr int FEW_TAPS = 2;

template <typename sample, int TAPS>
__global__ void __launch_bounds__(TILE_THREADS, 1)
    convnet_pass(rgd_pass pass, Tiling<real_of<sample>> shape, double *partials) {
    if (rgd_all_stopped(&pass))
        return;
    DYNAMIC_SHARED(real_of<sample>, shared);
    Teams teams;
    const int64_t column = blockIdx.y;
    TilePass<sample, TAPS, TAPS == FEW_TAPS && sizeof(sample) < 8 ? 4 : 2>(shape, shared)
        .run(pass, column, blockIdx.x, gridDim.x, teams,
             partials + (blockIdx.x * pass.columns + column) * rgd_column_length(&pass.model));
}

} // namespace

int rgd_convnet_blocks(const rgd_queue *queue, const rgd_pass *pass) {
    const int tile_rows =
        with_real(queue, [&](auto zero) { return Tiling<decltype(zero)>(pass->model).rows; });
    if (tile_rows == 0)
        return 0;
    return static_cast<int>(
        rgd_clamp(queue->multiprocessors / pass->columns, 1, rgd_ceil_div(pass->rows, tile_rows)));
}

cudaError_t rgd_launch_convnet(const rgd_queue *queue, const rgd_pass *pass, double *partials) {
    return with_sample(queue, [&](auto zero) {
        using sample = decltype(zero);
        const Tiling<real_of<sample>> shape(pass->model);
        return launch_with_shared(shape.dim <= FEW_TAPS ? convnet_pass<sample, FEW_TAPS>
                                                        : convnet_pass<sample, shape.MOST_TAPS>,
                                  dim3(rgd_convnet_blocks(queue, pass), pass->columns),
                                  TILE_THREADS, shape.bytes(), queue->stream, *pass, shape,
                                  partials);
    });
}
