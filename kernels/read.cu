// A bare read of memory: the ceiling that benchmarks hold a pass against.
#include "common.cuh"

namespace {

constexpr int THREADS = 256, IN_FLIGHT = 8;

__global__ void __launch_bounds__(THREADS, 4)
    read_packs(const unsigned *words, int64_t packs, unsigned *sink) {
    constexpr int64_t BLOCK_PACKS = int64_t{THREADS} * IN_FLIGHT;
    unsigned seen = 0;
    for (int64_t first = blockIdx.x * BLOCK_PACKS + threadIdx.x; first < packs;
         first += gridDim.x * BLOCK_PACKS) {
        Pack<unsigned, 4> loaded[IN_FLIGHT] = {};
        UNROLL
        for (int i = 0; i < IN_FLIGHT; i++)
            if (first + i * THREADS < packs)
                loaded[i] = load_pack<4>(words + 4 * (first + i * THREADS));
        UNROLL
        for (const auto &pack : loaded)
            seen ^= pack.at[0] ^ pack.at[1] ^ pack.at[2] ^ pack.at[3];
    }
    if (seen == 0x5eed5eed) // any value will do: it only keeps the loads alive
        *sink = seen;
}

} // namespace

cudaError_t rgd_launch_read(const rgd_queue *queue, const void *memory, int64_t bytes,
                            int blocks_per_multiprocessor, unsigned *sink) {
    const int64_t packs = bytes / 16;
    return launch(read_packs,
                  grid_for(queue, packs, THREADS * IN_FLIGHT, blocks_per_multiprocessor), THREADS,
                  0, queue->stream, static_cast<const unsigned *>(memory), packs, sink);
}
