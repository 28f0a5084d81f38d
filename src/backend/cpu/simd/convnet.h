// The fused passes of the ConvNet. For short filters a group of LANES rows is turned on its side in
// cache; after that no stride is special, no vector has a tail, and nothing is summed across lanes.
// Patches are never copied out: overlapping ones read the same vectors.
#pragma once

#include "backend/cpu/simd/products.h"
#include "backend/cpu/simd/row_groups.h"

typedef struct {
    vector *x;     // the input length, rounded up to LANES
    vector *z;     // patches
    vector *w, *g; // columns by dim; each weight fills its vector
} sideways;

static inline int64_t sideways_vectors(const rgd_model *model, int64_t columns) {
    return rgd_round_up(rgd_input_length(model), LANES) + model->patches + 2 * columns * model->dim;
}

SPECIALISED void turn_sideways(const sample *x, const int64_t *offsets, int64_t length,
                               vector *to) {
    for (int64_t t = 0; t < length; t += LANES) {
        vector square[LANES];
        UNROLL
        for (int i = 0; i < LANES; i++)
            square[i] = load_samples(x + offsets[i] + t);
        transpose(square, to + t);
    }
}

// Both products are out[i] = sum over n of factors[n] x[i out_step + n in_step].
typedef struct {
    const vector *x, *factors;
    int64_t outputs, out_step, terms, in_step;
} correlation;

// `wide` outputs; with a scale, it adds that multiple of them. Narrow strips split their terms, to
// keep about GROUP independent sums going.
SPECIALISED void correlate_strip(const int wide, const vector *scale, correlation c, vector *out) {
    const int deep = GROUP / wide;
    vector sums[GROUP] = {0};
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
    UNROLL
    for (int s = 0; s < wide; s++) {
        if (scale)
            sums[s] = out[s] + *scale * sums[s];
        out[s] = sums[s];
    }
}

SPECIALISED void correlate(const vector *scale, correlation c, vector *out) {
    for (; c.outputs >= GROUP; c.outputs -= GROUP, c.x += GROUP * c.out_step, out += GROUP)
        correlate_strip(GROUP, scale, c, out);
    UNROLL
    for (int wide = 1; wide < GROUP; wide++)
        if (c.outputs == wide)
            correlate_strip(wide, scale, c, out);
}

// Turns a group's z into relu'(z), and returns each row's share of its error. Their product is
// dF/dz, but the share is the same for all of a row's patches, so it can be applied after the sum
// over them.
SPECIALISED vector pool(const row_groups *groups, int64_t group, real bias, vector *z,
                        lane_sums *sums) {
    enum { POOL_CHAIN = 128 }; // each of the two levels of the f32 sum stays short
    const int64_t patches = groups->model.patches;
    vector total = {0}, slopes = {0};
    for (int64_t first = 0; first < patches; first += POOL_CHAIN) {
        const int64_t end = rgd_min(first + POOL_CHAIN, patches);
        vector outputs[2] = {0}, gates[2] = {0};
        for (int64_t j = first; j < end; j += 2) {
            UNROLL
            for (int i = 0; i < 2; i++)
                if (i == 0 || j + 1 < end) {
                    const vector input = z[j + i] + bias;
                    z[j + i] = rgd_backpropagate_lanes(input, (vector){0} + 1);
                    outputs[i] += rgd_activate_lanes(input);
                    gates[i] += z[j + i];
                }
        }
        total += outputs[0] + outputs[1];
        slopes += gates[0] + gates[1];
    }
    const vector shares =
        record_errors(LANES, 0, groups, group, total / (real)patches, sums) * (1 / (real)patches);
    sums->slopes += slopes * shares;
    return shares;
}

// Adds to the gradient columns g, and to a lane_sums for each column.
SPECIALISED void short_filters(const row_groups groups, vector *memory, real *g, lane_sums *sums) {
    const int64_t dim = groups.model.dim, patches = groups.model.patches,
                  stride = groups.model.stride;
    sideways side = {.x = memory, .z = memory + rgd_round_up(groups.row_length, LANES)};
    side.w = side.z + patches;
    side.g = side.w + groups.columns * dim;
    for (int c = 0; c < groups.columns; c++)
        for (int64_t t = 0; t < dim; t++) {
            side.w[c * dim + t] = (vector){0} + column_weights(&groups, c)[t];
            side.g[c * dim + t] = (vector){0};
        }
    int64_t offsets[LANES];
    find_offsets(LANES, &groups, offsets);

    for (int64_t group = 0; group < groups.count; group++) {
        const sample *x = groups.x + group * groups.row_length;
        turn_sideways(x, offsets, groups.row_length, side.x);
        for (int c = 0; c < groups.columns; c++) {
            correlate(NULL, (correlation){side.x, side.w + c * dim, patches, stride, dim, 1},
                      side.z);
            const vector shares = pool(&groups, group, column_bias(&groups, c), side.z, &sums[c]);
            correlate(&shares, (correlation){side.x, side.z, dim, 1, patches, stride},
                      side.g + c * dim);
        }
    }
    for (int c = 0; c < groups.columns; c++)
        for (int64_t t = 0; t < dim; t++)
            for (int i = 0; i < LANES; i++)
                g[c * rgd_column_length(&groups.model) + t] += side.g[c * dim + t][i];
}

// Long patches that hardly overlap would not repay the turning. They are read where they lie, the
// same patch of each row of the group together, and only z is sideways.
SPECIALISED void long_filters(const row_groups groups, vector *z, real *g, lane_sums *sums) {
    enum { ROOM = LANES + GROUP, SPARSE_FROM = 8 * LANES };
    const int64_t dim = groups.model.dim, patches = groups.model.patches,
                  stride = groups.model.stride;
    int64_t offsets[ROOM] = {0}, active_offsets[ROOM];
    real r[ROOM] = {0}, active[ROOM];
    find_offsets(LANES, &groups, offsets);
    for (int64_t group = 0; group < groups.count; group++)
        for (int c = 0; c < groups.columns; c++) {
            const sample *x = groups.x + group * groups.row_length;
            real *gradient = g + c * rgd_column_length(&groups.model);
            for (int64_t j = 0; j < patches; j++)
                project_patches((patch_list){x + j * stride, offsets, LANES, dim},
                                column_weights(&groups, c), (real *)&z[j]);
            const vector shares = pool(&groups, group, column_bias(&groups, c), z, &sums[c]);
            // Backwards, since what was read last is the most likely to be in cache.
            for (int64_t j = patches - 1; j >= 0; j--) {
                const patch_list rows = {x + j * stride, offsets, LANES, dim};
                store(r, z[j] * shares);
                if (dim >= SPARSE_FROM) {
                    accumulate_patches(keep_nonzero(rows, r, active_offsets, active), active,
                                       gradient);
                    continue;
                }
                for (int first = 0; first < LANES; first += GROUP)
                    accumulate_group((patch_list){rows.x, offsets + first, GROUP, dim}, r + first,
                                     gradient);
            }
        }
}
