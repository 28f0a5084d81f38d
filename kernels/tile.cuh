// A pass by one block, for any one unit whose rows fit in shared memory. It holds a tile of whole
// rows there, so overlapping patches cost no second reading, while the next tile is on its way.
//
// A thread keeps a few taps of the filter in registers. It sums a row's gradient before it knows
// the row's error, and scales it after, so that one load serves both products.
#pragma once

#include "common.cuh"

#include "model/activation.h"

namespace {

constexpr int TILE_THREADS = 512;

template <typename real>
struct Tiling {
    static constexpr int LOADS = 128 / sizeof(real); // by each thread, for a full tile
    static constexpr int MOST_TAPS = 32 / sizeof(real);

    int dim, patches, stride, row_length;
    int patch_team, row_team;   // in threads
    int patch_teams, row_teams; // in a row's team, and in the block
    int rows;                   // in a tile; 0 if the model is not served

    Tiling() = default;
    explicit __host__ __device__ Tiling(const rgd_model &model)
        : dim(static_cast<int>(model.dim)), patches(static_cast<int>(model.patches)),
          stride(static_cast<int>(model.stride)),
          row_length(static_cast<int>(rgd_input_length(&model))),
          patch_team(team_for(rgd_ceil_div(dim, MOST_TAPS), TILE_THREADS)) {
        const int64_t room = rgd_min(TILE_THREADS * LOADS / row_length, TILE_THREADS);
        row_team = team_for(rgd_max(patch_team, rgd_ceil_div(TILE_THREADS, rgd_max(room, 1))),
                            TILE_THREADS);
        patch_teams = row_team / patch_team, row_teams = TILE_THREADS / row_team;
        const bool served = model.units == 1 && dim <= patch_team * MOST_TAPS;
        rows = served ? static_cast<int>(room - room % row_teams) : 0;
    }

    // The threads' gradients take the tile's place at the end.
    __host__ __device__ int64_t bytes() const {
        return rgd_max(rows * (row_length + 1), TILE_THREADS * MOST_TAPS) * int64_t{sizeof(real)};
    }
};

// TAPS may be fewer than the most only if they are the whole filter. A team takes AT_ONCE patches.
template <typename sample, int TAPS, int AT_ONCE>
class TilePass {
    using real = real_of<sample>;

public:
    __device__ TilePass(const Tiling<real> &tiling, real *shared)
        : shape(tiling), x(shared), y(x + shape.rows * shape.row_length),
          member(threadIdx.x % shape.patch_team),
          first_patch(threadIdx.x % shape.row_team / shape.patch_team),
          first_row(threadIdx.x / shape.row_team), rotation(earlier_lanes_in_bank()) {}

    // Writes one column of sums, over every `tile_step`-th tile from `first_tile` on.
    __device__ void run(const rgd_pass &pass, int64_t column, int first_tile, int tile_step,
                        Teams &teams, double *out) {
        const int64_t row_step = int64_t{tile_step} * shape.rows;
        int64_t row = int64_t{first_tile} * shape.rows;
        Share next = fetch(pass, row);
        const Filter filter = load_filter(pass, column);
        Sums sums = {};
        for (; row < pass.rows; row += row_step) {
            const int rows = rows_from(pass, row);
            deposit(next, rows);
            next = fetch(pass, row + row_step);
            __syncthreads();
            for (int done = 0; done < rows; done += shape.row_teams)
                if (pass.model.activation.kind == RGD_RELU) // which is worth its own code
                    add_row({RGD_RELU}, filter, done + first_row, rows, teams, sums);
                else
                    add_row(pass.model.activation, filter, done + first_row, rows, teams, sums);
            __syncthreads();
        }
        write(pass.model, sums, teams, out);
    }

private:
    static constexpr int LOADS = Tiling<real>::LOADS;

    // A thread's part of a tile, in flight.
    struct Share {
        sample x[LOADS];
        real y;
    };

    // Taps past the filter's end have weight zero, and a place inside it.
    struct Filter {
        real weights[TAPS], bias;
        int byte_places[TAPS];
    };

    struct Sums {
        real gradient[TAPS], slope;
        int active;
        double squares;
    };

    // Lanes whose patches start in one bank take their taps in different orders, and so do not
    // meet there.
    __device__ int earlier_lanes_in_bank() const {
        constexpr int BANKS = 128 / sizeof(real);
        const int mine = first_row * shape.row_length + first_patch * shape.stride + member;
        int count = 0;
        for (unsigned flip = 1; flip < BANKS; flip++) {
            const int theirs = __shfl_xor_sync(ALL_LANES, mine, flip);
            count += theirs < mine && (mine - theirs) % BANKS == 0;
        }
        return count;
    }

    __device__ int tap(int index) const {
        return member + (index + rotation) % TAPS * shape.patch_team;
    }

    __device__ Filter load_filter(const rgd_pass &pass, int64_t column) const {
        const real *w =
            static_cast<const real *>(pass.weights) + column * rgd_column_length(&pass.model);
        Filter filter;
        UNROLL
        for (int i = 0; i < TAPS; i++) {
            filter.weights[i] = tap(i) < shape.dim ? w[tap(i)] : 0;
            filter.byte_places[i] = (tap(i) < shape.dim ? tap(i) : member) * sizeof(real);
        }
        filter.bias = w[rgd_slot(&pass.model, RGD_BIAS)];
        return filter;
    }

    __device__ int rows_from(const rgd_pass &pass, int64_t row) const {
        return static_cast<int>(rgd_clamp(pass.rows - row, 0, shape.rows));
    }

    __device__ Share fetch(const rgd_pass &pass, int64_t row) const {
        const int thread = threadIdx.x, rows = rows_from(pass, row);
        const int64_t first = row * shape.row_length + thread;
        Share share;
        UNROLL
        for (int i = 0; i < LOADS; i++)
            share.x[i] = i * TILE_THREADS < rows * shape.row_length - thread
                             ? static_cast<const sample *>(pass.x)[first + i * TILE_THREADS]
                             : 0;
        share.y = thread < rows ? static_cast<const real *>(pass.y)[row + thread] : 0;
        return share;
    }

    __device__ void deposit(const Share &share, int rows) {
        const int thread = threadIdx.x;
        UNROLL
        for (int i = 0; i < LOADS; i++)
            if (i * TILE_THREADS < rows * shape.row_length - thread)
                x[thread + i * TILE_THREADS] = widen(share.x[i]);
        if (thread < rows)
            y[thread] = share.y;
    }

    // Teams with no patch left go through the motions on the tile's first.
    __device__ void add_row(rgd_activation activation, const Filter &filter, int row, int rows,
                            Teams &teams, Sums &sums) const {
        const int end = row < rows ? shape.patches : 0;
        real gradient[TAPS] = {}, slopes = 0, total = 0, lost = 0;
        const int step = shape.patch_teams;
#pragma unroll 1
        for (int done = 0; done < shape.patches; done += AT_ONCE * step) {
            const int first = done + first_patch;
            real inputs[AT_ONCE][TAPS], z[AT_ONCE] = {};
            UNROLL
            for (int p = 0, patch = first; p < AT_ONCE; p++, patch += step) {
                const auto *from = reinterpret_cast<const char *>(
                    x + (patch < end ? row * shape.row_length + patch * shape.stride : 0));
                UNROLL
                for (int i = 0; i < TAPS; i++) {
                    inputs[p][i] = *reinterpret_cast<const real *>(from + filter.byte_places[i]);
                    z[p] += filter.weights[i] * inputs[p][i];
                }
            }
            if (shape.patch_team > 1)
                teams.sum(z, shape.patch_team);
            real outputs = -lost;
            UNROLL
            for (int p = 0, patch = first; p < AT_ONCE; p++, patch += step) {
                real slope; // every activation is 0 at 0
                outputs += rgd_activate(activation, patch < end ? z[p] + filter.bias : 0, &slope);
                slope = patch < end ? slope : 0;
                slopes += slope;
                UNROLL
                for (int i = 0; i < TAPS; i++)
                    gradient[i] += slope * inputs[p][i];
            }
            // Kahan's sum: a plain one over thousands of patches would keep a run from fitting.
            lost = (total + outputs - total) - outputs;
            total += outputs;
        }
        total = teams.sum(member == 0 ? total : 0, shape.row_team);
        if (row >= rows)
            return;
        const real error = total / shape.patches - y[row], share = error / shape.patches;
        UNROLL
        for (int i = 0; i < TAPS; i++)
            sums.gradient[i] += share * gradient[i];
        sums.slope += share * slopes;
        sums.squares += double{error} * error;
        sums.active += total > 0;
    }

    __device__ void write(const rgd_model &model, const Sums &sums, Teams &teams, double *out) {
        const int span = shape.patch_team * TAPS;
        UNROLL
        for (int i = 0; i < TAPS; i++)
            x[threadIdx.x / shape.patch_team * span + tap(i)] = sums.gradient[i];
        const bool leads_row = member == 0 && first_patch == 0; // the others hold copies
        double slots[RGD_PASS_SLOTS];
        slots[RGD_BIAS] = member == 0 ? sums.slope : 0;
        slots[RGD_SQUARED_ERRORS] = leads_row ? sums.squares : 0;
        slots[RGD_ACTIVE] = leads_row ? sums.active : 0;
        teams.sum(slots, TILE_THREADS); // its barrier also publishes the gradients
        write_column(model, {0, shape.dim}, x, TILE_THREADS * TAPS, span, slots, out);
    }

    const Tiling<real> &shape;
    real *const x, *const y;
    const int member, first_patch, first_row, rotation;
};

} // namespace
