#include "emulator/grid.h"

#include "emulator/fault.h"
#include "emulator/fiber.h"

#include <algorithm>
#include <array>
#include <deque>
#include <numeric>
#include <random>
#include <vector>

// Placed by static_shared.ld.
extern "C" volatile std::uint64_t emulated_shared_begin[], emulated_shared_end[];

namespace emulator {
namespace {

constexpr std::uint64_t undefined_word = 0x0101010101010101U * undefined_byte;

enum class State { runnable, waiting_for_warp, waiting_for_block, waiting_for_grid, returned };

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

// Trades the __shared__ variables for those that a waiting block has put by.
__attribute__((no_sanitize("address", "undefined"))) void swap_static_shared(std::uint64_t *other) {
    for (volatile std::uint64_t *word = emulated_shared_begin; word != emulated_shared_end;
         ++word) {
        const std::uint64_t mine = *word;
        *word = *other;
        *other++ = mine;
    }
}

// A block that has started, and has not yet ended.
struct Block {
    Thread *threads;
    uint3 index;
    std::vector<unsigned char> dynamic_shared;
    std::vector<std::uint64_t> static_shared; // While it waits for other blocks.
};

// Fibers are dear to make, so those of each resident block serve again.
Thread *threads_of_resident(std::size_t place) {
    static auto *const all = new std::deque<std::array<Thread, max_block_threads>>;
    all->resize(std::max(all->size(), place + 1));
    return (*all)[place].data();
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
    explicit Scheduler(const Grid &grid)
        : grid_(grid), thread_count_(volume(grid.threads)), random_(grid.shuffle_seed) {}

    void run_grid() {
        reset_static_shared();
        std::vector<Block> waiting;
        for (const std::size_t rank : turns(volume(grid_.blocks))) {
            Block block = start_block(rank, threads_of_resident(waiting.size()));
            if (!resume(block))
                waiting.push_back(std::move(block));
        }
        constexpr int most_rounds = 1 << 14; // Far more than any test's blocks meet.
        for (int round = 0; !waiting.empty(); ++round) {
            if (round == most_rounds)
                fault("deadlock: blocks wait for each other without end");
            std::erase_if(waiting, [&](Block &block) { return resume(block); });
        }
    }

private:
    std::vector<std::size_t> turns(std::size_t count) {
        std::vector<std::size_t> ranks(count);
        std::ranges::iota(ranks, 0);
        if (grid_.order == Order::backward)
            std::ranges::reverse(ranks);
        if (grid_.order == Order::shuffled)
            std::shuffle(ranks.begin(), ranks.end(), random_);
        return ranks;
    }

    Block start_block(std::size_t rank, Thread *threads) const {
        for (std::size_t thread = 0; thread < thread_count_; ++thread) {
            threads[thread].index = coordinates(thread, grid_.threads);
            threads[thread].state = State::waiting_for_grid;
        }
        return {threads,
                coordinates(rank, grid_.blocks),
                std::vector<unsigned char>(grid_.dynamic_shared_bytes, undefined_byte),
                {}};
    }

    // True if the block ends, and false if it must wait for others.
    bool resume(Block &block) {
        view = {{}, block.index, grid_.threads, grid_.blocks, 0, block.dynamic_shared.data()};
        threads_ = block.threads;
        if (!block.static_shared.empty())
            swap_static_shared(block.static_shared.data());
        if (run_block()) {
            if (reset_static_shared() + block.dynamic_shared.size() > grid_.shared_limit)
                fault("static and dynamic shared memory together exceed the kernel's limit");
            return true;
        }
        if (!grid_.together)
            fault("a block waits for others that may not be running");
        // NOLINTNEXTLINE(clang-analyzer-security.PointerSub): they bound one section
        block.static_shared.resize(emulated_shared_end - emulated_shared_begin, undefined_word);
        swap_static_shared(block.static_shared.data());
        return false;
    }

    static bool waits_for_grid(const Thread &thread) {
        return thread.state == State::waiting_for_grid;
    }

    // Each warp runs as far ahead of the others as it may, which is what exposes races.
    bool run_block() {
        for (Thread *thread = threads_; thread != threads_ + thread_count_; ++thread)
            if (waits_for_grid(*thread))
                thread->state = State::runnable;
        do {
            const std::vector<std::size_t> lanes = turns(warp_size);
            for (const std::size_t warp : turns((thread_count_ + warp_size - 1) / warp_size))
                run_warp(threads_ + warp * warp_size, lanes);
            if (std::any_of(threads_, threads_ + thread_count_, waits_for_grid))
                return false;
        } while (release_block());
        return true;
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
        } while (std::none_of(warp, warp + warp_size, waits_for_grid) && release_warp(warp));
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
    Thread *threads_ = nullptr; // Of the running block.
    std::size_t thread_count_;
    std::mt19937 random_;
};

} // namespace

void run(const Grid &grid) {
    running_grid = &grid;
    Scheduler(grid).run_grid();
}

const ThreadView &this_thread() {
    return view;
}

void wait_for_block(int line) {
    running_thread->barrier_line = line;
    pause_as(State::waiting_for_block);
}

void wait_for_other_blocks() {
    pause_as(State::waiting_for_grid);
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
