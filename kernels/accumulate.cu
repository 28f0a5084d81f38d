// The second product of the general route: its sparse form, and the widening of its result.
#include "common.cuh"

namespace {

constexpr int THREADS = 256, BLOCKS_PER_MULTIPROCESSOR = 8;
constexpr int ROWS_IN_FLIGHT = 8; // of which about half are skipped

// blockIdx.x takes a stretch of every row, and blockIdx.y a slice of the rows.
template <typename real, int UNIT>
__global__ void __launch_bounds__(THREADS, 3)
    sparse_accumulate(const real *x, const real *r, int64_t rows, int64_t dim, real *parts) {
    constexpr int LOADS = FULL_PACK<real> / UNIT;
    const int64_t first = (int64_t{blockIdx.x} * THREADS * LOADS + threadIdx.x) * UNIT;
    real sums[LOADS][UNIT] = {};
    for (int64_t row = blockIdx.y * ROWS_IN_FLIGHT; row < rows; row += gridDim.y * ROWS_IN_FLIGHT) {
        real residuals[ROWS_IN_FLIGHT];
        Pack<real, UNIT> packs[ROWS_IN_FLIGHT][LOADS] = {};
        UNROLL
        for (int i = 0; i < ROWS_IN_FLIGHT; i++)
            residuals[i] = row + i < rows ? r[row + i] : 0;
        UNROLL
        for (int i = 0; i < ROWS_IN_FLIGHT; i++) {
            UNROLL
            for (int l = 0; l < LOADS; l++)
                if (residuals[i] != 0 && first + l * THREADS < dim)
                    packs[i][l] = load_pack<UNIT>(x + (row + i) * dim + first + l * THREADS);
        }
        UNROLL
        for (int i = 0; i < ROWS_IN_FLIGHT; i++) {
            UNROLL
            for (int e = 0; e < LOADS * UNIT; e++)
                sums[e / UNIT][e % UNIT] += residuals[i] * packs[i][e / UNIT].at[e % UNIT];
        }
    }
    UNROLL
    for (int e = 0; e < LOADS * UNIT; e++) {
        const int64_t t = first + e / UNIT * THREADS + e % UNIT;
        if (t < dim)
            parts[blockIdx.y * dim + t] = sums[e / UNIT][e % UNIT];
    }
}

template <typename real>
__global__ void __launch_bounds__(THREADS)
    add_parts(rgd_pass pass, const real *parts, int64_t count) {
    const int64_t dim = pass.model.dim, entries = pass.columns * dim;
    for (int64_t i = blockIdx.x * THREADS + threadIdx.x; i < entries; i += gridDim.x * THREADS) {
        double sum = 0;
        for (int64_t part = 0; part < count; part++)
            sum += parts[part * entries + i];
        pass.sums[i / dim * rgd_column_length(&pass.model) + i % dim] += sum;
    }
}

int64_t stretches(const rgd_queue *queue, const rgd_pass *pass) {
    return rgd_ceil_div(pass->model.dim * rgd_real_bytes(queue->precision), THREADS * 16);
}

} // namespace

int rgd_sparse_slices(const rgd_queue *queue, const rgd_pass *pass) {
    const int64_t across = stretches(queue, pass);
    const int blocks =
        grid_for(queue, pass->rows * across, 16 * ROWS_IN_FLIGHT, BLOCKS_PER_MULTIPROCESSOR);
    return static_cast<int>(rgd_ceil_div(blocks, across));
}

cudaError_t rgd_launch_sparse_accumulate(const rgd_queue *queue, const rgd_pass *pass,
                                         const void *r, void *parts) {
    const dim3 grid(stretches(queue, pass), rgd_sparse_slices(queue, pass));
    return with_real(queue, [&](auto zero) {
        using real = decltype(zero);
        const bool aligned = rows_are_aligned<real>(pass->x, pass->model.dim);
        return launch(
            aligned ? sparse_accumulate<real, FULL_PACK<real>> : sparse_accumulate<real, 1>, grid,
            THREADS, 0, queue->stream, static_cast<const real *>(pass->x),
            static_cast<const real *>(r), pass->rows, pass->model.dim, static_cast<real *>(parts));
    });
}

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
