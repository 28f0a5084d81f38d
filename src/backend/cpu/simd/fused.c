// Chooses a fused kernel for the shape, and feeds it groups of rows.
#include "backend/cpu/simd/convnet.h"
#include "backend/cpu/simd/neuron.h"
#include "backend/cpu/simd/variant.h"

enum {
    GROUPS_PER_FLUSH = 256,          // keeps the f32 sums short
    SHORT_ROW = 4096 / sizeof(real), // up to here a whole group stays in the first-level cache
    SHORT_FILTER = 512,              // up to here a serial f32 dot product is exact enough
    SHORT_SHARED_ROW = 96,
    LONG_ROWS = 6,
    SHARED_ROWS = 8,
};

typedef enum { NO_KERNEL, ONE_SHORT, ONE_LONG, SHARED_LONG, SIDEWAYS } kernel;

static const int GROUP_ROWS[] = {
    [ONE_SHORT] = GROUP, [ONE_LONG] = LONG_ROWS, [SHARED_LONG] = SHARED_ROWS, [SIDEWAYS] = LANES};

static kernel kernel_for(const rgd_pass *pass) {
    const int64_t dim = pass->model.dim;
    if (pass->model.patches > 1)
        return dim <= SHORT_FILTER ? SIDEWAYS : NO_KERNEL;
    if (pass->columns > 1)
        return dim <= SHORT_SHARED_ROW ? SIDEWAYS : SHARED_LONG;
    return dim <= SHORT_ROW ? ONE_SHORT : ONE_LONG;
}

int64_t IN_VARIANT(fused_scratch_bytes)(const rgd_pass *pass) {
    if (kernel_for(pass) != SIDEWAYS || pass->rows < LANES)
        return 0;
    return sideways_vectors(&pass->model, rgd_min(pass->columns, BAND)) * VECTOR_BYTES;
}

static void run_groups(kernel chosen, row_groups groups, void *scratch, real *g, double *sums) {
    lane_sums lanes[BAND];
    memset(lanes, 0, (size_t)groups.columns * sizeof *lanes);
    if (chosen == ONE_SHORT && groups.model.dim <= LANES)
        short_rows(groups, LANES, g, lanes);
    else if (chosen == ONE_SHORT)
        short_rows(groups, groups.model.dim, g, lanes);
    else if (chosen == ONE_LONG)
        long_rows(groups, LONG_ROWS, 1, g, lanes);
    else if (chosen == SHARED_LONG)
        long_rows(groups, SHARED_ROWS, groups.columns, g, lanes);
    else
        short_filters(groups, scratch, g, lanes);

    const int64_t length = rgd_column_length(&groups.model);
    for (int c = 0; c < groups.columns; c++) {
        flush_gradient(g + c * length, groups.model.dim, sums + c * length);
        double *slots = sums + c * length + rgd_slot(&groups.model, RGD_BIAS);
        for (int i = 0; i < GROUP_ROWS[chosen]; i++) {
            slots[RGD_BIAS] += lanes[c].slopes[i];
            slots[RGD_SQUARED_ERRORS] += lanes[c].squares[i];
            slots[RGD_ACTIVE] += lanes[c].active[i];
        }
    }
}

int64_t IN_VARIANT(run_fused)(const rgd_pass *pass, int64_t first_row, int64_t rows, void *scratch,
                              real *g, double *sums) {
    const kernel chosen = kernel_for(pass);
    const int64_t row_length = rgd_input_length(&pass->model),
                  length = rgd_column_length(&pass->model);
    int64_t taken = 0;
    while (chosen != NO_KERNEL && rows - taken >= GROUP_ROWS[chosen]) {
        int64_t stretch = (rows - taken) / GROUP_ROWS[chosen];
        if (stretch % 32 == 0) // the streams would share cache sets
            stretch--;
        for (int64_t done = 0; done < stretch; done += GROUPS_PER_FLUSH)
            for (int64_t column = 0; column < pass->columns; column += BAND) {
                const int64_t row = first_row + taken + done;
                const row_groups groups = {.x = (const real *)pass->x + row * row_length,
                                           .y = (const real *)pass->y + row,
                                           .row_length = row_length,
                                           .count = rgd_min(GROUPS_PER_FLUSH, stretch - done),
                                           .stretch = stretch,
                                           .model = pass->model,
                                           .columns = (int)rgd_min(BAND, pass->columns - column),
                                           .weights =
                                               (const real *)pass->weights + column * length};
                run_groups(chosen, groups, scratch, g, sums + column * length);
            }
        taken += stretch * GROUP_ROWS[chosen];
    }
    return taken;
}
