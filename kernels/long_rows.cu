// The two products for up to four columns on rows too long to hold on chip. They cannot share one
// reading, but the first leaves out the rows that sleep, and the second all that are inactive.
#include "common.cuh"

namespace {

constexpr int THREADS = 256, BLOCKS_PER_MULTIPROCESSOR = 8;
constexpr int MOST_COLUMNS = 4, SHORTEST_ROW = 2048;

// Of a row, that one block projects. A few long rows then still fill the card, and no thread's sum
// is longer than the margin of sleep allows for.
constexpr int PIECE = 32 * THREADS;

// A block reads a stretch of ROWS rows at a time. Each thread takes 16 bytes of each: in one load
// if ALIGNED, and else as single values, THREADS apart.
template <typename Sample, int COLUMNS_, bool ALIGNED>
struct Shape {
    using sample = Sample;
    using real = real_of<sample>;
    using Words = Registers<sample, ALIGNED>;
    static constexpr int COLUMNS = COLUMNS_, ENTRIES = FULL_PACK<sample>;
    static constexpr int UNIT = ALIGNED ? ENTRIES : 1, STRETCH = THREADS * ENTRIES;
    // Fewer where they would crowd the registers.
    static constexpr int ROWS =
        (COLUMNS > 1 && sizeof(real) == 8) || (!ALIGNED && sizeof(sample) == 2) ? 4 : 8;

    // Where a thread's entry lies in the stretch.
    static __device__ int place(int entry) {
        return static_cast<int>(threadIdx.x) * UNIT + entry / UNIT * THREADS + entry % UNIT;
    }
};

// A thread's share of a stretch of one row. Entries from `room` on are zero.
template <typename S>
struct Share {
    using Words = S::Words;
    Words::Word words[S::ENTRIES / Words::PER_WORD];

    __device__ void load(const S::sample *stretch, int64_t room) {
        UNROLL
        for (int e = 0; e < S::ENTRIES; e += S::UNIT)
            Words::load(words + e / Words::PER_WORD, stretch + S::place(e), S::place(e) < room);
    }

    __device__ S::real operator[](int entry) const {
        return Words::entry(words, entry);
    }
};

// A bit for each. The heights are all asked for before any is tested, or each would wait its turn.
template <typename S>
__device__ unsigned awake_rows(const rgd_pass &pass, int64_t first_row) {
    const auto *heights = static_cast<const S::real *>(pass.heights);
    const auto rows = static_cast<int>(rgd_min(S::ROWS, pass.rows - first_row));
    unsigned awake = (1U << rows) - 1;
    if (!heights)
        return awake;
    typename S::real of[S::ROWS];
    UNROLL
    for (int r = 0; r < S::ROWS; r++)
        of[r] = heights[first_row + (r < rows ? r : 0)];
    UNROLL
    for (int r = 0; r < S::ROWS; r++)
        awake &= ~(unsigned{RGD_IS_ASLEEP(of[r])} << r);
    return awake;
}

// Each block takes one piece of ROWS rows, and writes to pieces[piece][column][row].
template <typename S, typename real = S::real>
__global__ void __launch_bounds__(THREADS, 2) project_pieces(rgd_pass pass, real *pieces) {
    if (rgd_all_stopped(&pass))
        return;
    const int64_t dim = pass.model.dim;
    const auto count = static_cast<unsigned>(rgd_ceil_div(dim, PIECE));
    const int64_t piece = blockIdx.x % count, first_row = int64_t{blockIdx.x / count} * S::ROWS;
    const auto *x = static_cast<const S::sample *>(pass.x) + first_row * dim;
    const unsigned awake = awake_rows<S>(pass, first_row);

    real z[S::COLUMNS * S::ROWS] = {};
#pragma unroll 1
    for (int64_t t = piece * PIECE; t < rgd_min(dim, (piece + 1) * PIECE); t += S::STRETCH) {
        Share<S> rows[S::ROWS];
        UNROLL
        for (int r = 0; r < S::ROWS; r++)
            rows[r].load(x + r * dim + t, awake >> r & 1 ? dim - t : 0);
        UNROLL
        for (int c = 0; c < S::COLUMNS; c++) {
            const real *w =
                static_cast<const real *>(pass.weights) + c * rgd_column_length(&pass.model) + t;
            UNROLL
            for (int e = 0; e < S::ENTRIES; e += S::UNIT) {
                Pack<real, S::UNIT> pack = {};
                if (c < pass.columns && S::place(e) < dim - t)
                    pack = load_pack<S::UNIT>(w + S::place(e));
                UNROLL
                for (int i = 0; i < S::ROWS * S::UNIT; i++)
                    z[c * S::ROWS + i / S::UNIT] +=
                        rows[i / S::UNIT][e + i % S::UNIT] * pack.at[i % S::UNIT];
            }
        }
    }
    Teams().sum(z, THREADS);
    UNROLL
    for (int i = 0; i < S::COLUMNS * S::ROWS; i++) {
        const int64_t column = i / S::ROWS, row = first_row + i % S::ROWS;
        if (threadIdx.x == 0 && column < pass.columns && row < pass.rows)
            pieces[(piece * pass.columns + column) * pass.rows + row] = z[i];
    }
}

// Leaves z in place of the first piece.
template <typename real>
__global__ void __launch_bounds__(THREADS) add_pieces(rgd_pass pass, real *pieces) {
    if (rgd_all_stopped(&pass))
        return;
    const int64_t entries = pass.columns * pass.rows;
    for (int64_t i = blockIdx.x * THREADS + threadIdx.x; i < entries; i += gridDim.x * THREADS)
        pieces[i] = static_cast<real>(
            sum_of_parts(pieces + i, rgd_ceil_div(pass.model.dim, PIECE), entries));
}

// blockIdx.x takes a stretch of every row, and blockIdx.y a slice of the rows.
template <typename S, typename real = S::real>
__global__ void __launch_bounds__(THREADS, 2)
    accumulate_slices(rgd_pass pass, const real *r, real *parts) {
    if (rgd_all_stopped(&pass))
        return;
    const int64_t dim = pass.model.dim, t = int64_t{blockIdx.x} * S::STRETCH;
    const auto *x = static_cast<const S::sample *>(pass.x) + t;
    real sums[S::COLUMNS][S::ENTRIES] = {};
#pragma unroll 1
    for (int64_t row = blockIdx.y * S::ROWS; row < pass.rows; row += gridDim.y * S::ROWS) {
        real residuals[S::ROWS][S::COLUMNS];
        UNROLL
        for (int i = 0; i < S::ROWS * S::COLUMNS; i++) {
            const int64_t column = i % S::COLUMNS, at = row + i / S::COLUMNS;
            residuals[i / S::COLUMNS][column] =
                at < pass.rows && column < pass.columns ? r[column * pass.rows + at] : 0;
        }
        Share<S> rows[S::ROWS];
        UNROLL
        for (int i = 0; i < S::ROWS; i++) {
            bool active = false;
            UNROLL
            for (int c = 0; c < S::COLUMNS; c++)
                active |= residuals[i][c] != 0;
            rows[i].load(x + (row + i) * dim, active ? dim - t : 0);
        }
        UNROLL
        for (int i = 0; i < S::ROWS; i++) {
            UNROLL
            for (int s = 0; s < S::COLUMNS * S::ENTRIES; s++)
                sums[s % S::COLUMNS][s / S::COLUMNS] +=
                    residuals[i][s % S::COLUMNS] * rows[i][s / S::COLUMNS];
        }
    }
    UNROLL
    for (int s = 0; s < S::COLUMNS * S::ENTRIES; s++) {
        const int64_t column = s / S::ENTRIES, at = t + S::place(s % S::ENTRIES);
        if (column < pass.columns && at < dim)
            parts[(blockIdx.y * pass.columns + column) * dim + at] = sums[column][s % S::ENTRIES];
    }
}

// Calls `body` with a value of the pass's Shape.
template <typename Body>
auto with_shape(const rgd_queue *queue, const rgd_pass *pass, Body body) {
    return with_sample(queue, [&](auto zero) {
        using sample = decltype(zero);
        const bool aligned = rows_are_aligned<sample>(pass->x, pass->model.dim);
        if (pass->columns == 1)
            return aligned ? body(Shape<sample, 1, true>{}) : body(Shape<sample, 1, false>{});
        return aligned ? body(Shape<sample, MOST_COLUMNS, true>{})
                       : body(Shape<sample, MOST_COLUMNS, false>{});
    });
}

int64_t stretches(const rgd_queue *queue, const rgd_pass *pass) {
    return rgd_ceil_div(pass->model.dim * rgd_sample_bytes(queue->precision), THREADS * 16);
}

} // namespace

int64_t rgd_long_row_pieces(const rgd_pass *pass) {
    const bool served = pass->model.patches == 1 && pass->columns <= MOST_COLUMNS &&
                        pass->model.dim >= SHORTEST_ROW;
    return served ? rgd_ceil_div(pass->model.dim, PIECE) : 0;
}

cudaError_t rgd_launch_long_project(const rgd_queue *queue, const rgd_pass *pass, void *z) {
    return with_shape(queue, pass, [&](auto shape) {
        using S = decltype(shape);
        using real = S::real;
        const int64_t pieces = rgd_long_row_pieces(pass);
        const cudaError_t status =
            launch(project_pieces<S>, rgd_ceil_div(pass->rows, S::ROWS) * pieces, THREADS, 0,
                   queue->stream, *pass, static_cast<real *>(z));
        if (status != cudaSuccess || pieces == 1)
            return status;
        return launch(
            add_pieces<real>,
            grid_for(queue, pass->columns * pass->rows, THREADS, BLOCKS_PER_MULTIPROCESSOR),
            THREADS, 0, queue->stream, *pass, static_cast<real *>(z));
    });
}

int rgd_long_row_slices(const rgd_queue *queue, const rgd_pass *pass) {
    constexpr int FEWEST_ROWS = 128; // to repay writing a part
    const int64_t across = stretches(queue, pass);
    const int blocks = grid_for(queue, pass->rows * across, FEWEST_ROWS, BLOCKS_PER_MULTIPROCESSOR);
    return static_cast<int>(rgd_max(1, blocks / across)); // a few more would take a turn alone
}

cudaError_t rgd_launch_long_accumulate(const rgd_queue *queue, const rgd_pass *pass, const void *r,
                                       void *parts) {
    const dim3 grid(stretches(queue, pass), rgd_long_row_slices(queue, pass));
    return with_shape(queue, pass, [&](auto shape) {
        using real = decltype(shape)::real;
        return launch(accumulate_slices<decltype(shape)>, grid, THREADS, 0, queue->stream, *pass,
                      static_cast<const real *>(r), static_cast<real *>(parts));
    });
}
