// The fused pass of one ReLU filter of a few taps at stride 1. A vector holds neighbouring patches
// of a row, so nothing is transposed. A row's error is one factor for all of its active patches,
// so those are summed before it is known.
#pragma once

#include "backend/cpu/simd/pooling.h"

constexpr int MOST_TAPS = REGISTERS > 16 ? 4 : 3;
// The fewest that repay the summing of each row's lanes; twice as many without masked adds.
constexpr int PATCHES_PER_TAP = REGISTERS > 16 && sizeof(real) == sizeof(float) ? 8 : 16;
constexpr int SLIDING_ROWS = REGISTERS / 16; // at once, so that their chains of sums overlap

typedef struct {
    vector w[MOST_TAPS], bias;
    lane_mask last; // the lanes of a row's last vector that are patches
} sliding_filter;

// Over the active patches of each row of a group: their outputs, their count, and their entries.
typedef struct {
    vector outputs[GROUP], slopes[GROUP], taps[MOST_TAPS][GROUP];
} active_sums;

// Adds in the lanes where z is positive or NaN. A masked add takes one instruction for two.
SPECIALISED void add_if_active(vector z, vector term, vector *sum) {
#ifdef __AVX512F__
    const __m256 single = (__m256)*sum;
    if (sizeof(real) == sizeof(float)) {
        *sum = (vector)_mm256_mask_add_ps(
            single, _mm256_cmp_ps_mask((__m256)z, (__m256){}, _CMP_NLE_UQ), single, (__m256)term);
        return;
    }
#endif
    *sum += (vector)(~(z <= 0) & (lane_mask)term);
}

SPECIALISED void slide_vector(const int taps, const bool last, const sliding_filter *filter,
                              const sample *x, const int row, active_sums *sums) {
    vector entries[MOST_TAPS], z = filter->bias;
    UNROLL
    for (int t = 0; t < taps; t++) {
        entries[t] = in_register(load_samples(x + t));
        z += filter->w[t] * entries[t];
    }
    if (last)
        z = (vector)((lane_mask)z & filter->last);
    add_if_active(z, z, &sums->outputs[row]);
    add_if_active(z, (vector){} + 1, &sums->slopes[row]);
    UNROLL
    for (int t = 0; t < taps; t++)
        add_if_active(z, entries[t], &sums->taps[t][row]);
}

SPECIALISED void slide_along(const int taps, const row_groups *groups, const sliding_filter *filter,
                             const sample *x, const int first, active_sums *sums) {
    const int64_t apart = groups->stretch * groups->row_length;
    int64_t j = 0;
    for (; j + LANES < groups->model.patches; j += LANES) {
        UNROLL
        for (int row = first; row < first + SLIDING_ROWS; row++) {
            if (fetches_far(groups))
                fetch(SECOND_LEVEL, x + row * apart + j + FAR);
            slide_vector(taps, false, filter, x + row * apart + j, row, sums);
        }
    }
    UNROLL
    for (int row = first; row < first + SLIDING_ROWS; row++)
        slide_vector(taps, true, filter, x + row * apart + j, row, sums);
}

SPECIALISED void slide_groups(const int taps, const row_groups *groups, real *g, lane_sums *lanes) {
    sliding_filter filter = {.bias = (vector){} + column_bias(groups, 0)};
    for (int t = 0; t < taps; t++)
        filter.w[t] = (vector){} + groups->weights[t];
    for (int l = 0; l <= (groups->model.patches - 1) % LANES; l++)
        filter.last[l] = -1;
    vector gradient[MOST_TAPS] = {};
    for (int64_t group = 0; group < groups->count; group++) {
        active_sums sums = {};
        UNROLL
        for (int first = 0; first < LANES; first += SLIDING_ROWS)
            slide_along(taps, groups, &filter, groups->x + group * groups->row_length, first,
                        &sums);
        real outputs[GROUP], slopes[GROUP], shares[LANES];
        sum_lanes(sums.outputs, outputs);
        sum_lanes(sums.slopes, slopes);
        store(shares,
              share_errors(LANES, groups, group, &(activated){load(outputs), load(slopes)}, lanes));
        UNROLL
        for (int t = 0; t < taps; t++) {
            vector sum = {};
            UNROLL
            for (int row = 0; row < LANES; row++)
                sum += shares[row] * sums.taps[t][row];
            gradient[t] += sum;
        }
    }
    for (int t = 0; t < taps; t++)
        for (int l = 0; l < LANES; l++)
            g[t] += gradient[t][l];
}

// Adds to the gradient g, and to its lane_sums.
SPECIALISED void sliding_filters(const row_groups groups, real *g, lane_sums *lanes) {
    UNROLL
    for (int taps = 1; taps <= MOST_TAPS; taps++)
        if (groups.model.dim == taps)
            slide_groups(taps, &groups, g, lanes);
}
