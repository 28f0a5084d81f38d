// The products of a short, wide matrix, which has too few rows to share among threads. They
// take a stripe of every row each.
#include "backend/cpu/simd/products.h"
#include "backend/cpu/simd/variant.h"

static patch_list stripe_of(const rgd_pass *pass, int64_t first, int64_t *offsets) {
    for (int64_t i = 0; i < pass->rows; i++)
        offsets[i] = i * pass->model.dim;
    return (patch_list){(const sample *)pass->x + first, offsets, pass->rows,
                        rgd_min(RGD_STRIPE, pass->model.dim - first)};
}

// One row alone would leave most of a group idle, so its own pieces make up the group.
static double dot_row(const sample *x, const real *w, int64_t length) {
    vector sums[GROUP] = {};
    int64_t t = 0;
    for (; t + GROUP * LANES <= length; t += GROUP * LANES) {
        UNROLL
        for (int i = 0; i < GROUP; i++)
            sums[i] += load_samples(x + t + i * LANES) * load(w + t + i * LANES);
    }
    for (; t < length; t += LANES)
        sums[0] += load_samples(x + t) * load(w + t);
    real dots[GROUP];
    sum_lanes(sums, dots);
    double total = 0;
    for (int i = 0; i < GROUP; i++)
        total += dots[i];
    return total;
}

// A row's z must not depend on which others sleep, so those awake always go in whole groups.
static void project_awake(const rgd_pass *pass, patch_list stripe, int64_t *offsets, const real *w,
                          double *z) {
    const real *heights = pass->heights;
    stripe.count = 0;
    for (int64_t i = 0; i < pass->rows; i++)
        if (!RGD_IS_ASLEEP(heights[i]))
            offsets[stripe.count++] = offsets[i];
    for (int i = 0; i < GROUP; i++)
        offsets[stripe.count + i] = offsets[0];
    real dots[RGD_SHORT_MATRIX + GROUP];
    project_patches(stripe, w, dots);
    for (int64_t i = 0, listed = 0; i < pass->rows; i++)
        z[i] = RGD_IS_ASLEEP(heights[i]) ? 0 : dots[listed++];
}

void IN_VARIANT(project_stripe)(const rgd_pass *pass, int64_t first, double *z) {
    int64_t offsets[RGD_SHORT_MATRIX + GROUP] = {};
    const real *w = (const real *)pass->weights + first;
    patch_list stripe = stripe_of(pass, first, offsets);
    if (pass->heights) {
        project_awake(pass, stripe, offsets, w, z);
        return;
    }
    real dots[RGD_SHORT_MATRIX + GROUP];
    stripe.count = pass->rows / GROUP * GROUP;
    project_patches(stripe, w, dots);
    for (int64_t i = 0; i < pass->rows; i++)
        z[i] = i < stripe.count ? dots[i] : dot_row(stripe.x + offsets[i], w, stripe.dim);
}

// So few rows would not repay a gradient of their own.
SPECIALISED void add_to_sums(const int rows, patch_list stripe, const real *r,
                             double *restrict sums) {
    for (int64_t t = 0; t < stripe.dim; t += LANES) {
        vector total = {};
        UNROLL
        for (int i = 0; i < rows; i++)
            total += r[i] * load_samples(stripe.x + stripe.offsets[i] + t);
        UNROLL
        for (int part = 0; part < PARTS; part++) {
            doubles held;
            memcpy(&held, sums + t + part * PART_LANES, sizeof held);
            held += widen_part(total, part);
            memcpy(sums + t + part * PART_LANES, &held, sizeof held);
        }
    }
}

void IN_VARIANT(accumulate_stripe)(const rgd_pass *pass, int64_t first, const void *residuals) {
    int64_t offsets[RGD_SHORT_MATRIX + GROUP] = {};
    real r[RGD_SHORT_MATRIX + GROUP];
    int64_t kept[RGD_SHORT_MATRIX + GROUP];
    const patch_list stripe = keep_nonzero(stripe_of(pass, first, offsets), residuals, kept, r);
    if (stripe.count == 0)
        return;
    UNROLL
    for (int rows = 1; rows <= GROUP / 2; rows++)
        if (stripe.count == rows) {
            add_to_sums(rows, stripe, r, pass->sums + first);
            return;
        }
    alignas(64) real g[RGD_STRIPE] = {};
    // A few rows at a time, which the hardware can prefetch.
    for (int64_t i = 0; i < stripe.count; i += GROUP)
        accumulate_patches(
            (patch_list){stripe.x, kept + i, rgd_min(GROUP, stripe.count - i), stripe.dim}, r + i,
            g);
    flush_gradient(g, stripe.dim, pass->sums + first);
}
