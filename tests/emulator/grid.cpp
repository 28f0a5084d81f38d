#include "emulator/grid.h"

#include "emulator/fault.h"
#include "emulator/fiber.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <random>
#include <vector>

// Placed by static_shared.ld.
extern "C" volatile std::uint64_t emulated_shared_begin[], emulated_shared_end[];

namespace emulator {
namespace {

constexpr std::uint64_t undefined_word = 0x0101010101010101U * undefined_byte;

enum class State { runnable, waiting_for_warp, waiting_for_block, returned };

void run_kernel_once();

struct Thread {
    Fiber fiber{run_kernel_once};
    State state = State::returned;
    uint3 index{};
    int barrier_line = 0;
    unsigned source_lane = 0;
    std::uint64_t offer = 0;
    std::uint64_t received = 0;
};

const Grid *running_grid;
Thread *running_thread;
ThreadView view;

void pause_as(State state) {
    running_thread->state = state;
    running_thread->fiber.pause();
}

void run_kernel_once() {
    running_grid->kernel();
    pause_as(State::returned);
}

// Refills the __shared__ variables with NaN, and returns the bytes (in whole words) written since
// the last time. ASan's red zones lie between the variables.
__attribute__((no_sanitize("address", "undefined"))) std::size_t reset_static_shared() {
    std::size_t written_words = 0;
    for (volatile std::uint64_t *word = emulated_shared_begin; word != emulated_shared_end; ++word)
        if (*word != undefined_word) {
            *word = undefined_word;
            ++written_words;
        }
    return written_words * sizeof(std::uint64_t);
}

std::size_t volume(dim3 size) {
    return std::size_t{size.x} * size.y * size.z;
}

uint3 coordinates(std::size_t rank, dim3 size) {
    return {static_cast<unsigned>(rank % size.x), static_cast<unsigned>(rank / size.x % size.y),
            static_cast<unsigned>(rank / size.x / size.y)};
}

// Gives out turns in the grid's order.
class Scheduler {
public:
    Scheduler(const Grid &grid, Thread *threads)
        : grid_(grid), threads_(threads), thread_count_(volume(grid.threads)),
          random_(grid.shuffle_seed) {}

    void run_grid() {
        std::vector<unsigned char> dynamic_shared(grid_.dynamic_shared_bytes);
        view = {{}, {}, grid_.threads, grid_.blocks, 0, dynamic_shared.data()};
        for (std::size_t rank = 0; rank < thread_count_; ++rank)
            threads_[rank].index = coordinates(rank, grid_.threads);

        reset_static_shared();
        for (const std::size_t block : turns(volume(grid_.blocks))) {
            view.block_index = coordinates(block, grid_.blocks);
            std::fill(dynamic_shared.begin(), dynamic_shared.end(), undefined_byte);
            run_block();
            if (reset_static_shared() + dynamic_shared.size() > grid_.shared_limit)
                fault("static and dynamic shared memory together exceed the kernel's limit");
        }
    }

private:
    std::vector<std::size_t> turns(std::size_t count) {
        std::vector<std::size_t> ranks(count);
        std::iota(ranks.begin(), ranks.end(), 0);
        if (grid_.order == Order::backward)
            std::reverse(ranks.begin(), ranks.end());
        if (grid_.order == Order::shuffled)
            std::shuffle(ranks.begin(), ranks.end(), random_);
        return ranks;
    }

    // Each warp runs as far ahead of the others as it may, which is what exposes races.
    void run_block() {
        for (std::size_t rank = 0; rank < thread_count_; ++rank)
            threads_[rank].state = State::runnable;
        do {
            const std::vector<std::size_t> lanes = turns(warp_size);
            for (const std::size_t warp : turns((thread_count_ + warp_size - 1) / warp_size))
                run_warp(threads_ + warp * warp_size, lanes);
        } while (release_block());
    }

    // Lanes beyond the end of the block count as returned.
    static void run_warp(Thread *warp, const std::vector<std::size_t> &lanes) {
        do {
            for (const std::size_t lane : lanes)
                if (warp[lane].state == State::runnable) {
                    running_thread = &warp[lane];
                    view.thread_index = running_thread->index;
                    view.lane = static_cast<unsigned>(lane);
                    running_thread->fiber.resume();
                }
        } while (release_warp(warp));
    }

    static bool release_warp(Thread *warp) {
        bool released = false;
        bool held_by_block = false;
        for (Thread *thread = warp; thread != warp + warp_size; ++thread) {
            held_by_block |= thread->state == State::waiting_for_block;
            if (thread->state == State::waiting_for_warp) {
                const Thread &source = warp[thread->source_lane];
                thread->received = source.state == State::returned ? undefined_word : source.offer;
                thread->state = State::runnable;
                released = true;
            }
        }
        if (released && held_by_block)
            fault("deadlock: some lanes wait for their warp, others at __syncthreads");
        return released;
    }

    bool release_block() {
        const Thread *previous = nullptr;
        for (Thread *thread = threads_; thread != threads_ + thread_count_; ++thread)
            if (thread->state == State::waiting_for_block) {
                if (previous && previous->barrier_line != thread->barrier_line)
                    fault("deadlock: threads wait at different calls of __syncthreads");
                thread->state = State::runnable;
                previous = thread;
            }
        return previous != nullptr;
    }

    const Grid &grid_;
    Thread *threads_;
    std::size_t thread_count_;
    std::mt19937 random_;
};

} // namespace

void run(const Grid &grid) {
    static std::array<Thread, max_block_threads> threads;
    running_grid = &grid;
    Scheduler(grid, threads.data()).run_grid();
}

const ThreadView &this_thread() {
    return view;
}

void wait_for_block(int line) {
    running_thread->barrier_line = line;
    pause_as(State::waiting_for_block);
}

std::uint64_t exchange_in_warp(unsigned mask, std::uint64_t offer, unsigned source_lane) {
    if (mask != ~0U)
        fault("only the full warp mask is emulated");
    running_thread->offer = offer;
    running_thread->source_lane = source_lane;
    pause_as(State::waiting_for_warp);
    return running_thread->received;
}

} // namespace emulator
