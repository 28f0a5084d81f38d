// Sums over a crew: the blocks along x, which share each row and must all be running at once. They
// meet in device memory, which every card can do, with more members than a cluster may have.
#pragma once

#include "common.cuh"

#include <cstring>

namespace {

// Each word of mail is 32 bits of a value beside the number of its round. The two arrive together,
// so no fence is needed, and the loads that are in flight stay in flight.
using Letter = unsigned long long;

class Crew {
public:
    // The mailbox starts as zeros.
    explicit __device__ Crew(Letter *zeros) : mailbox(zeros) {}

    // Takes the block's own sums, in every thread. Every member gets the same bits.
    template <typename T, int N>
    __device__ void sum(T (&values)[N], Teams &teams) {
        constexpr int LETTERS = N * sizeof(T) / sizeof(uint32_t);
        // Two rounds in turn are enough: no block can be two rounds ahead of another.
        static_assert(2 * sizeof(Letter) * LETTERS <= RGD_MAILBOX_BYTES);
        round++;
        volatile Letter *mail = mailbox + (2 * blockIdx.y + round % 2) * gridDim.x * LETTERS;
        uint32_t bits[LETTERS];
        memcpy(bits, values, sizeof bits);
        UNROLL
        for (int i = 0; i < LETTERS; i++)
            if (threadIdx.x == 0)
                mail[blockIdx.x * LETTERS + i] = Letter{round} << 32 | bits[i];
        UNROLL
        for (int i = 0; i < LETTERS; i++)
            bits[i] = threadIdx.x < gridDim.x ? await(mail + threadIdx.x * LETTERS + i) : 0;
        memcpy(values, bits, sizeof bits);
        teams.sum(values, blockDim.x);
    }

private:
    __device__ uint32_t await(const volatile Letter *place) const {
        for (;; __nanosleep(0))
            if (const Letter letter = *place; letter >> 32 == round)
                return static_cast<uint32_t>(letter);
    }

    Letter *const mailbox;
    uint32_t round = 0;
};

} // namespace
