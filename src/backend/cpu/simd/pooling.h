// A ConvNet's mean over its patches, with a row in each lane.
#pragma once

#include "backend/cpu/simd/row_groups.h"

// Turns a few patches' z into their slopes, and adds up both those and the outputs.
SPECIALISED void pool_strip(const int wide, rgd_activation activation, const vector *z,
                            vector *slopes, activated *total) {
    activated sum = {};
    UNROLL
    for (int s = 0; s < wide; s++) {
        const activated a = rgd_activate_lanes(activation, z[s]);
        slopes[s] = a.slopes;
        sum = s == 0 ? a : (activated){sum.outputs + a.outputs, sum.slopes + a.slopes};
    }
    total->outputs += sum.outputs, total->slopes += sum.slopes;
}

constexpr int POOL_CHAIN = 64; // terms: each level of the f32 sum over patches stays short

// Given what a run's units pooled, returns each row's share of its error. Times a slope that is
// dF/dz, but the share is the same for all of a row's patches, so it can be applied after the sum
// over them.
SPECIALISED vector share_errors(const int rows, const row_groups *groups, int64_t group,
                                const activated *units, lane_sums *sums) {
    const rgd_model *model = &groups->model;
    vector total = {};
    for (int unit = 0; unit < model->units; unit++)
        total += units[unit].outputs;
    const real patches = (real)model->patches;
    const vector shares =
        count_errors(total / patches, gather_labels(rows, 0, groups, group), sums) * (1 / patches);
    for (int unit = 0; unit < model->units; unit++)
        sums[unit].slopes += units[unit].slopes * shares;
    return shares;
}
