// The one-pass gradient of the ConvNet. The columns' blocks run side by side and take the same
// tiles in the same order, so they share each reading of X through the second-level cache.
#include "tile.cuh"

namespace {

constexpr int FEW_TAPS = 2;
// Each is a term of a thread's f32 gradient, whose sum must stay short.
constexpr int ROWS_PER_SUM = 2048;

template <typename sample, int TAPS>
__global__ void __launch_bounds__(TILE_THREADS, 1)
    convnet_pass(rgd_pass pass, Tiling<real_of<sample>> shape, double *partials) {
    if (rgd_all_stopped(&pass))
        return;
    DYNAMIC_SHARED(real_of<sample>, shared);
    Teams teams;
    const int64_t column = blockIdx.x;
    TilePass<sample, TAPS, TAPS == FEW_TAPS && sizeof(sample) < 8 ? 4 : 2>(shape, shared)
        .run(pass, column, blockIdx.y, gridDim.y, teams,
             partials + (blockIdx.y * pass.columns + column) * rgd_column_length(&pass.model));
}

} // namespace

int rgd_convnet_blocks(const rgd_queue *queue, const rgd_pass *pass) {
    return with_real(queue, [&](auto zero) {
        const Tiling<decltype(zero)> shape(pass->model);
        if (shape.rows == 0)
            return 0;
        const int64_t wave = rgd_max(1, queue->multiprocessors / pass->columns);
        const int64_t wanted =
            rgd_round_up(rgd_ceil_div(pass->rows, ROWS_PER_SUM * shape.row_teams), wave);
        const int64_t most = rgd_min(RGD_MOST_BLOCKS_PER_MULTIPROCESSOR * queue->multiprocessors,
                                     rgd_ceil_div(pass->rows, shape.rows));
        return static_cast<int>(rgd_clamp(wanted, 1, most));
    });
}

cudaError_t rgd_launch_convnet(const rgd_queue *queue, const rgd_pass *pass, double *partials) {
    return with_sample(queue, [&](auto zero) {
        using sample = decltype(zero);
        const Tiling<real_of<sample>> shape(pass->model);
        return launch_with_shared(shape.dim <= FEW_TAPS ? convnet_pass<sample, FEW_TAPS>
                                                        : convnet_pass<sample, shape.MOST_TAPS>,
                                  dim3(pass->columns, rgd_convnet_blocks(queue, pass)),
                                  TILE_THREADS, shape.bytes(), queue->stream, *pass, shape,
                                  partials);
    });
}
