// Chooses a fused kernel for the shape, and feeds it groups of rows.
#include "backend/cpu/simd/convnet.h"
#include "backend/cpu/simd/long_rows.h"
#include "backend/cpu/simd/many_columns.h"
#include "backend/cpu/simd/neuron.h"
#include "backend/cpu/simd/sleep.h"
#include "backend/cpu/simd/variant.h"

enum {
    PATCHES_PER_FLUSH = 4096, // keeps the f32 sums short
    SHORT_FILTER = 512,       // up to here a serial f32 dot product is exact enough
    FEW_PATCHES = 1 << 14,    // likewise, their mean
    SIDEWAYS_ROW = 1 << 15,   // a longer one's copy would leave the cache
    SHORT_SHARED_ROW = 16,
    TINY_ROW = 4 * LANES,                   // not worth listing to skip it
    SHORT_ROW = 4096 / sizeof(real),        // up to here a group stays in the first-level cache
    LONG_ROW = (32 << 10) / sizeof(sample), // and up to here, two stay in the second
    CACHED_ENTRIES = (16 << 20) / sizeof(sample),

    MORE_STREAMS = 6,
    FEW_STREAMS = GROUP / 2,
};

// Each is a function of its own, which keeps the compiler's choices for one out of the others.
typedef struct {
    void (*run)(row_groups groups, void *scratch, real *g, lane_sums *sums);
    int group_rows, groups_per_flush;
} kernel;

// One ReLU unit is the commonest model, and where arithmetic binds it gets kernels that know so.
static bool is_plain(const rgd_model *model) {
    return model->units == 1 && model->activation.kind == RGD_RELU;
}

SPECIALISED row_groups plain(row_groups groups) {
    groups.model.units = 1, groups.model.activation.kind = RGD_RELU;
    return groups;
}

#define KERNEL(name, rows, groups_per_flush, call)                                                 \
    static void run_##name(row_groups groups, void *scratch, real *g, lane_sums *sums) {           \
        (void)scratch;                                                                             \
        call;                                                                                      \
    }                                                                                              \
    static const kernel name = {run_##name, rows, groups_per_flush}

KERNEL(ONE_VECTOR, GROUP, GROUPS_PER_FLUSH,
       short_rows_of_one(plain(groups), LANES, false, g, sums));
KERNEL(ONE_TINY, GROUP, GROUPS_PER_FLUSH,
       short_rows_of_one(plain(groups), groups.model.dim, false, g, sums));
KERNEL(ONE_SHORT, GROUP, GROUPS_PER_FLUSH,
       short_rows_of_one(plain(groups), groups.model.dim, true, g, sums));
KERNEL(ANY_SHORT, GROUP, GROUPS_PER_FLUSH, short_rows(groups, g, sums));
KERNEL(ONE_LONG, MORE_STREAMS, SERIAL_GROUPS, long_rows(groups, MORE_STREAMS, 1, g, sums));
KERNEL(ONE_HUGE, FEW_STREAMS, SERIAL_GROUPS, long_rows(groups, FEW_STREAMS, 1, g, sums));
KERNEL(AWAKE_SHORT, AWAKE_ROWS, SERIAL_GROUPS, awake_rows(groups, true, g, sums));
KERNEL(AWAKE_LONG, AWAKE_ROWS, SERIAL_GROUPS, awake_rows(groups, false, g, sums));
KERNEL(TWO_LONG, FEW_STREAMS, SERIAL_GROUPS, long_rows(groups, FEW_STREAMS, 2, g, sums));
KERNEL(SHARED_LONG, FEW_STREAMS, SERIAL_GROUPS,
       long_rows(groups, FEW_STREAMS, SEVERAL_COLUMNS, g, sums));
KERNEL(MANY_LONG, MANY_ROWS, GROUPS_PER_FLUSH, many_columns(groups, g, sums));
KERNEL(SIDEWAYS, LANES, GROUPS_PER_FLUSH, short_filters(groups, scratch, g, sums));

KERNEL(PLAIN_SIDEWAYS, LANES, GROUPS_PER_FLUSH, short_filters(plain(groups), scratch, g, sums));
KERNEL(IN_PLACE, LANES, GROUPS_PER_FLUSH, long_filters(groups, scratch, g, sums));

static const kernel *sideways_for(const rgd_model *model) {
    return is_plain(model) ? &PLAIN_SIDEWAYS : &SIDEWAYS;
}

static const kernel *kernel_for_patches(const rgd_model *model) {
    if (model->patches > FEW_PATCHES)
        return NULL;
    if (model->dim > SHORT_FILTER || (model->dim >= 2 * LANES && model->dim < 2 * model->stride))
        return &IN_PLACE;
    return rgd_input_length(model) <= SIDEWAYS_ROW ? sideways_for(model) : NULL;
}

static const kernel *kernel_for_one_column(const rgd_pass *pass) {
    const int64_t dim = pass->model.dim;
    if (pass->heights)
        return dim <= CHAIN ? &AWAKE_SHORT : &AWAKE_LONG;
    // From memory, reading without a pause is worth more than sparing the cache.
    if (dim > (pass->rows * dim > CACHED_ENTRIES ? SHORT_ROW / 2 : SHORT_ROW))
        return dim <= LONG_ROW ? &ONE_LONG : &ONE_HUGE;
    if (is_plain(&pass->model))
        return dim <= LANES ? &ONE_VECTOR : dim <= TINY_ROW ? &ONE_TINY : &ONE_SHORT;
    return dim <= SHORT_SHARED_ROW ? &SIDEWAYS : &ANY_SHORT;
}

// `rows` are those that are left.
static const kernel *kernel_for(const rgd_pass *pass, int64_t rows) {
    const rgd_model *model = &pass->model;
    if (model->units > BAND)
        return NULL;
    if (model->patches > 1)
        return kernel_for_patches(model);
    if (pass->columns == 1)
        return kernel_for_one_column(pass);
    if (model->dim <= SHORT_SHARED_ROW)
        return sideways_for(model);
    if (model->dim <= (pass->columns <= FEW_COLUMNS ? SHORT_ROW / 2 : SHORT_ROW / 8))
        return &ANY_SHORT;
    if (pass->columns > FEW_COLUMNS && rows >= MANY_ROWS)
        return &MANY_LONG;
    if (model->units > FEW_COLUMNS)
        return &ANY_SHORT;
    return pass->columns == 2 ? &TWO_LONG : &SHARED_LONG;
}

int64_t IN_VARIANT(fused_scratch_bytes)(const rgd_pass *pass) {
    const kernel *chosen = kernel_for(pass, pass->rows);
    if (chosen == &IN_PLACE) // dot products are stored a GROUP at a time
        return (pass->model.units * pass->model.patches + GROUP) * VECTOR_BYTES;
    if (chosen != sideways_for(&pass->model) || pass->rows < LANES)
        return 0;
    return sideways_vectors(&pass->model, rgd_min(pass->columns, BAND)) * VECTOR_BYTES;
}

static void run_groups(const kernel *chosen, row_groups groups, void *scratch, real *g,
                       double *sums) {
    lane_sums lanes[BAND];
    memset(lanes, 0, (size_t)groups.columns * sizeof *lanes);
    chosen->run(groups, scratch, g, lanes);

    const int64_t length = rgd_column_length(&groups.model);
    for (int c = 0; c < groups.columns; c++) {
        flush_gradient(g + c * length, groups.model.dim, sums + c * length);
        flush_slots(&groups.model, &lanes[c], sums + c * length);
    }
}

// Streams that lie a large power of two apart would share cache sets.
static int64_t stretch_for(const kernel *chosen, const rgd_model *model, int64_t rows) {
    const int64_t stretch = rows / chosen->group_rows,
                  bytes = stretch * rgd_input_length(model) * (int)sizeof(sample);
    return stretch - (stretch > 0 && stretch % 32 == 0 && bytes % 2048 == 0);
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
        const int64_t band =
            (chosen == &SHARED_LONG ? FEW_COLUMNS : BAND) / pass->model.units * pass->model.units;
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
                                           .model = pass->model,
                                           .columns = (int)rgd_min(band, pass->columns - column),
                                           .weights = (const real *)pass->weights + column * length,
                                           .heights =
                                               pass->heights ? (real *)pass->heights + row : NULL};
                run_groups(chosen, groups, scratch, g, sums + column * length);
            }
        taken += stretch * chosen->group_rows;
    }
}
