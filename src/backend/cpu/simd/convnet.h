// The fused passes of the ConvNet. For short filters a group of LANES rows is turned on its side in
// cache; after that no stride is special, no vector has a tail, and nothing is summed across lanes.
// Patches are never copied out: overlapping ones read the same vectors.
#pragma once

#include "backend/cpu/simd/products.h"
#include "backend/cpu/simd/row_groups.h"

typedef struct {
    vector *x;     // the input length, rounded up to LANES
    vector *z;     // units by patches
    vector *w, *g; // columns by dim; each weight fills its vector
} sideways;

static inline int64_t sideways_vectors(const rgd_model *model, int64_t columns) {
    return rgd_round_up(rgd_input_length(model), LANES) + model->units * model->patches +
           2 * columns * model->dim;
}

// Turns a few patches' z into their slopes, and adds up both those and the outputs.
SPECIALISED void pool_strip(const int wide, rgd_activation activation, const vector *z,
                            vector *slopes, activated *total) {
    activated sum = {0};
    UNROLL
    for (int s = 0; s < wide; s++) {
        const activated a = rgd_activate_lanes(activation, z[s]);
        slopes[s] = a.slopes;
        sum = s == 0 ? a : (activated){sum.outputs + a.outputs, sum.slopes + a.slopes};
    }
    total->outputs += sum.outputs, total->slopes += sum.slopes;
}

enum { POOL_CHAIN = 64 }; // terms: each level of the f32 sum over patches stays short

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
    vector sums[GROUP] = {0};
    UNROLL
    for (int s = 0; s < wide; s++)
        sums[s] = c.start - (vector){0};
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
    activated total = {0};
    for (int64_t j = 0; j < model->patches; j += POOL_CHAIN * GROUP) {
        activated part = {0};
        correlate((correlation){x + j * model->stride, w,
                                rgd_min(POOL_CHAIN * GROUP, model->patches - j), model->stride,
                                model->dim, 1, bias},
                  (ending){&part, model->activation}, slopes + j);
        total.outputs += part.outputs, total.slopes += part.slopes;
    }
    return total;
}

// Given what a run's units pooled, returns each row's share of its error. Times a slope that is
// dF/dz, but the share is the same for all of a row's patches, so it can be applied after the sum
// over them.
SPECIALISED vector share_errors(const row_groups *groups, int64_t group, const activated *units,
                                lane_sums *sums) {
    const rgd_model *model = &groups->model;
    vector total = units[0].outputs;
    for (int unit = 1; unit < model->units; unit++)
        total += units[unit].outputs;
    const real patches = (real)model->patches;
    const vector shares =
        record_errors(LANES, 0, groups, group, total / patches, sums) * (1 / patches);
    for (int unit = 0; unit < model->units; unit++)
        sums[unit].slopes += units[unit].slopes * shares;
    return shares;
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
            side.w[c * dim + t] = (vector){0} + column_weights(&groups, c)[t];
            side.g[c * dim + t] = (vector){0};
        }
    int64_t offsets[LANES];
    find_offsets(LANES, &groups, offsets);

    for (int64_t group = 0; group < groups.count; group++) {
        const sample *x = groups.x + group * groups.row_length;
        turn_sideways(fetches_far(&groups), x, offsets, groups.row_length, side.x);
        for (int c = 0; c < groups.columns; c += units) {
            activated pooled[BAND];
            for (int u = 0; u < units; u++)
                pooled[u] = project_sideways(&groups.model, side.x, side.w + (c + u) * dim,
                                             column_bias(&groups, c + u), side.z + u * patches);
            const ending scaled = {.scale = share_errors(&groups, group, pooled, sums + c)};
            for (int u = 0; u < units; u++)
                correlate((correlation){side.x, side.z + u * patches, dim, 1, patches, stride},
                          scaled, side.g + (c + u) * dim);
        }
    }
    for (int c = 0; c < groups.columns; c++)
        for (int64_t t = 0; t < dim; t++)
            for (int i = 0; i < LANES; i++)
                g[c * rgd_column_length(&groups.model) + t] += side.g[c * dim + t][i];
}

// Each patch fetches half a stride of the rows that come next. The accumulation, when memory would
// lie idle, takes their first half; where fetching far, the projection takes the second.
SPECIALISED void fetch_share(const rgd_model *model, const sample *x, const int64_t *offsets,
                             int half, int64_t j) {
    const int64_t length = rgd_input_length(model);
    fetch_rows(FAR_PAYS ? SECOND_LEVEL : FIRST_LEVEL, x + length + half * length / 2, offsets,
               j * model->stride / 2, (j + 1) * model->stride / 2);
}

// As project_sideways.
SPECIALISED activated project_in_place(const row_groups *groups, const sample *x,
                                       const int64_t *offsets, int column, vector *slopes) {
    const rgd_model *model = &groups->model;
    for (int64_t j = 0; j < model->patches; j++) {
        if (fetches_far(groups))
            fetch_share(model, x, offsets, 1, j);
        project_patches((patch_list){x + j * model->stride, offsets, LANES, model->dim},
                        column_weights(groups, column), (real *)&slopes[j]);
    }
    const real bias = column_bias(groups, column);
    activated total = {0};
    for (int64_t first = 0; first < model->patches; first += POOL_CHAIN) {
        activated part = {0};
        for (int64_t j = first; j < rgd_min(first + POOL_CHAIN, model->patches); j++)
            pool_strip(1, model->activation, (vector[]){slopes[j] + bias}, slopes + j, &part);
        total.outputs += part.outputs, total.slopes += part.slopes;
    }
    return total;
}

// g += the patches of a group's rows, each times its slope and its row's share.
SPECIALISED void accumulate_in_place(const rgd_model *model, const sample *x,
                                     const int64_t *offsets, const vector *slopes, vector shares,
                                     real *g) {
    enum { ROOM = LANES + GROUP, SPARSE_FROM = 8 * LANES };
    int64_t active_offsets[ROOM];
    real r[ROOM] = {0}, active[ROOM];
    // Backwards, since what was read last is the most likely to be in cache.
    for (int64_t j = model->patches - 1; j >= 0; j--) {
        const patch_list rows = {x + j * model->stride, offsets, LANES, model->dim};
        store(r, slopes[j] * shares);
        fetch_share(model, x, offsets, 0, model->patches - 1 - j);
        if (rows.dim >= SPARSE_FROM) {
            accumulate_patches(keep_nonzero(rows, r, active_offsets, active), active, g);
            continue;
        }
        for (int first = 0; first < LANES; first += GROUP)
            accumulate_group((patch_list){rows.x, offsets + first, GROUP, rows.dim}, r + first, g);
    }
}

// Long patches that hardly overlap would not repay the turning. They are read where they lie, the
// same patch of each row of the group together, and only z is sideways.
SPECIALISED void long_filters(const row_groups groups, vector *z, real *g, lane_sums *sums) {
    const rgd_model *model = &groups.model;
    const int units = (int)model->units;
    int64_t offsets[LANES + GROUP] = {0};
    find_offsets(LANES, &groups, offsets);
    for (int64_t group = 0; group < groups.count; group++)
        for (int c = 0; c < groups.columns; c += units) {
            const sample *x = groups.x + group * groups.row_length;
            activated pooled[BAND];
            for (int u = 0; u < units; u++)
                pooled[u] = project_in_place(&groups, x, offsets, c + u, z + u * model->patches);
            const vector shares = share_errors(&groups, group, pooled, sums + c);
            for (int u = 0; u < units; u++)
                accumulate_in_place(model, x, offsets, z + u * model->patches, shares,
                                    g + (c + u) * rgd_column_length(model));
        }
}
