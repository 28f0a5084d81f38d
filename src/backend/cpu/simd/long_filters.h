// The ConvNet's fused pass for long patches that hardly overlap, which are read where they lie. One
// loop projects a patch of each row of a group, and accumulates a patch of the group before.
#pragma once

#include "backend/cpu/simd/both_products.h"
#include "backend/cpu/simd/pooling.h"

// Each row has a lane. With few registers, a brief patch cannot repay fetching six rows' addresses.
constexpr int FILTER_ROWS = LANES < 6 ? LANES : 6;
constexpr int BRIEF_FILTER_ROWS = LANES < PAIRED_ROWS ? LANES : PAIRED_ROWS;

// One unit on one group. A patch's residuals are its slopes times the shares.
typedef struct {
    const sample *x;
    int column;
    vector *slopes;
    vector shares;
} unit_group;

static inline int64_t in_place_vectors(const rgd_model *model) {
    return 2 * model->units * model->patches;
}

SPECIALISED unit_group later_unit(unit_group first, int unit, int64_t patches) {
    return (unit_group){first.x, first.column + unit, first.slopes + unit * patches, first.shares};
}

// Returns X w, with 0 in the idle lanes. Brief patches are not worth listing to skip some.
SPECIALISED vector take_patch(const int rows, const bool brief, piece whole, backlog due) {
    const loop_shape shape = {rows, 1, .patches = true};
    real dots[MOST_DOTS];
    if (brief) {
        both_products(shape, whole, due, dots);
        return load(dots);
    }
    active_rows active;
    list_active(rows, due.x, due.offsets, due.residuals[0], due.residuals[0], &active);
    double totals[MOST_DOTS] = {};
    for (int64_t t = 0; t < whole.length; t += CHAIN)
        add_products(shape, piece_at(whole, t, whole.length, CHAIN), backlog_of(&active), totals);
    for (int i = 0; i < LANES; i++)
        dots[i] = (real)totals[i];
    return load(dots);
}

// Leaves X w in the slopes of `now`, and adds the gradient of `last` to g.
SPECIALISED void take_patches(const int rows, const bool brief, const row_groups *groups,
                              const int64_t *offsets, unit_group now, unit_group last, real *g) {
    const rgd_model *model = &groups->model;
    piece whole = {now.x,
                   offsets,
                   column_weights(groups, now.column),
                   g + last.column * rgd_column_length(model),
                   .length = model->dim,
                   .fetches_far = fetches_far(groups)};
    // The accumulation starts at the patch that keeps the products apart, and goes round.
    const int64_t shift = (PRODUCTS_APART + (now.x - last.x)) % (2 * PRODUCTS_APART);
    int64_t due = shift / model->stride % model->patches;
    for (int64_t j = 0; j < model->patches; j++, whole.x += model->stride) {
        real r[LANES];
        store(r, last.slopes[due] * last.shares);
        now.slopes[j] = take_patch(rows, brief, whole,
                                   (backlog){last.x + due * model->stride, rows, offsets, {r}});
        due = due + 1 < model->patches ? due + 1 : 0;
    }
}

// Turns X w into the slopes, and returns the sums of those and of the outputs over the patches.
SPECIALISED activated pool_patches(const int rows, const row_groups *groups, unit_group unit) {
    const int64_t patches = groups->model.patches;
    vector bias = {}; // every activation is 0 at 0
    for (int i = 0; i < rows; i++)
        bias[i] = column_bias(groups, unit.column);
    activated total = {};
    for (int64_t first = 0; first < patches; first += POOL_CHAIN) {
        activated part = {};
        for (int64_t j = first; j < rgd_min(first + POOL_CHAIN, patches); j++)
            pool_strip(1, groups->model.activation, (vector[]){unit.slopes[j] + bias},
                       unit.slopes + j, &part);
        total.outputs += part.outputs, total.slopes += part.slopes;
    }
    return total;
}

SPECIALISED void accumulate_last(const rgd_model *model, const int64_t *offsets, unit_group last,
                                 real *g) {
    real r[GROUP] = {};
    for (int64_t j = 0; j < model->patches; j++) {
        store(r, last.slopes[j] * last.shares);
        accumulate_group((patch_list){last.x + j * model->stride, offsets, GROUP, model->dim}, r,
                         g + last.column * rgd_column_length(model));
    }
}

// Adds to the gradient columns g, and to a lane_sums for each column.
SPECIALISED void long_filters(const row_groups groups, const int rows, const bool brief,
                              vector *memory, real *g, lane_sums *sums) {
    const int64_t patches = groups.model.patches;
    const int units = (int)groups.model.units;
    int64_t offsets[GROUP] = {};
    find_offsets(rows, &groups, offsets);
    memset(memory, 0, (size_t)(units * patches) * sizeof *memory);
    unit_group last = {groups.x, 0, memory}; // it adds nothing
    vector *spare = memory + units * patches;
    for (int64_t group = 0; group < groups.count; group++)
        for (int c = 0; c < groups.columns; c += units) {
            unit_group now = {groups.x + group * groups.row_length, c, spare};
            activated pooled[BAND];
            for (int u = 0; u < units; u++) {
                const unit_group unit = later_unit(now, u, patches);
                take_patches(rows, brief, &groups, offsets, unit, later_unit(last, u, patches), g);
                pooled[u] = pool_patches(rows, &groups, unit);
            }
            now.shares = share_errors(rows, &groups, group, pooled, sums + c);
            spare = last.slopes, last = now;
        }
    for (int u = 0; u < units; u++)
        accumulate_last(&groups.model, offsets, later_unit(last, u, patches), g);
}
