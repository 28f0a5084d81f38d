// Small problems, whose steps are shorter than a launch: each run gets one block for many steps,
// and the runs of many problems fill the card between them.
#include "tile.cuh"
#include "update.cuh"

namespace {

template <typename sample>
__global__ void __launch_bounds__(TILE_THREADS, 1)
    resident_steps(const rgd_stepping *problems, int steps) {
    __shared__ rgd_stepping problem;
    __shared__ Tiling<real_of<sample>> shape;
    if (threadIdx.x == 0) {
        problem = problems[blockIdx.x];
        shape = Tiling<real_of<sample>>(problem.pass.model);
    }
    __syncthreads();
    const int64_t column = blockIdx.y;
    if (column >= problem.pass.columns)
        return;
    DYNAMIC_SHARED(real_of<sample>, shared);
    Teams teams;
    TilePass<sample, shape.MOST_TAPS, 1> tiles(shape, shared);
    double *sums = problem.pass.sums + column * rgd_column_length(&problem.pass.model);
    for (int step = 0; step < steps && problem.update.runs[column].stop == RGD_RUNNING; step++) {
        tiles.run(problem.pass, column, 0, 1, teams, sums);
        __syncthreads();
        update_run<real_of<sample>>(problem.update, column, teams);
        __syncthreads();
    }
}

} // namespace

bool rgd_fits_resident(const rgd_queue *queue, const rgd_model *model) {
    return with_real(queue, [&](auto zero) { return Tiling<decltype(zero)>(*model).rows > 0; });
}

cudaError_t rgd_launch_resident(const rgd_queue *queue, const rgd_stepping *problems, int count,
                                int64_t most_columns, int steps) {
    return with_sample(queue, [&](auto zero) {
        return launch_with_shared(resident_steps<decltype(zero)>, dim3(count, most_columns),
                                  TILE_THREADS, MOST_SHARED_BYTES, queue->stream, problems, steps);
    });
}
