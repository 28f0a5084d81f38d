// What a test can ask of the emulated GPU.
//
// Calls that CUDA rejects return CUDA's error. What a GPU would answer with a fault, a hang or
// garbage ends the process with a message.
#pragma once

#include <cstddef>

namespace emulator {

enum class Order { forward, backward, shuffled };

// The order in which the blocks, warps and lanes of later launches take turns. A kernel without
// races gives the same bits in all three. The shuffles repeat after each call of this function.
void set_thread_order(Order order);

// Makes the n-th call from now fail, once: 1 is the next call and 0 disarms. A call that releases
// something reports the error but still releases it.
void fail_call(std::size_t n);

// Runtime calls, cuBLAS calls and launches so far, except those that only describe an error.
std::size_t call_count();

// Calls of cudaStreamSynchronize so far.
std::size_t synchronisation_count();

// Kernel launches accepted so far; cuBLAS calls are not among them.
std::size_t launch_count();

// Results of cudaMalloc not yet freed. Leaked streams and handles are left to LeakSanitizer.
std::size_t live_allocations();

} // namespace emulator
