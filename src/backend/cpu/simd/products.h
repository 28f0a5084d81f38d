// The two products, on a list of patches. Each patch is read in whole vectors: the weights'
// padding cancels what lies past its end, and the gradient's padding absorbs it.
#pragma once

#include "backend/cpu/simd/vector.h"

typedef struct {
    const sample *x;
    const int64_t *offsets; // from x; valid up to the next multiple of GROUP
    int64_t count, dim;
} patch_list;

// Longer f32 sums would round off more than the default tolerance allows.
constexpr int CHAIN = 64 * LANES;

SPECIALISED vector load_for(const int uses, const sample *from) {
    return uses > 1 ? in_register(load_samples(from)) : load_samples(from);
}

constexpr int MOST_WIDE = REGISTERS / 8;

// The dot products of `rows` patches with a few columns. Each column has GROUP of `dots`.
SPECIALISED void dot_group(const int rows, const int columns, const sample *x,
                           const int64_t *offsets, const real *w, int64_t column_length,
                           int64_t length, real *dots) {
    vector sums[MOST_WIDE][GROUP] = {};
    for (int64_t t = 0; t < length; t += LANES) {
        UNROLL
        for (int i = 0; i < rows; i++) {
            const vector held = load_for(columns, x + offsets[i] + t);
            UNROLL
            for (int c = 0; c < columns; c++)
                sums[c][i] += held * load(w + c * column_length + t);
        }
    }
    UNROLL
    for (int c = 0; c < columns; c++)
        sum_lanes(sums[c], dots + c * GROUP);
}

// z = X w
SPECIALISED void project_patches(patch_list patches, const real *w, real *z) {
    for (int64_t i = 0; i < patches.count; i += GROUP) {
        if (patches.dim <= CHAIN) {
            dot_group(GROUP, 1, patches.x, patches.offsets + i, w, 0, patches.dim, z + i);
            continue;
        }
        double totals[GROUP] = {};
        for (int64_t t = 0; t < patches.dim; t += CHAIN) {
            real dots[GROUP];
            dot_group(GROUP, 1, patches.x + t, patches.offsets + i, w + t, 0,
                      rgd_min(CHAIN, patches.dim - t), dots);
            for (int j = 0; j < GROUP; j++)
                totals[j] += dots[j];
        }
        for (int j = 0; j < GROUP; j++)
            z[i + j] = (real)totals[j];
    }
}

// g += X'r for exactly GROUP patches, with no branch to mispredict.
SPECIALISED void accumulate_group(patch_list patches, const real *r, real *restrict g) {
    for (int64_t t = 0; t < patches.dim; t += LANES) {
        vector sums[2] = {};
        UNROLL
        for (int i = 0; i < GROUP; i++)
            sums[i % 2] += r[i] * load_samples(patches.x + patches.offsets[i] + t);
        store(g + t, load(g + t) + (sums[0] + sums[1]));
    }
}

// Adds to `wide` vectors of the gradient. Narrow strips take several patches at once, so that
// there are always about GROUP independent sums.
SPECIALISED void accumulate_strip(const int wide, patch_list patches, const real *r, real *g) {
    const int deep = GROUP / wide;
    vector sums[GROUP] = {};
    for (int64_t i = 0; i < patches.count; i += deep) {
        UNROLL
        for (int s = 0; s < deep * wide; s++)
            sums[s] += r[i + s / wide] *
                       load_samples(patches.x + patches.offsets[i + s / wide] + s % wide * LANES);
    }
    merge_strip(wide, sums);
    UNROLL
    for (int s = 0; s < wide; s++)
        store(g + s * LANES, load(g + s * LANES) + sums[s]);
}

// g += X'r, where r is zero from the count up to the next multiple of GROUP.
SPECIALISED void accumulate_patches(patch_list patches, const real *r, real *g) {
    int64_t vectors = rgd_ceil_div(patches.dim, LANES);
    for (; vectors >= GROUP; vectors -= GROUP, patches.x += GROUP * LANES, g += GROUP * LANES)
        accumulate_strip(GROUP, patches, r, g);
    UNROLL
    for (int wide = 1; wide < GROUP; wide++)
        if (vectors == wide)
            accumulate_strip(wide, patches, r, g);
}

// Appends a patch to a list of `kept`, and returns the new length. Integers are quicker to test
// and to store than reals.
SPECIALISED int64_t keep_if_nonzero(int64_t offset, real r, int64_t kept, int64_t *restrict offsets,
                                    real *restrict residuals) {
    typeof(_Generic(r, float: (uint32_t)0, double: (uint64_t)0)) bits;
    memcpy(&bits, &r, sizeof bits);
    offsets[kept] = offset;
    memcpy(residuals + kept, &bits, sizeof bits);
    return kept + (bits << 1 != 0);
}

// Pads such a list for accumulate_patches.
SPECIALISED patch_list end_list(patch_list patches, int64_t kept, int64_t *offsets,
                                real *residuals) {
    memset(offsets + kept, 0, GROUP * sizeof *offsets);
    memset(residuals + kept, 0, GROUP * sizeof *residuals);
    return (patch_list){patches.x, offsets, kept, patches.dim};
}

// The patches whose residual is not zero, listed in `offsets` and `residuals`.
SPECIALISED patch_list keep_nonzero(patch_list patches, const real *r, int64_t *offsets,
                                    real *residuals) {
    int64_t kept = 0;
    for (int64_t i = 0; i < patches.count; i++)
        kept = keep_if_nonzero(patches.offsets[i], r[i], kept, offsets, residuals);
    return end_list(patches, kept, offsets, residuals);
}

// Moves a gradient into the f64 sums.
static inline void flush_gradient(real *restrict g, int64_t count, double *restrict sums) {
    for (int64_t i = 0; i < count; i++) {
        sums[i] += g[i];
        g[i] = 0;
    }
}
