// The fused pass of a ReLU neuron over the rows that are awake.
//
// A row's z does not depend on its neighbours in a group, the gradient takes the active rows one
// by one, and the slots are summed over all the rows. So no bit of the result depends on which rows
// sleep, and a resumed run, which starts with all of them awake, needs no record of that.
#pragma once

#include "backend/cpu/simd/both_products.h"
#include "backend/cpu/simd/row_groups.h"
#include "model/pass.h"
#include "model/sleep.h"

constexpr int AWAKE_ROWS = PAIRED_ROWS;
constexpr int MOST_LISTED = SERIAL_GROUPS * AWAKE_ROWS;
constexpr int WHOLE_ROW = 0; // as the span of a piece
constexpr int LONGEST_ONE_PIECE = (VECTOR_BYTES < 32 ? 1024 : 2048) / sizeof(real);

// In the order of the groups, so that the list still reads from several distant places at once.
// Padded with a row that is sure to be there.
SPECIALISED int64_t list_awake(const row_groups *groups, int64_t *listed) {
    int64_t count = 0;
    for (int64_t group = 0; group < groups->count; group++) {
        UNROLL
        for (int i = 0; i < AWAKE_ROWS; i++) {
            const int64_t row = listed[count] = group + i * groups->stretch;
            count += !RGD_IS_ASLEEP(groups->heights[row]);
        }
    }
    for (int i = 0; i < 2 * GROUP; i++)
        listed[count + i] = count ? listed[count - 1] : 0;
    return count;
}

// The height of a row that sleeps is negative, and so stands in for its z.
SPECIALISED void count_rows(vector heights, vector labels, lane_sums *sums) {
    const activated a = rgd_activate_lanes((rgd_activation){RGD_RELU}, heights);
    sums->slopes += a.slopes * count_errors(a.outputs, labels, sums);
}

SPECIALISED void sum_slots(const row_groups *groups, lane_sums *result) {
    lane_sums sums = {};
    for (int i = 0; i < AWAKE_ROWS; i++) {
        const real *z = groups->heights + i * groups->stretch, *y = groups->y + i * groups->stretch;
        int64_t row = 0;
        for (; row + LANES <= groups->count; row += LANES)
            count_rows(load(z + row), load(y + row), &sums);
        vector last_z = {}, last_y = {};
        for (int l = 0; row + l < groups->count; l++)
            last_z[l] = z[row + l], last_y[l] = y[row + l];
        count_rows(last_z, last_y, &sums);
    }
    *result = sums;
}

// The active rows queue up, and are accumulated a whole group at a time while others are projected.
typedef struct {
    int64_t found, done, offsets[MOST_LISTED + 1];
    real residuals[MOST_LISTED + 1];
} queue;

SPECIALISED void enqueue(const row_groups *groups, const int64_t *rows, int64_t count,
                         queue *active) {
    for (int64_t i = 0; i < count; i++) {
        const real z = groups->heights[rows[i]];
        active->offsets[active->found] = rows[i] * groups->model.dim;
        active->residuals[active->found] = z - groups->y[rows[i]];
        active->found += !(z <= 0);
    }
}

SPECIALISED backlog dequeue(const sample *x, queue *active, int64_t count) {
    const backlog due = {
        x, (int)count, active->offsets + active->done, {active->residuals + active->done}};
    active->done += count;
    return due;
}

// Sets the heights of the first AWAKE_ROWS of `rows` to their z.
SPECIALISED void take_turn(const row_groups *groups, const int64_t span, const int64_t *rows,
                           backlog due, real *g) {
    const int64_t dim = groups->model.dim;
    const bool one_piece = span == WHOLE_ROW;
    int64_t offsets[AWAKE_ROWS];
    for (int i = 0; i < AWAKE_ROWS; i++)
        offsets[i] = rows[i] * dim;
    piece whole = {groups->x, offsets, groups->weights, g, .length = dim};
    whole.fetches_far = fetches_far(groups);
    const loop_shape shape = {AWAKE_ROWS, 1, .listed = true, .short_rows = one_piece};
    real dots[GROUP];
    double totals[GROUP] = {};
    if (one_piece)
        both_products(shape, whole, due, dots);
    for (int64_t t = 0; t < dim && !one_piece; t += span) {
        piece p = piece_at(whole, t, dim, span);
        const bool last = t + span >= dim;
        UNROLL
        for (int i = 0; i < AWAKE_ROWS; i++) {
            p.upcoming[i] = groups->x + (last ? rows[AWAKE_ROWS + i] * dim : offsets[i] + t + span);
            if (last) // a new row is a new stream
                fetch_span(SECOND_LEVEL, p.upcoming[i], NEAR);
        }
        add_products(shape, p, due, totals);
    }
    const real bias = column_bias(groups, 0);
    for (int i = 0; i < AWAKE_ROWS; i++)
        groups->heights[rows[i]] = (one_piece ? dots[i] : (real)totals[i]) + bias;
}

SPECIALISED void awake_rows(const row_groups groups, const int64_t span, real *g, lane_sums *sums) {
    int64_t listed[MOST_LISTED + 2 * GROUP], queued = 0;
    const int64_t count = list_awake(&groups, listed);
    queue active; // too large to clear
    active.found = active.done = 0;
    // Short rows join the queue a turn late, or each turn would wait for the end of the last.
    const int64_t lag = span == WHOLE_ROW ? AWAKE_ROWS : 0;
    for (int64_t first = 0; first < count; first += AWAKE_ROWS) {
        if (first > lag) {
            enqueue(&groups, listed + queued, AWAKE_ROWS, &active);
            queued += AWAKE_ROWS;
        }
        const bool full = active.found - active.done >= AWAKE_ROWS;
        take_turn(&groups, span, listed + first, dequeue(groups.x, &active, full ? AWAKE_ROWS : 0),
                  g);
    }
    enqueue(&groups, listed + queued, count - queued, &active);
    clear_backlog(dequeue(groups.x, &active, active.found - active.done), 0, groups.model.dim, g);
    sum_slots(&groups, sums);
}
