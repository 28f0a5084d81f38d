// The ConvNet's fused pass for short or overlapping patches. A group of LANES rows is turned on its
// side in cache; after that no stride is special, no vector has a tail, and nothing is summed
// across lanes. Patches are never copied out: overlapping ones read the same vectors.
#pragma once

#include "backend/cpu/simd/pooling.h"

typedef struct {
    vector *x;     // the input length, rounded up to LANES
    vector *z;     // units by patches
    vector *w, *g; // columns by dim; each weight fills its vector
} sideways;

static inline int64_t sideways_vectors(const rgd_model *model, int64_t columns) {
    return rgd_round_up(rgd_input_length(model), LANES) + model->units * model->patches +
           2 * columns * model->dim;
}

// Both products are out[i] = start + the sum over n of factors[n] x[i out_step + n in_step].
typedef struct {
    const vector *x, *factors;
    int64_t outputs, out_step, terms, in_step;
    real start;
} correlation;

// What becomes of the outputs: they are pooled, or else a multiple of them is added.
typedef struct {
    activated *pooled;
    rgd_activation activation;
    vector scale;
} ending;

// `wide` outputs. Narrow strips split their terms, to keep about GROUP independent sums going.
SPECIALISED void correlate_strip(const int wide, correlation c, ending end, vector *out) {
    const int deep = GROUP / wide;
    vector sums[GROUP] = {};
    UNROLL
    for (int s = 0; s < wide; s++)
        sums[s] = c.start - (vector){};
    int64_t n = 0;
    for (; n + deep <= c.terms; n += deep) {
        UNROLL
        for (int s = 0; s < deep * wide; s++)
            sums[s] +=
                c.factors[n + s / wide] * c.x[s % wide * c.out_step + (n + s / wide) * c.in_step];
    }
    for (; deep > 1 && n < c.terms; n++) {
        UNROLL
        for (int s = 0; s < wide; s++)
            sums[s] += c.factors[n] * c.x[s * c.out_step + n * c.in_step];
    }
    merge_strip(wide, sums);
    if (end.pooled) {
        pool_strip(wide, end.activation, sums, out, end.pooled);
        return;
    }
    UNROLL
    for (int s = 0; s < wide; s++)
        out[s] += end.scale * sums[s];
}

SPECIALISED void correlate(correlation c, ending end, vector *out) {
    for (; c.outputs >= GROUP; c.outputs -= GROUP, c.x += GROUP * c.out_step, out += GROUP)
        correlate_strip(GROUP, c, end, out);
    UNROLL
    for (int wide = 1; wide < GROUP; wide++)
        if (c.outputs == wide)
            correlate_strip(wide, c, end, out);
}

// Stores one unit's slopes, and returns the sums of those and of its outputs over the patches.
SPECIALISED activated project_sideways(const rgd_model *model, const vector *x, const vector *w,
                                       real bias, vector *slopes) {
    activated total = {};
    for (int64_t j = 0; j < model->patches; j += POOL_CHAIN * GROUP) {
        activated part = {};
        correlate((correlation){x + j * model->stride, w,
                                rgd_min(POOL_CHAIN * GROUP, model->patches - j), model->stride,
                                model->dim, 1, bias},
                  (ending){&part, model->activation}, slopes + j);
        total.outputs += part.outputs, total.slopes += part.slopes;
    }
    return total;
}

// Adds to the gradient columns g, and to a lane_sums for each column.
SPECIALISED void short_filters(const row_groups groups, vector *memory, real *g, lane_sums *sums) {
    const int64_t dim = groups.model.dim, patches = groups.model.patches,
                  stride = groups.model.stride;
    sideways side = {.x = memory, .z = memory + rgd_round_up(groups.row_length, LANES)};
    const int units = (int)groups.model.units;
    side.w = side.z + units * patches;
    side.g = side.w + groups.columns * dim;
    for (int c = 0; c < groups.columns; c++)
        for (int64_t t = 0; t < dim; t++) {
            side.w[c * dim + t] = (vector){} + column_weights(&groups, c)[t];
            side.g[c * dim + t] = (vector){};
        }
    int64_t offsets[LANES];
    find_offsets(LANES, &groups, offsets);

    for (int64_t group = 0; group < groups.count; group++) {
        const sample *x = groups.x + group * groups.row_length;
        turn_sideways(fetches_far(&groups), x, offsets, groups.row_length, 1, side.x);
        for (int c = 0; c < groups.columns; c += units) {
            activated pooled[BAND];
            for (int u = 0; u < units; u++)
                pooled[u] = project_sideways(&groups.model, side.x, side.w + (c + u) * dim,
                                             column_bias(&groups, c + u), side.z + u * patches);
            const ending scaled = {.scale = share_errors(LANES, &groups, group, pooled, sums + c)};
            for (int u = 0; u < units; u++)
                correlate((correlation){side.x, side.z + u * patches, dim, 1, patches, stride},
                          scaled, side.g + (c + u) * dim);
        }
    }
    add_across_lanes(&groups, side.g, g);
}
