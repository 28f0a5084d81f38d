// Runs the threads of a kernel, one at a time, each on a fiber of its own.
#pragma once

#include "emulator/control.h"

#include <vector_types.h>

#include <cstddef>
#include <cstdint>
#include <functional>

namespace emulator {

constexpr unsigned warp_size = 32;
constexpr unsigned max_block_threads = 1024;

struct Grid {
    dim3 blocks;
    dim3 threads;
    std::size_t dynamic_shared_bytes;
    std::size_t shared_limit; // On static and dynamic shared memory together.
    bool together;            // The blocks are all resident, and may wait for each other.
    Order order;
    unsigned shuffle_seed;
    std::function<void()> kernel;
};

void run(const Grid &grid);

// What the running thread sees.
struct ThreadView {
    uint3 thread_index;
    uint3 block_index;
    dim3 block_size;
    dim3 grid_size;
    unsigned lane;
    void *dynamic_shared;
};

const ThreadView &this_thread();

// Both wait for the threads that have not returned. The line tells one barrier from another.
void wait_for_block(int line);
std::uint64_t exchange_in_warp(unsigned mask, std::uint64_t offer, unsigned source_lane);

void wait_for_other_blocks();

} // namespace emulator
