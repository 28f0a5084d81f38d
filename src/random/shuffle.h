// A random order of rows that takes no memory: a Feistel network on the smallest square power of
// two that holds them, applied again until the result is a row.
#pragma once

#include "base/portable.h"

typedef struct {
    int64_t count; // 0 leaves the order alone
    int64_t base;  // added to every row
    int half_bits;
    uint32_t keys[4];
} rgd_shuffle;

// Chris Wellons's lowbias32 integer hash.
RGD_SHARED uint32_t rgd_mix(uint32_t x) {
    x = (x ^ x >> 16) * 0x7feb352dU;
    x = (x ^ x >> 15) * 0x846ca68bU;
    return x ^ x >> 16;
}

RGD_SHARED int64_t rgd_feistel(const rgd_shuffle *shuffle, int64_t place) {
    const uint32_t mask = (1U << shuffle->half_bits) - 1;
    uint32_t high = (uint32_t)((uint64_t)place >> shuffle->half_bits), low = (uint32_t)place & mask;
    UNROLL
    for (uint32_t round = 0; round < 4; round++) {
        high ^= rgd_mix(low + shuffle->keys[round]) & mask;
        low ^= rgd_mix(high ^ ~shuffle->keys[round]) & mask;
    }
    return (int64_t)high << shuffle->half_bits | low;
}

// The row that comes at `place`.
RGD_SHARED int64_t rgd_shuffled(const rgd_shuffle *shuffle, int64_t place) {
    if (shuffle->count == 0)
        return place;
    do
        place = rgd_feistel(shuffle, place);
    while (place >= shuffle->count);
    return shuffle->base + place;
}
