// The rows at many places of a shuffle. One alone is a long chain of multiplications that ends in
// an unpredictable branch, so they take each round together.
#pragma once

#include "random/shuffle.h"

constexpr int MOST_SHUFFLED = 1024;

// The order's count must be positive, and the rows are counted from its base.
static inline void find_shuffled(const rgd_shuffle *order, int64_t first, int64_t count,
                                 int64_t *rows) {
    const rgd_shuffle shuffle = *order; // which no store can alias
    int64_t walking[MOST_SHUFFLED];
    int homes[MOST_SHUFFLED];
    for (int i = 0; i < count; i++)
        walking[i] = first + i, homes[i] = i;
    while (count > 0) {
        for (int i = 0; i < count; i++)
            walking[i] = rgd_feistel(&shuffle, walking[i]);
        int left = 0;
        for (int i = 0; i < count; i++) {
            rows[homes[i]] = walking[left] = walking[i], homes[left] = homes[i];
            left += walking[left] >= shuffle.count;
        }
        count = left;
    }
}
