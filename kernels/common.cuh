// What the kernels share: vector loads, sums across threads, and choices made at launch.
#pragma once

#include "launch.cuh"

#include "base/bf16.h"
#include "kernels.h"

#include <type_traits>

// Unnamed, so that every file's __shared__ arrays are its own.
namespace {

constexpr int WARP = 32;
constexpr int MOST_SHARED_BYTES = 88 << 10; // dynamic; every card from Ampere on has 99 kB in all
constexpr unsigned ALL_LANES = 0xffffffff;

// The working precision that goes with a type of samples.
template <typename sample>
using real_of = std::conditional_t<std::is_same_v<sample, double>, double, float>;

template <typename sample>
__device__ real_of<sample> widen(sample value) {
    if constexpr (std::is_same_v<sample, rgd_bf16>)
        return rgd_from_bf16(value);
    else
        return value;
}

template <typename sample>
__device__ sample narrow(float value) {
    if constexpr (std::is_same_v<sample, rgd_bf16>)
        return rgd_to_bf16(value);
    else
        return value;
}

// N neighbouring values that move together, 16 bytes to an instruction.
template <typename real, int N>
struct alignas(N * sizeof(real) < 16 ? N * sizeof(real) : 16) Pack {
    real at[N];
};

// The widest: 16 bytes.
template <typename real>
constexpr int FULL_PACK = 16 / sizeof(real);

template <int N, typename real>
__device__ Pack<real, N> load_pack(const real *from) {
    return *reinterpret_cast<const Pack<real, N> *>(from);
}

// How a thread loads and holds samples: a full pack at a time if ALIGNED, and else one by one.
// Packed bf16 stays two to a register until it is used.
template <typename sample, bool ALIGNED>
struct Registers {
    static constexpr bool PAIRED = ALIGNED && sizeof(sample) == 2;
    using Word = std::conditional_t<PAIRED, uint32_t, sample>;
    static constexpr int PER_WORD = PAIRED ? 2 : 1;

    // One load, or zeros in its place.
    static __device__ void load(Word *to, const sample *from, bool wanted) {
        constexpr int WORDS = ALIGNED ? FULL_PACK<Word> : 1;
        Pack<Word, WORDS> pack = {};
        if (wanted)
            pack = load_pack<WORDS>(reinterpret_cast<const Word *>(from));
        UNROLL
        for (int i = 0; i < WORDS; i++)
            to[i] = pack.at[i];
    }

    // Were an entry unpacked the same way AGAIN, the compiler would keep the first result in a
    // register of its own, and spill.
    template <bool AGAIN = false>
    static __device__ real_of<sample> entry(const Word *words, int index) {
        const Word word = words[index / PER_WORD];
        if constexpr (PAIRED && AGAIN)
            return rgd_bits_float(__byte_perm(word, 0, index % 2 ? 0x3244 : 0x1044));
        else if constexpr (PAIRED)
            return rgd_bits_float(index % 2 ? word & 0xffff0000 : word << 16);
        else
            return widen(word);
    }
};

template <typename real>
__device__ double sum_of_parts(const real *first, int64_t count, int64_t apart) {
    double sum = 0;
    for (int64_t part = 0; part < count; part++)
        sum += first[part * apart];
    return sum;
}

// Whether every row of a matrix starts on a 16-byte boundary.
template <typename real>
__host__ __device__ bool rows_are_aligned(const void *matrix, int64_t row_length) {
    return row_length % FULL_PACK<real> == 0 && reinterpret_cast<uintptr_t>(matrix) % 16 == 0;
}

// Sums over teams: runs of neighbouring threads, a power of two long. Every member gets the same
// bits, in an order that never varies. The whole block must call together, through one Teams.
class Teams {
public:
    template <typename T, int N>
    __device__ void sum(T (&values)[N], int team) {
        butterfly(values, team < WARP ? team : WARP);
        if (team <= WARP)
            return;
        // Two buffers in turn need one barrier a call: no thread can be two calls ahead of another.
        __shared__ T warp_sums[2][N][WARP];
        turn ^= 1;
        const int warp = threadIdx.x / WARP, lane = threadIdx.x % WARP, warps = team / WARP;
        UNROLL
        for (int i = 0; i < N; i++)
            if (lane == 0)
                warp_sums[turn][i][warp] = values[i];
        __syncthreads();
        UNROLL
        for (int i = 0; i < N; i++)
            values[i] = warp_sums[turn][i][(warp & -warps) + (lane & (warps - 1))];
        butterfly(values, warps);
    }

    template <typename T>
    __device__ T sum(T value, int team) {
        T values[1] = {value};
        sum(values, team);
        return values[0];
    }

private:
    template <typename T, int N>
    static __device__ void butterfly(T (&values)[N], int lanes) {
        UNROLL
        for (int distance = 1; distance < WARP; distance *= 2) {
            if (distance >= lanes)
                break;
            UNROLL
            for (int i = 0; i < N; i++)
                values[i] += __shfl_xor_sync(ALL_LANES, values[i], distance);
        }
    }

    int turn = 0;
};

// The smallest team that has a thread for each item, up to `largest`.
inline __host__ __device__ int team_for(int64_t items, int largest) {
    int team = 1;
    while (team < items && team < largest)
        team *= 2;
    return team;
}

// Some entries of a row.
struct Piece {
    int first, length;
};

// The block writes a piece of a column of sums, and the slots too if that is the last. Entry t of
// the piece is spread over parts[t], parts[t + span], and so on below `count`.
template <typename T>
__device__ void write_column(const rgd_model &model, Piece piece, const T *parts, int count,
                             int span, const double (&slots)[RGD_PASS_SLOTS], double *column) {
    const bool last = piece.first + piece.length == model.dim;
    const auto end =
        static_cast<int>(last ? rgd_column_length(&model) - piece.first : piece.length);
    const int threads = blockDim.x; // which share out the parts of a short column
    const int team = team_for(threads / team_for(end, threads), WARP), member = threadIdx.x % team;
    for (int done = 0; done < end; done += threads / team) {
        const int t = done + static_cast<int>(threadIdx.x) / team;
        double sum = 0;
        for (int i = t + member * span; i < count && t < piece.length; i += team * span)
            sum += parts[i];
        sum = Teams().sum(sum, team);
        UNROLL
        for (int slot = 0; slot < RGD_PASS_SLOTS; slot++)
            if (piece.first + t == rgd_slot(&model, static_cast<rgd_slot_name>(slot)))
                sum = slots[slot];
        if (t < end && member == 0)
            column[piece.first + t] = sum;
    }
}

// A grid that strides over its work: enough blocks to fill the card, and none that is idle.
inline int grid_for(const rgd_queue *queue, int64_t items, int64_t items_per_block,
                    int blocks_per_multiprocessor) {
    return static_cast<int>(rgd_clamp(rgd_ceil_div(items, items_per_block), 1,
                                      int64_t{queue->multiprocessors} * blocks_per_multiprocessor));
}

// Beyond 48 kB, static arrays included, a kernel must ask for its shared memory.
template <typename Kernel>
cudaError_t allow_shared(Kernel kernel, size_t bytes) {
    return bytes <= 32 << 10
               ? cudaSuccess
               : cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                      MOST_SHARED_BYTES);
}

template <typename Kernel, typename... Arguments>
cudaError_t launch_with_shared(Kernel kernel, dim3 grid, dim3 block, size_t shared_bytes,
                               cudaStream_t stream, Arguments... arguments) {
    if (const cudaError_t status = allow_shared(kernel, shared_bytes))
        return status;
    return launch(kernel, grid, block, shared_bytes, stream, arguments...);
}

// Calls `body` with a value of the working precision's type.
template <typename Body>
auto with_real(const rgd_queue *queue, Body body) {
    return queue->precision == RGD_F64 ? body(double{}) : body(float{});
}

// Calls `body` with a value of the samples' type.
template <typename Body>
auto with_sample(const rgd_queue *queue, Body body) {
    return queue->precision == RGD_BF16 ? body(rgd_bf16{}) : with_real(queue, body);
}

} // namespace
