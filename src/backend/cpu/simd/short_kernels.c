// The fused kernels for short rows and for patches, and the shapes that they take.
#define NARROW_VECTORS
#include "backend/cpu/simd/kernel.h"
#include "backend/cpu/simd/long_filters.h"
#include "backend/cpu/simd/neuron.h"
#include "backend/cpu/simd/panels.h"
#include "backend/cpu/simd/short_filters.h"
#include "backend/cpu/simd/sleep.h"
#include "backend/cpu/simd/sliding_filters.h"

constexpr int SIDEWAYS_FILTER = 512;    // up to here a serial f32 dot product is exact enough
constexpr int FEW_PATCHES = 1 << 14;    // likewise, their mean
constexpr int SIDEWAYS_ROW = 1 << 15;   // a longer one's copy would leave the cache
constexpr int BRIEF_PATCH = 28 * LANES; // not worth listing to skip it
constexpr int TINY_ROW = 4 * LANES;     // not worth listing to skip it

static_assert(LONGEST_ONE_PIECE <= CHAIN, "the margin of sleep allows for no longer a sum");

// One ReLU unit is the commonest model, and where arithmetic binds it gets kernels that know so.
static bool is_plain(const rgd_model *model) {
    return model->units == 1 && model->activation.kind == RGD_RELU;
}

SPECIALISED row_groups plain(row_groups groups) {
    groups.model.units = 1, groups.model.activation.kind = RGD_RELU;
    return groups;
}

KERNEL(ONE_VECTOR, GROUP, GROUPS_PER_FLUSH, 1,
       short_rows_of_one(plain(groups), LANES, false, g, lanes));
KERNEL(ONE_TINY, GROUP, GROUPS_PER_FLUSH, 1,
       short_rows_of_one(plain(groups), groups.model.dim, false, g, lanes));
KERNEL(ONE_SHORT, GROUP, GROUPS_PER_FLUSH, 1,
       short_rows_of_one(plain(groups), groups.model.dim, true, g, lanes));
KERNEL(ANY_SHORT, GROUP, GROUPS_PER_FLUSH, BAND, short_rows(groups, g, lanes));
KERNEL(PANELS, LANES, PANEL_GROUPS_PER_FLUSH, PANEL_COLUMNS, panels(groups, scratch, g, lanes));
KERNEL(AWAKE_SHORT, AWAKE_ROWS, SERIAL_GROUPS, 1, awake_rows(groups, WHOLE_ROW, g, lanes));
KERNEL(SIDEWAYS, LANES, GROUPS_PER_FLUSH, BAND, short_filters(groups, scratch, g, lanes));
KERNEL(PLAIN_SIDEWAYS, LANES, GROUPS_PER_FLUSH, BAND,
       short_filters(plain(groups), scratch, g, lanes));
KERNEL(SLIDING, LANES, GROUPS_PER_FLUSH, 1, sliding_filters(plain(groups), g, lanes));
KERNEL(BRIEF_IN_PLACE, BRIEF_FILTER_ROWS, GROUPS_PER_FLUSH, BAND,
       long_filters(groups, BRIEF_FILTER_ROWS, true, scratch, g, lanes));
KERNEL(IN_PLACE, FILTER_ROWS, GROUPS_PER_FLUSH, BAND,
       long_filters(groups, FILTER_ROWS, false, scratch, g, lanes));

static const kernel *sideways_for(const rgd_model *model) {
    return is_plain(model) ? &PLAIN_SIDEWAYS : &SIDEWAYS;
}

static const kernel *kernel_for_patches(const rgd_pass *pass) {
    const rgd_model *model = &pass->model;
    if (model->patches > FEW_PATCHES)
        return nullptr;
    if (pass->columns == 1 && is_plain(model) && model->stride == 1 && model->dim <= MOST_TAPS &&
        model->patches >= model->dim * PATCHES_PER_TAP && model->patches <= POOL_CHAIN * LANES)
        return &SLIDING;
    const bool short_filter = model->dim < 2 * LANES;
    const int64_t overlap = rgd_min(model->dim / model->stride, model->patches);
    if ((short_filter || overlap >= 2) && model->dim <= SIDEWAYS_FILTER &&
        rgd_input_length(model) <= SIDEWAYS_ROW)
        return sideways_for(model);
    if (short_filter || overlap >= 16) // a tile reads those from the first-level cache
        return nullptr;
    return model->dim <= BRIEF_PATCH ? &BRIEF_IN_PLACE : &IN_PLACE;
}

// Turning a row costs by its length, and saves a little for each column. A few long rows would not
// repay adding up the lanes.
static bool repays_panels(const rgd_pass *pass) {
    const rgd_model *model = &pass->model;
    if (pass->columns == 1 && is_plain(model))
        return false;
    const int64_t longest = rgd_min(LANES + 3 * LANES / 2 * pass->columns, LONGEST_PANEL_ROW);
    return model->dim <= 2 * LANES || model->dim <= rgd_min(longest, pass->rows / 2);
}

const kernel *IN_VARIANT(short_kernel)(const rgd_pass *pass) {
    const rgd_model *model = &pass->model;
    if (model->patches == 1 && repays_panels(pass))
        return &PANELS;
    if (model->units > BAND)
        return nullptr;
    if (model->patches > 1)
        return kernel_for_patches(pass);
    if (pass->columns == 1 && pass->heights)
        return &AWAKE_SHORT;
    if (pass->columns == 1 && is_plain(model))
        return model->dim <= LANES ? &ONE_VECTOR : model->dim <= TINY_ROW ? &ONE_TINY : &ONE_SHORT;
    return &ANY_SHORT;
}

int64_t IN_VARIANT(short_scratch_bytes)(const rgd_pass *pass) {
    const kernel *chosen = IN_VARIANT(short_kernel)(pass);
    if (chosen == &PANELS)
        return panel_vectors(pass->model.dim, band_of(chosen, pass)) * VECTOR_BYTES;
    if (chosen == &IN_PLACE || chosen == &BRIEF_IN_PLACE)
        return in_place_vectors(&pass->model) * VECTOR_BYTES;
    if (chosen != sideways_for(&pass->model) || pass->rows < LANES)
        return 0;
    return sideways_vectors(&pass->model, band_of(chosen, pass)) * VECTOR_BYTES;
}
