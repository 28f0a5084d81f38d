// Deals rows into streams for the fused kernel of their shape.
#include "backend/cpu/simd/kernel.h"

constexpr int PATCHES_PER_FLUSH = 4096; // keeps the f32 sums short

static const kernel *kernel_for(const rgd_pass *pass, int64_t rows) {
    const kernel *chosen = IN_VARIANT(long_kernel)(pass, rows);
    return chosen ? chosen : IN_VARIANT(short_kernel)(pass);
}

int64_t IN_VARIANT(fused_scratch_bytes)(const rgd_pass *pass) {
    return pass->columns * LANE_SUMS_ROOM +
           rgd_max(IN_VARIANT(long_scratch_bytes)(pass), IN_VARIANT(short_scratch_bytes)(pass));
}

// Streams that lie a large power of two apart would share cache sets.
static int64_t stretch_for(const kernel *chosen, const rgd_model *model, int64_t rows) {
    const int64_t stretch = rows / chosen->group_rows,
                  bytes = stretch * rgd_input_length(model) * (int)sizeof(sample);
    return stretch - (stretch > 0 && stretch % 32 == 0 && bytes % 2048 == 0);
}

static void swap_reals(real *a, real *b) {
    const real value = *a;
    *a = *b, *b = value;
}

// Of the rows from `low` to `high`, puts those with positive labels first.
static void positives_first(const rgd_pass *pass, real *norms, int64_t low, int64_t high) {
    real *y = (real *)pass->y;
    for (;; low++, high--) {
        while (low < high && y[low] > 0)
            low++;
        while (low < high && !(y[high] > 0))
            high--;
        if (low >= high)
            return;
        swap_reals(&y[low], &y[high]);
        swap_reals(&norms[low], &norms[high]);
        sample *restrict a = (sample *)pass->x + low * pass->model.dim;
        sample *restrict b = (sample *)pass->x + high * pass->model.dim;
        for (int64_t t = 0; t < pass->model.dim; t++) {
            const sample entry = a[t];
            a[t] = b[t], b[t] = entry;
        }
    }
}

// Within each stream, so that they are all awake together.
void IN_VARIANT(group_rows)(const rgd_pass *pass, int64_t first_row, int64_t rows, void *norms) {
    const kernel *chosen = kernel_for(pass, rows);
    const int64_t stretch = stretch_for(chosen, &pass->model, rows);
    for (int stream = 0; stream < chosen->group_rows; stream++, first_row += stretch)
        positives_first(pass, norms, first_row, first_row + stretch - 1);
}

int64_t IN_VARIANT(run_fused)(const rgd_pass *pass, int64_t first_row, int64_t rows, void *scratch,
                              real *g, double *sums) {
    const int64_t row_length = rgd_input_length(&pass->model),
                  length = rgd_column_length(&pass->model);

    for (int64_t taken = 0;;) {
        const kernel *chosen = kernel_for(pass, rows - taken);
        if (!chosen || rows - taken < chosen->group_rows)
            return taken;
        const int64_t band = band_of(chosen, pass);
        const int64_t stretch = stretch_for(chosen, &pass->model, rows - taken);
        const int64_t per_flush =
            rgd_clamp(PATCHES_PER_FLUSH / pass->model.patches, 1, chosen->groups_per_flush);
        for (int64_t done = 0; done < stretch; done += per_flush)
            for (int64_t column = 0; column < pass->columns; column += band) {
                const int64_t row = first_row + taken + done;
                const row_groups groups = {.x = (const sample *)pass->x + row * row_length,
                                           .y = (const real *)pass->y + row,
                                           .row_length = row_length,
                                           .count = rgd_min(per_flush, stretch - done),
                                           .stretch = stretch,
                                           .far = should_fetch_far(pass),
                                           .model = pass->model,
                                           .columns = (int)rgd_min(band, pass->columns - column),
                                           .weights = (const real *)pass->weights + column * length,
                                           .heights = pass->heights ? (real *)pass->heights + row
                                                                    : nullptr};
                chosen->run(groups, scratch, g, sums + column * length);
            }
        taken += stretch * chosen->group_rows;
    }
}
