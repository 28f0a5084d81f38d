// One loop that takes the dot products of some rows, from memory, and accumulates others, from
// cache. Any pause in the reading, however short, would be bandwidth lost.
#pragma once

#include "backend/cpu/simd/fetch.h"
#include "backend/cpu/simd/products.h"

// The most rows whose sums and residuals for a pair of columns fit in the registers.
constexpr int PAIRED_ROWS = REGISTERS > 16 ? 6 : 4;
constexpr int MOST_DOTS = 2 * GROUP; // of one loop, rounded up

// Each row is a term of its own in the gradient's f32 sums, so fewer groups go between flushes.
constexpr int SERIAL_GROUPS = 96;

// The rows that a column, or either of a pair, has yet to accumulate.
typedef struct {
    const sample *x;
    int count;
    const int64_t *offsets;
    const real *residuals[2];
} backlog;

// Room for those of one group.
typedef struct {
    const sample *x;
    int count;
    int64_t offsets[GROUP];
    real residuals[2][GROUP];
} active_rows;

SPECIALISED backlog backlog_of(const active_rows *rows) {
    return (backlog){rows->x, rows->count, rows->offsets, {rows->residuals[0], rows->residuals[1]}};
}

SPECIALISED void list_active(const int rows, const sample *x, const int64_t *offsets,
                             const real *first, const real *second, active_rows *list) {
    int count = 0;
    for (int i = 0; i < rows; i++) {
        list->offsets[count] = offsets[i];
        list->residuals[0][count] = first[i], list->residuals[1][count] = second[i];
        count += (first[i] != 0) | (second[i] != 0);
    }
    list->x = x, list->count = count;
}

// Without the other product. It must round just as accumulate_vector does.
SPECIALISED void clear_backlog(backlog rows, int column, int64_t dim, real *g) {
    for (int i = 0; i < rows.count; i++) {
        const real residual = rows.residuals[column][i];
        const sample *row = rows.x + rows.offsets[i];
        for (int64_t t = 0; t < dim; t += LANES)
            store(g + t, load(g + t) + residual * load_samples(row + t));
    }
}

// What shapes the loop: `rows` by `columns` dot products. If other columns are going to read the
// same rows, each pair fetches its share of what comes next.
typedef struct {
    int rows, columns;
    bool shared;
    bool listed;     // the rows are picked from a list, and the backlog has as many, or none
    bool short_rows; // they end before a prefetch could pay
    bool patches;
} loop_shape;

constexpr int SHARED_FETCHES = PAIRED_ROWS / 2;

SPECIALISED int count_dots(const loop_shape shape) {
    return (int)rgd_round_up(shape.rows * shape.columns, GROUP);
}

// `length` entries of each row: from `projected` on for one product, `accumulated` for the other.
typedef struct {
    const sample *x;
    const int64_t *offsets;
    const real *w;
    real *g;
    int64_t column_length, projected, accumulated, length;
    bool fetches_far;
    const sample *upcoming[PAIRED_ROWS]; // what shared or listed streams will read next
} piece;

// Rows that are a multiple of 4 kB apart share their cache sets, so the two products stay half of
// that apart.
constexpr int PRODUCTS_APART = 2048 / sizeof(sample);

// They go round the whole spans of a row, and end together on what is left.
SPECIALISED piece piece_at(piece p, int64_t first, int64_t dim, const int64_t span) {
    const int64_t whole = dim / span * span, apart = PRODUCTS_APART / span * span;
    const int64_t shifted = first + apart < whole ? first + apart : first + apart - whole;
    p.projected = first, p.length = rgd_min(span, dim - first);
    p.accumulated = first < whole && apart <= whole ? shifted : first;
    return p;
}

// What a loop reads, in variables that no store can alias.
typedef struct {
    const sample *projected[GROUP], *accumulated[GROUP];
    real residuals[2][GROUP];
    const real *w[2];
    real *g[2];
} operands;

SPECIALISED operands gather_operands(const loop_shape shape, const int active, piece p,
                                     backlog due) {
    operands o;
    UNROLL
    for (int i = 0; i < shape.rows; i++)
        o.projected[i] = p.x + p.offsets[i] + p.projected;
    UNROLL
    for (int i = 0; i < active; i++)
        o.accumulated[i] = due.x + due.offsets[i] + p.accumulated;
    UNROLL
    for (int c = 0; c < shape.columns; c++) {
        o.w[c] = p.w + c * p.column_length + p.projected;
        o.g[c] = p.g + c * p.column_length + p.accumulated;
        UNROLL
        for (int i = 0; i < active; i++)
            o.residuals[c][i] = due.residuals[c][i];
    }
    return o;
}

SPECIALISED void project_vector(const loop_shape shape, const operands *o, int64_t t,
                                vector *sums) {
    vector w[2];
    UNROLL
    for (int c = 0; c < shape.columns; c++)
        w[c] = in_register(load(o->w[c] + t));
    UNROLL
    for (int i = 0; i < shape.rows; i++) {
        const vector entries = load_for(shape.columns, o->projected[i] + t);
        UNROLL
        for (int c = 0; c < shape.columns; c++)
            sums[c * shape.rows + i] += entries * w[c];
    }
}

// The gradient takes listed rows one by one, so how they are grouped cannot change a bit of it.
// Patches are summed first, since the next ones would soon be waiting for the same entries.
SPECIALISED void accumulate_vector(const loop_shape shape, const int active, const operands *o,
                                   int64_t t) {
    vector g[2] = {};
    UNROLL
    for (int c = 0; c < shape.columns; c++)
        if (!shape.patches)
            g[c] = load(o->g[c] + t);
    UNROLL
    for (int i = 0; i < active; i++) {
        const vector entries = load_for(shape.columns, o->accumulated[i] + t);
        UNROLL
        for (int c = 0; c < shape.columns; c++)
            g[c] += o->residuals[c][i] * entries;
    }
    UNROLL
    for (int c = 0; c < shape.columns; c++) {
        if (shape.patches)
            g[c] += load(o->g[c] + t);
        store(o->g[c] + t, g[c]);
    }
}

SPECIALISED void fetch_line(const loop_shape shape, const piece *p, const operands *o, int64_t t) {
    const int streams = shape.shared ? SHARED_FETCHES : shape.short_rows ? 0 : shape.rows;
    const sample *const *stream = shape.shared ? p->upcoming : o->projected;
    UNROLL
    for (int i = 0; i < streams; i++)
        fetch(FIRST_LEVEL, stream[i] + t + (shape.shared ? 0 : NEAR));
    if (!p->fetches_far)
        return;
    UNROLL
    for (int i = 0; i < streams; i++) // the row after a listed one may be asleep
        fetch(SECOND_LEVEL, t + (shape.listed ? p->upcoming[i] : stream[i] + FAR));
}

SPECIALISED void take_vector(const loop_shape shape, const int active, const operands *o, int64_t t,
                             vector *sums) {
    project_vector(shape, o, t, sums);
    if (active > 0)
        accumulate_vector(shape, active, o, t);
}

// In whole lines, except that a patch is too short to spare a vector that lies past its end.
SPECIALISED void run_piece(const loop_shape shape, const int active, piece p, backlog due,
                           vector *sums) {
    const operands o = gather_operands(shape, active, p, due);
    int64_t t = 0;
    for (; t + (shape.patches ? LINE - LANES : 0) < p.length; t += LINE) {
        fetch_line(shape, &p, &o, t);
        UNROLL
        for (int part = 0; part < LINE; part += LANES)
            take_vector(shape, active, &o, t + part, sums);
    }
    if (!shape.patches || t >= p.length)
        return;
    fetch_line(shape, &p, &o, t);
    for (; t < p.length; t += LANES)
        take_vector(shape, active, &o, t, sums);
}

// Stores the dot products, as [column][row], and adds the backlog to the gradient.
SPECIALISED void both_products(const loop_shape shape, piece p, backlog due, real *dots) {
    vector sums[MOST_DOTS] = {};
    UNROLL
    for (int active = 0; active <= shape.rows; active++)
        if (due.count == active && (!shape.listed || active % shape.rows == 0))
            run_piece(shape, active, p, due, sums);
    UNROLL
    for (int i = 0; i < count_dots(shape); i += GROUP)
        sum_lanes(sums + i, dots + i);
}

// The same for one of several pieces.
SPECIALISED void add_products(const loop_shape shape, piece p, backlog due, double *totals) {
    real dots[MOST_DOTS];
    both_products(shape, p, due, dots);
#pragma omp simd
    for (int i = 0; i < count_dots(shape); i++)
        totals[i] += dots[i];
}
