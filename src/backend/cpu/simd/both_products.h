// One loop that takes the dot products of some rows, from memory, and accumulates others, from
// cache. Any pause in the reading, however short, would be bandwidth lost.
#pragma once

#include "backend/cpu/simd/products.h"

enum { HEAD_START = 256 }; // bytes

// Each row is a term of its own in the gradient's f32 sums, so fewer groups go between flushes.
enum { SERIAL_GROUPS = 96 };

// The rows that a column, or either of a pair, has yet to accumulate.
typedef struct {
    int count;
    const int64_t *offsets;
    const real *residuals[2];
} backlog;

// Without the other product. It must round just as accumulate_vector does.
SPECIALISED void clear_backlog(backlog rows, int column, const sample *x, int64_t dim, real *g) {
    for (int i = 0; i < rows.count; i++) {
        const real residual = rows.residuals[column][i];
        const sample *row = x + rows.offsets[i];
        for (int64_t t = 0; t < dim; t += LANES)
            store(g + t, load(g + t) + residual * load_samples(row + t));
    }
}

// What shapes the loop: `rows` by `columns` dot products, at most GROUP. If other columns are going
// to read the same rows, each pair fetches its share of what comes next.
typedef struct {
    int rows, columns;
    bool shared;
    bool whole_groups; // the backlog has as many rows, or none
    bool short_rows;   // they end before a head start could pay
} loop_shape;

enum { SHARED_FETCHES = 2 };

// `length` entries of each row: from `projected` on for one product, `accumulated` for the other.
typedef struct {
    const sample *x;
    const int64_t *offsets;
    const real *w;
    real *g;
    int64_t column_length, projected, accumulated, length;
    const sample *upcoming[SHARED_FETCHES];
} piece;

// Rows that are a multiple of 4 kB apart share their cache sets, so the two products stay half of
// that apart. They go round the whole spans of a row, and end together on what is left.
SPECIALISED piece piece_at(piece p, int64_t first, int64_t dim, const int64_t span) {
    const int64_t whole = dim / span * span, apart = 2048 / (int)sizeof(sample) / span * span;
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
        o.accumulated[i] = p.x + due.offsets[i] + p.accumulated;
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
                                vector sums[GROUP]) {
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

// The gradient takes the rows one by one, so how they are grouped cannot change a bit of it.
SPECIALISED void accumulate_vector(const int columns, const int active, const operands *o,
                                   int64_t t) {
    vector g[2];
    UNROLL
    for (int c = 0; c < columns; c++)
        g[c] = load(o->g[c] + t);
    UNROLL
    for (int i = 0; i < active; i++) {
        const vector entries = load_for(columns, o->accumulated[i] + t);
        UNROLL
        for (int c = 0; c < columns; c++)
            g[c] += o->residuals[c][i] * entries;
    }
    UNROLL
    for (int c = 0; c < columns; c++)
        store(o->g[c] + t, g[c]);
}

SPECIALISED void run_piece(const loop_shape shape, const int active, piece p, backlog due,
                           vector sums[GROUP]) {
    const operands o = gather_operands(shape, active, p, due);
    const int fetches = shape.shared ? SHARED_FETCHES : shape.short_rows ? 0 : shape.rows;
    for (int64_t line = 0; line < p.length; line += LINE) {
        UNROLL
        for (int i = 0; i < fetches; i++)
            __builtin_prefetch(line + (shape.shared
                                           ? p.upcoming[i]
                                           : o.projected[i] + HEAD_START / sizeof(sample)));
        UNROLL
        for (int part = 0; part < LINE; part += LANES) {
            project_vector(shape, &o, line + part, sums);
            if (active > 0)
                accumulate_vector(shape.columns, active, &o, line + part);
        }
    }
}

// Stores the dot products, as [column][row], and adds the backlog to the gradient.
SPECIALISED void both_products(const loop_shape shape, piece p, backlog due, real dots[GROUP]) {
    vector sums[GROUP] = {0};
    UNROLL
    for (int active = 0; active <= shape.rows; active++)
        if (due.count == active && (!shape.whole_groups || active % shape.rows == 0))
            run_piece(shape, active, p, due, sums);
    sum_lanes(sums, dots);
}

// The same for one of several pieces.
SPECIALISED void add_products(const loop_shape shape, piece p, backlog due, double totals[GROUP]) {
    real dots[GROUP];
    both_products(shape, p, due, dots);
#pragma omp simd
    for (int i = 0; i < GROUP; i++)
        totals[i] += dots[i];
}
