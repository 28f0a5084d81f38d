// The products of a short, very wide matrix, which has too few rows to share among threads. They
// take a stripe of every row each.
#include "backend/cpu/simd/products.h"
#include "backend/cpu/simd/variant.h"

static patch_list stripe_of(const rgd_pass *pass, int64_t first, int64_t *offsets) {
    for (int64_t i = 0; i < pass->rows; i++)
        offsets[i] = i * pass->model.dim;
    return (patch_list){(const sample *)pass->x + first, offsets, pass->rows,
                        rgd_min(RGD_STRIPE, pass->model.dim - first)};
}

void IN_VARIANT(project_stripe)(const rgd_pass *pass, int64_t first, double *z) {
    int64_t offsets[RGD_SHORT_MATRIX + GROUP] = {0};
    real dots[RGD_SHORT_MATRIX + GROUP] = {0};
    project_patches(stripe_of(pass, first, offsets), (const real *)pass->weights + first, dots);
    for (int64_t i = 0; i < pass->rows; i++)
        z[i] = dots[i];
}

void IN_VARIANT(accumulate_stripe)(const rgd_pass *pass, int64_t first, const void *residuals) {
    int64_t offsets[RGD_SHORT_MATRIX + GROUP] = {0};
    real r[RGD_SHORT_MATRIX + GROUP] = {0};
    _Alignas(64) real g[RGD_STRIPE] = {0};
    memcpy(r, residuals, (size_t)pass->rows * sizeof *r);
    const patch_list stripe = stripe_of(pass, first, offsets);
    // A few rows at a time, which the hardware can prefetch.
    for (int64_t i = 0; i < stripe.count; i += GROUP)
        accumulate_patches(
            (patch_list){stripe.x, offsets + i, rgd_min(GROUP, stripe.count - i), stripe.dim},
            r + i, g);
    flush_gradient(g, stripe.dim, pass->sums + first);
}
